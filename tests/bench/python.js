// Python benchmarks: the reading beside torch.utils.benchmark's, and how the comparison fares.
import { execFileSync, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { build, root } from '../support/harness.js';
import { fullPython } from '../support/python.js';
import { LOAD } from './comparison.js';
import { formatTime, quantile } from './figures.js';

const TRIALS = Number(process.env.TRIALS ?? 100);
const READINGS = 21;
const MOST_SECONDS = 10;

const fixture = (name) => join(root, 'tests/bench/python', name);

async function* readingRows(sandbox) {
  const ratios = {};
  const times = {};
  for (let i = 0; i < READINGS; i++) {
    const { results } = await sandbox.json(['run', fixture('calls.py'), '--device', 'cpu']);
    const printed = execFileSync(fullPython, ['-B', fixture('calls.py')], { env: sandbox.env });
    const theirs = JSON.parse(printed);
    for (const { params, value } of results) {
      (ratios[params.call] ??= []).push(value / theirs[params.call]);
      times[params.call] = value;
    }
  }
  for (const [call, each] of Object.entries(ratios)) {
    const ratio = quantile(each, 0.5);
    yield {
      what: `${call}, ${formatTime(times[call])}: reading, over torch.utils.benchmark's`,
      target: '0.97 to 1.03',
      measured: ratio.toFixed(3),
      met: Math.abs(ratio - 1) <= 0.03,
    };
  }
}

/** Two files whose names differ in length, as that alone moves things on the heap. */
function writeSides(sandbox, steps) {
  const source = readFileSync(fixture('steps.py'), 'utf8');
  sandbox.write('old.py', source);
  sandbox.write('the_candidate.py', source.replace('STEPS = 20', `STEPS = ${steps}`));
  return ['old.py', 'the_candidate.py'];
}

async function compare(sandbox, args) {
  const started = performance.now();
  const { comparisons, stderr } = await sandbox.json(['compare', '--device', 'cpu', ...args]);
  if (!comparisons) throw new Error(stderr);
  return { verdict: comparisons[0].verdict, seconds: (performance.now() - started) / 1000 };
}

async function* verdictRows(sandbox) {
  const sides = writeSides(sandbox, 10);
  const ours = await compare(sandbox, sides);
  const commands = await compare(sandbox, [
    '--exec',
    ...sides.map((file) => `${fullPython} ${file}`),
  ]);
  const what = 'a verdict on a function that is twice as fast';
  yield {
    what,
    target: `at most ${MOST_SECONDS} s`,
    measured: `${ours.verdict} in ${ours.seconds.toFixed(1)} s`,
    met: ours.verdict === 'faster' && ours.seconds <= MOST_SECONDS,
  };
  const share = ours.seconds / commands.seconds;
  yield {
    what: `${what}, over the time as two commands`,
    target: 'at most 0.1',
    measured: `${share.toFixed(3)} (${commands.verdict} in ${commands.seconds.toFixed(0)} s)`,
    met: share <= 0.1,
  };
}

async function trialsRow(sandbox, what, steps, wanted, [least, most]) {
  const sides = writeSides(sandbox, steps);
  const trials = [];
  for (let i = 0; i < TRIALS; i++) trials.push(await compare(sandbox, sides));
  const count = (verdicts) => trials.filter(({ verdict }) => verdicts.includes(verdict)).length;
  const seconds = quantile(
    trials.map((trial) => trial.seconds),
    0.5,
  );
  return {
    what: `${what}, under load: ${wanted.join(' or ')}`,
    target: least > 0 ? `at least ${least}%` : `at most ${most}%`,
    measured:
      `${count(wanted)} of ${TRIALS} (${count(['inconclusive'])} inconclusive; ` +
      `median ${seconds.toFixed(1)} s)`,
    met: 100 * count(wanted) >= least * TRIALS && 100 * count(wanted) <= most * TRIALS,
  };
}

export async function* measurePython(sandbox) {
  // One thread, as torch.utils.benchmark takes by default.
  Object.assign(sandbox.env, {
    WARPTREND_PYTHON: fullPython,
    PYTHONPATH: join(build, 'python'),
    OMP_NUM_THREADS: '1',
  });
  yield* readingRows(sandbox);
  yield* verdictRows(sandbox);
  const load = spawn(process.execPath, ['-e', LOAD], { stdio: 'ignore' });
  try {
    yield await trialsRow(sandbox, '5% more work', 21, ['slower'], [95, 100]);
    yield await trialsRow(sandbox, 'identical code', 20, ['faster', 'slower'], [0, 1]);
  } finally {
    load.kill();
  }
}
