// The bundled benchmarks on the CPU: their time together, and their share of the memory ceiling.
import { join } from 'node:path';

import { root } from '../support/harness.js';
import { quantile } from './figures.js';

const MOST_SECONDS = 180;
const LEAST_PERCENT = 85;
const RUNS = 3;
const TURNS = 9;

async function run(sandbox, ...words) {
  const { code, stderr, results } = await sandbox.json(['run', ...words]);
  if (code !== 0) throw new Error(stderr);
  return results;
}

const rateOf = ({ bytes, value }) => bytes / value;
const fastest = (results) => results.reduce((a, b) => (rateOf(b) > rateOf(a) ? b : a));

/** A shared machine's bandwidth changes within seconds, so the two take turns. */
async function measureShare(sandbox, { benchmark, variant, params }) {
  const results = await run(
    sandbox,
    ...[join(root, 'tests/bench/cpu/memory.c'), '--device', 'cpu', '--param', 'limit=read,copy'],
    ...['--variant', 'ceilings/threads', '--variant', `${benchmark}/${variant}`],
    ...['--repeat', String(TURNS), '--max-time', '0.05'],
  );
  const own = results.find((one) => one.benchmark === benchmark && one.params.n === params.n);
  const ceiling = rateOf(fastest(results.filter((one) => one.benchmark === 'ceilings')));
  return { share: (100 * rateOf(own)) / ceiling, ceiling };
}

export async function* measureSuite(sandbox) {
  const start = performance.now();
  const results = await run(sandbox);
  const seconds = (performance.now() - start) / 1000;
  yield {
    what: `the whole suite with its builds, ${results.length} results`,
    target: `under ${MOST_SECONDS} s`,
    measured: `${seconds.toFixed(0)} s`,
    met: seconds < MOST_SECONDS,
  };

  for (const benchmark of ['sum', 'filter_count', 'l2_batch']) {
    const own = results.filter((one) => one.benchmark === benchmark);
    const n = Math.max(...own.map((one) => one.params.n));
    const best = fastest(own.filter((one) => one.params.n === n));
    const runs = [];
    for (let i = 0; i < RUNS; i++) runs.push(await measureShare(sandbox, best));
    const spread = (key) => {
      const values = runs.map((one) => one[key]);
      return [0, 0.5, 1].map((fraction) => quantile(values, fraction));
    };
    const [least, share, most] = spread('share');
    const [lowest, , highest] = spread('ceiling');
    const range = (low, high) => `${low.toFixed(0)} to ${high.toFixed(0)}`;
    yield {
      what: `${benchmark}/${best.variant}, n=${n}`,
      target: `${LEAST_PERCENT}% of the ceiling`,
      measured: `${share.toFixed(0)}% (${range(least, most)}, of ${range(lowest, highest)} GB/s)`,
      met: share >= LEAST_PERCENT,
    };
  }
}
