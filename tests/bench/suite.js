// The bundled benchmarks on the CPU: their time together, and their share of the memory ceiling.
import { quantile } from './figures.js';

const MOST_SECONDS = 180;
const LEAST_PERCENT = 85;
const ROUNDS = 7;

async function run(sandbox, ...words) {
  const { code, stderr, results } = await sandbox.json(['run', ...words]);
  if (code !== 0) throw new Error(stderr);
  return results;
}

/** A shared machine's bandwidth changes within seconds, so the ceiling is measured just before. */
async function bestShare(sandbox, benchmark, n) {
  await run(sandbox, 'ceilings', '--param', 'limit=read,copy');
  await run(sandbox, benchmark, '--param', `n=${n}`);
  const [{ ceilings, variants }] = (await sandbox.json(['study', benchmark])).roofline;
  const shares = variants.filter(({ params }) => params.n === n).map(({ share }) => share);
  return { share: Math.max(...shares), ceiling: ceilings.bandwidth };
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
    const sizes = results.filter((one) => one.benchmark === benchmark).map((one) => one.params.n);
    const n = Math.max(...sizes);
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++)
      rounds.push(await bestShare(sandbox, benchmark, n));
    const spread = (key) =>
      [0, 0.5, 1].map((q) =>
        quantile(
          rounds.map((one) => one[key]),
          q,
        ),
      );
    const [least, share, most] = spread('share').map((value) => 100 * value);
    const [lowest, , highest] = spread('ceiling');
    const range = (low, high) => `${low.toFixed(0)} to ${high.toFixed(0)}`;
    yield {
      what: `the best ${benchmark}, n=${n}`,
      target: `${LEAST_PERCENT}% of the ceiling`,
      measured: `${share.toFixed(0)}% (${range(least, most)}, of ${range(lowest, highest)} GB/s)`,
      met: share >= LEAST_PERCENT,
    };
  }
}
