// `tune` on a tiled matrix product, against an exhaustive search and against random ones.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { root } from '../support/harness.js';
import { quantile } from './figures.js';

const SOURCE = readFileSync(join(root, 'examples/matmul.c'), 'utf8');
const BUILDS = [1, 2, 3, 4, 6, 8].flatMap((ROWS) =>
  [1, 2, 3, 4].map((VECTORS) => ({ ROWS, VECTORS })),
);
// These leave 576 of its configurations, so that the exhaustive search takes minutes.
const NARROWED = ['--param', 'height=24,384', '--param', 'depth=16,64,384'];
const AXES = ['ROWS', 'VECTORS', 'height', 'width', 'depth'];
const RUNS = 10;
const NEAR = 1.02;
const RETRIED = 8;

const nameOf = (params) => AXES.map((axis) => `${axis}=${params[axis]}`).join(' ');
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const percent = (ratio) => `${(100 * (ratio - 1)).toFixed(1)}%`;

async function timed(sandbox, words, options) {
  const start = performance.now();
  const answer = await sandbox.json(words, options);
  if (answer.code !== 0) throw new Error(answer.stderr);
  return { ...answer, wall: (performance.now() - start) / 1000 };
}

/** Every configuration as `run` measures it, the fastest first, and the seconds that took. */
async function searchAll(sandbox, file) {
  const all = [];
  let seconds = 0;
  for (const { ROWS, VECTORS } of BUILDS) {
    const flags = [`--cflag=-DROWS=${ROWS}`, `--cflag=-DVECTORS=${VECTORS}`];
    const { results, wall } = await timed(sandbox, ['run', file, ...NARROWED, ...flags]);
    seconds += wall;
    for (const { params, value } of results) {
      all.push({ name: nameOf({ ROWS, VECTORS, ...params }), value });
    }
  }
  return { all: all.sort((a, b) => a.value - b.value), seconds };
}

/** The time of one configuration over another's, by a paired comparison. */
async function ratioOf(sandbox, name, base) {
  if (name === base) return 1;
  const files = [base, name].map((line, i) =>
    sandbox.write(`side${i}/matmul.c`, `${SOURCE}// warptrend: tuned = matmul/tiled ${line}\n`),
  );
  const words = ['compare', ...files, '--threshold', '0.3%', '--max-time', '3'];
  return (await sandbox.json(words)).comparisons[0].ratio;
}

/** The fastest sample may be the luckiest, so the first few are compared again. */
async function findBest(sandbox, all) {
  let best = all[0].name;
  for (const { name } of all.slice(1, RETRIED)) {
    if ((await ratioOf(sandbox, name, best)) < 1) best = name;
  }
  return best;
}

/** What a search of `count` configurations at random would pick, from the same readings. */
function searchAtRandom(all, count) {
  const drawn = new Set();
  while (drawn.size < Math.min(count, all.length)) {
    drawn.add(Math.floor(Math.random() * all.length));
  }
  return all[Math.min(...drawn)].name;
}

export async function* measureTuning(sandbox) {
  const file = sandbox.write('matmul.c', SOURCE);
  const { all, seconds } = await searchAll(sandbox, file);
  const budget = String(0.09 * seconds);
  const runs = [];
  for (let seed = 1; seed <= RUNS; seed++) {
    const env = { WARPTREND_DATA: join(sandbox.dir, `data${seed}`) }; // with no builds cached
    const words = ['tune', file, ...NARROWED, '--budget', budget, '--seed', String(seed)];
    runs.push(await timed(sandbox, words, { env }));
  }

  const best = await findBest(sandbox, all);
  const known = new Map();
  async function judge(names) {
    for (const name of names) {
      if (!known.has(name)) known.set(name, await ratioOf(sandbox, name, best));
    }
    return names.map((name) => known.get(name));
  }
  const countNear = (ratios) => ratios.filter((ratio) => ratio <= NEAR).length;
  const describe = (ratios) =>
    `${countNear(ratios)} of ${RUNS}; ${percent(mean(ratios))} behind on average, ` +
    `${percent(Math.max(...ratios))} at worst`;

  const tuned = await judge(runs.map((run) => nameOf(run.best[0].params)));
  yield {
    what: `runs within 2% of the best of ${all.length} configurations`,
    target: `9 of ${RUNS}`,
    measured: describe(tuned),
    met: countNear(tuned) >= 9,
  };
  const longest = Math.max(...runs.map(({ wall }) => wall));
  yield {
    what: 'the longest run, builds included',
    target: 'a tenth of the exhaustive time',
    measured: `${longest.toFixed(1)} s of ${seconds.toFixed(0)} s`,
    met: longest <= seconds / 10,
  };
  const affordable = Math.round(all.length / 10);
  const looks = quantile(
    runs.map((run) => run.best[0].tried),
    0.5,
  );
  for (const [count, what] of [
    [affordable, `random search in that time: ${affordable} configurations`],
    [looks, `random search of as many as tune looked at, ${Math.round(looks)}, each timed in full`],
  ]) {
    const random = await judge(runs.map(() => searchAtRandom(all, count)));
    const isTarget = count === affordable;
    yield {
      what,
      target: isTarget ? 'behind tune' : 'none',
      measured: describe(random),
      met: !isTarget || mean(random) > mean(tuned),
    };
  }
}
