// Finds the test files, runs them two at a time, and adds up their counts.
import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

import { runFile, stopRunningFiles } from './file.js';

const FILES_AT_ONCE = 2;
// These need gigabytes of libraries or a server, so they run only when they are named.
const ON_REQUEST = ['tests/forges', 'tests/python', 'tests/ssh'];

const root = fileURLToPath(new URL('../..', import.meta.url));
const build = resolve(process.env.WARPTREND_BUILD ?? join(root, 'build/test'));

function filesIn(parent, directory, suffix) {
  const path = join(parent, directory);
  const names = existsSync(path) ? readdirSync(path).sort() : [];
  return names
    .filter((name) => name.endsWith(suffix))
    .map((name) => ({ name: join(directory, name), path: join(path, name) }));
}

function selectFiles(filters) {
  const isNamed = (directory) => filters.some((filter) => filter.startsWith(directory));
  const files = [
    ...filesIn(build, 'unit', '_test'),
    ...filesIn(root, 'tests/system', '.test.js'),
    ...filesIn(root, 'tests/browser', '.test.js'),
    ...ON_REQUEST.filter(isNamed).flatMap((directory) => filesIn(root, directory, '.test.js')),
  ];
  const unmatched = filters.filter((filter) => !files.some(({ name }) => name.includes(filter)));
  if (unmatched.length) {
    console.error(`no test file has ${unmatched.join(' or ')} in its name`);
    return [];
  }
  return files.filter(({ name }) => !filters.length || filters.some((part) => name.includes(part)));
}

function report(file, outcome) {
  const tests = outcome.passed + outcome.failed + outcome.skipped;
  const verdict = outcome.failed ? 'FAIL' : 'ok  ';
  console.log(`${verdict} ${file.name} (${tests} tests, ${outcome.seconds.toFixed(1)} s)`);
  for (const skip of outcome.skips) console.log(`       skipped: ${skip}`);
  if (outcome.failed || process.env.VERBOSE) console.log(outcome.output);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.once(signal, () => {
    stopRunningFiles();
    process.kill(process.pid, signal);
  });
}

const waiting = selectFiles(process.argv.slice(2));
const total = { passed: 0, failed: 0, skipped: 0 };
const failedFiles = [];

async function runWaitingFiles() {
  while (waiting.length) {
    const file = waiting.shift();
    const outcome = await runFile(file.path, { cwd: root, env: { WARPTREND_BUILD: build } });
    report(file, outcome);
    for (const count of Object.keys(total)) total[count] += outcome[count];
    if (outcome.failed) failedFiles.push(file.name);
  }
}

await Promise.all(Array.from({ length: FILES_AT_ONCE }, runWaitingFiles));
if (failedFiles.length)
  console.log(`To run the failures again: tests/run ${failedFiles.join(' ')}`);
console.log(`${total.passed} passed, ${total.failed} failed, ${total.skipped} skipped`);
process.exitCode = total.failed || !total.passed ? 1 : 0;
