// How often the comparison is right on a loaded machine, beside repetitions and a U test.
import { spawn } from 'node:child_process';
import { join } from 'node:path';

import { root } from '../support/harness.js';
import { quantile } from './figures.js';
import { LINK_TIMED, runGoogleBenchmark } from './programs.js';

const TRIALS = Number(process.env.TRIALS ?? 100);
const MOST_SECONDS = 3;
const BYTES = { usual: 20 * 1024, more: 21 * 1024 };
const REPETITIONS = 10;

// For ten against ten, Mann and Whitney's U is this or less in 5% of trials, on the two sides.
const CRITICAL_U = 23;

export const LOAD =
  'const memory = new Float64Array(1 << 23); for (let i = 0; ; i++) memory.fill(i);';

async function ours(sandbox, variant) {
  const file = join(root, 'tests/bench/cpu/blocks.c');
  const sides = [`${file}/usual`, `${file}/${variant}`];
  const { comparisons, stderr } = await sandbox.json(['compare', ...sides, ...LINK_TIMED]);
  if (!comparisons) throw new Error(stderr);
  return comparisons[0].verdict;
}

async function google(sandbox, variant) {
  const flags = [`--benchmark_repetitions=${REPETITIONS}`, '--benchmark_min_time=0.05'];
  const a = await runGoogleBenchmark('hash', BYTES.usual, ...flags);
  const b = await runGoogleBenchmark('hash', BYTES[variant], ...flags);
  const wins = b.flatMap((late) => a.filter((early) => late < early)).length;
  if (wins <= CRITICAL_U) return 'slower';
  return REPETITIONS ** 2 - wins <= CRITICAL_U ? 'faster' : 'same';
}

async function runTrials(sandbox, variant) {
  const tallies = [ours, google].map((judge) => ({ judge, verdicts: [], seconds: [] }));
  for (let trial = 0; trial < TRIALS; trial++) {
    for (const { judge, verdicts, seconds } of tallies) {
      const started = performance.now();
      verdicts.push(await judge(sandbox, variant));
      seconds.push((performance.now() - started) / 1000);
    }
  }
  return tallies;
}

function countRow(what, tallies, wanted, [least, most]) {
  const [mine, theirs] = tallies.map(
    ({ verdicts }) => verdicts.filter((verdict) => wanted.includes(verdict)).length,
  );
  return {
    what: `${what}: ${wanted.join(' or ')}`,
    target: least > 0 ? `at least ${least}%` : `at most ${most}%`,
    measured: `${mine} of ${TRIALS} (U test: ${theirs})`,
    met: 100 * mine >= least * TRIALS && 100 * mine <= most * TRIALS,
  };
}

function timeRow(what, tallies) {
  const [mine, theirs] = tallies.map(({ seconds }) => quantile(seconds, 0.5));
  return {
    what: `${what}: median time of a trial`,
    target: `at most ${MOST_SECONDS} s`,
    measured: `${mine.toFixed(2)} s (U test: ${theirs.toFixed(2)} s)`,
    met: mine <= MOST_SECONDS,
  };
}

export async function* measureComparison(sandbox) {
  await ours(sandbox, 'usual'); // compiles it
  const load = spawn(process.execPath, ['-e', LOAD], { stdio: 'ignore' });
  try {
    const identical = await runTrials(sandbox, 'usual');
    yield countRow('identical code', identical, ['same'], [90, 100]);
    yield countRow('identical code', identical, ['faster', 'slower'], [0, 1]);
    yield timeRow('identical code', identical);
    const more = await runTrials(sandbox, 'more');
    yield countRow('5% more work', more, ['slower'], [95, 100]);
    yield countRow('5% more work', more, ['faster'], [0, 0]);
    yield timeRow('5% more work', more);
  } finally {
    load.kill();
  }
}
