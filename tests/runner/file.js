// Runs one test file, a cmocka program or a node:test script, and judges it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const DEADLINE_MINUTES = 10;

const runningGroups = new Set();

function signalGroup(pid, signal) {
  try {
    process.kill(-pid, signal);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

export function stopRunningFiles() {
  for (const pid of runningGroups) signalGroup(pid, 'SIGTERM');
}

/** Sends every descendant's sanitizer reports to files that start with `prefix`. */
function sanitizerEnvironment(prefix) {
  const options = (name, ours) => [process.env[name], ours].filter(Boolean).join(':');
  const log = `log_path="${prefix}"`;
  return {
    ASAN_OPTIONS: options('ASAN_OPTIONS', log),
    // Beside ASan, gcc's UBSan prints to stderr whatever the path; only its summary is logged.
    UBSAN_OPTIONS: options(
      'UBSAN_OPTIONS',
      `${log}:print_summary=1:report_error_type=1:print_stacktrace=1`,
    ),
    // GLib's own allocator would hide leaks and overruns.
    G_SLICE: 'always-malloc',
  };
}

/** Answers why the process failed, or null. A file takes its output: an orphan can hold a pipe. */
async function supervise(command, args, options, outputPath) {
  const output = fs.openSync(outputPath, 'a');
  const stdio = ['ignore', output, output];
  const child = spawn(command, args, { ...options, stdio, detached: true });
  fs.closeSync(output);
  try {
    await once(child, 'spawn');
  } catch (error) {
    return `could not start: ${error.message}`;
  }

  let overdue = false;
  const deadline = setTimeout(() => {
    overdue = true;
    signalGroup(child.pid, 'SIGKILL');
  }, DEADLINE_MINUTES * 60_000);
  runningGroups.add(child.pid);
  const [code, signal] = await once(child, 'exit');
  runningGroups.delete(child.pid);
  clearTimeout(deadline);
  signalGroup(child.pid, 'SIGTERM');

  if (overdue) return `was still running after ${DEADLINE_MINUTES} minutes`;
  return code === 0 ? null : `ended with ${signal ?? `exit code ${code}`}`;
}

/** Counts TAP's test lines. Node's suites and cmocka's "not ok # SKIP" are the two wrinkles. */
function countTests(tap) {
  const counts = { passed: 0, failed: 0, skips: [] };
  const testWithDetails = /^( *)(ok|not ok) \d+ (?:- )?(.*)\n((?:\1 {2}.*\n)*)/gm;
  for (const [, , verdict, title, details] of tap.matchAll(testWithDetails)) {
    if (/(?<!\\)# (SKIP|TODO)\b/.test(title)) counts.skips.push(title);
    else if (verdict === 'not ok') counts.failed++;
    else if (!/^ *type: 'suite'$/m.test(details)) counts.passed++;
  }
  return counts;
}

function nodeArguments(script, tapPath) {
  return [
    ...['--test-reporter=spec', '--test-reporter-destination=stdout'],
    ...['--test-reporter=tap', `--test-reporter-destination=${tapPath}`],
    script,
  ];
}

/** Answers `{passed, failed, skipped, skips, output, seconds}`. */
export async function runFile(path, { cwd, env }) {
  const started = performance.now();
  const logs = fs.mkdtempSync(join(tmpdir(), 'warptrend-run-'));
  const read = (name) =>
    fs.existsSync(join(logs, name)) ? fs.readFileSync(join(logs, name), 'utf8') : '';

  const isScript = path.endsWith('.js');
  const environment = {
    ...process.env,
    ...env,
    ...sanitizerEnvironment(join(logs, 'sanitizer')),
    CMOCKA_MESSAGE_OUTPUT: 'TAP',
  };
  const failure = await supervise(
    isScript ? process.execPath : path,
    isScript ? nodeArguments(path, join(logs, 'tap')) : [],
    { cwd, env: environment },
    join(logs, 'output'),
  );

  const { passed, failed, skips } = countTests(read(isScript ? 'tap' : 'output'));
  const problems = [];
  if (failure && !failed) problems.push(`The file ${failure}.`);
  if (!failure && !passed && !failed && !skips.length) problems.push('The file ran no test.');

  // A process that is killed during its leak check leaves a log with no finding in it.
  const reports = fs
    .readdirSync(logs)
    .filter((name) => name.startsWith('sanitizer.'))
    .map(read)
    .filter((text) => /(ERROR|SUMMARY): \w+Sanitizer|runtime error:/.test(text));
  if (reports.length) problems.push(`Sanitizer reports:\n${reports.join('\n')}`);

  const output = [read('output'), ...problems].join('\n');
  fs.rmSync(logs, { recursive: true });
  return {
    passed,
    failed: failed + problems.length,
    skipped: skips.length,
    skips,
    output,
    seconds: (performance.now() - started) / 1000,
  };
}
