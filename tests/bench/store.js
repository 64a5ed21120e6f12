// Ingest, queries and size, at 1,000 and at 10,000 series of 1,000 points.
import { appendFileSync, createReadStream, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { Sandbox } from '../support/harness.js';
import { quantile } from './figures.js';
import { ask, examined, fill, peakMiB, yardstick } from './stores.js';

const SIZES = [1000, 10000];
const ROUNDS = 3;

// As in store.c. The detector waits out a burst of 5 s, and its share must be in the figure.
const INGEST_MS = 12_000;
const median = (values) => quantile(values, 0.5);
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

const QUERIES = {
  "a series' 1,000 points": (i, series) => `series/${((i * 37) % series) + 1}/points`,
  'the overview': () => 'overview',
  'a page of 100 series': (i, series) => `series?limit=100&cursor=${(i * 37) % (series - 100)}`,
  'a page of 20 regressions': () => 'regressions?limit=20',
};

function makeBodies(series) {
  const sample = () => Math.round(99000 + 2000 * Math.random()) / 1000;
  const result = (i) => ({
    benchmark: `b${Math.floor((i % series) / 10)}`,
    variant: `v${i % 10}`,
    unit: 'us',
    samples: times(10, sample),
  });
  return times(4000, (run) => {
    const results = times(50, (i) => result(run * 50 + i));
    const commit = `${Math.random()}`.padEnd(40, '0');
    return Buffer.from(JSON.stringify({ commit, branch: 'main', device: 'gpu', results }));
  });
}

/** Runs a second, and the seconds after the last until the detector had seen them all. */
async function ingest(daemon, bodies, clients, afterwards = () => {}) {
  const start = performance.now();
  let sent = 0;
  const client = async () => {
    while (performance.now() - start < INGEST_MS) await ask(daemon, 'runs', bodies[sent++ % 4000]);
  };
  await Promise.all(times(clients, client));
  const end = performance.now();
  afterwards();
  await examined(daemon);
  return { rate: (1000 * sent) / (end - start), lag: (performance.now() - end) / 1000 };
}

async function* measureQueries(stores) {
  for (const [what, path] of Object.entries(QUERIES)) {
    // The first pass only fills the system's file cache, which the bare query also finds full.
    let spent;
    for (let pass = 0; pass < 2; pass++) {
      spent = stores.map(() => []);
      for (let i = 0; i < 600; i++) {
        const { daemon, series } = stores[i % 2];
        spent[i % 2].push(await ask(daemon, path(Math.floor(i / 2), series)));
      }
    }
    const [small, large] = spent.map(median);
    const measured = `${(large / small).toFixed(2)} (${large.toFixed(1)} ms, ${small.toFixed(1)} ms)`;
    yield {
      what: `${what}, large over small`,
      target: 'at most 1.5',
      measured,
      met: large <= 1.5 * small,
    };
    for (const [i, { sandbox, series }] of what.includes('points') ? stores.entries() : []) {
      const ratio = median(spent[i]) / (await yardstick(sandbox, 'points', series));
      const row = `${what} over the bare query, ${series} series`;
      yield { what: row, target: 'at most 2', measured: ratio.toFixed(2), met: ratio <= 2 };
    }
  }
}

async function* measureIngest({ sandbox, daemon, series }) {
  const bodies = makeBodies(series);
  for (const [clients, least] of [
    [1, 0.5],
    [4, 0.9],
  ]) {
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      const bare = await yardstick(sandbox, 'ingest', series);
      rounds.push({ bare, ...(await ingest(daemon, bodies, clients)) });
    }
    const ratio = median(rounds.map(({ rate, bare }) => rate / bare));
    const [rate, lag] = ['rate', 'lag'].map((key) => median(rounds.map((round) => round[key])));
    yield {
      what: `ingest over bare SQLite, ${series} series, ${clients} at once`,
      target: `at least ${least}`,
      measured: `${ratio.toFixed(2)} (${Math.round(rate * 50)} results a second; examined ${lag.toFixed(0)} s later)`,
      met: ratio >= least,
    };
  }
  let [asked, errors, isOver] = [0, 0, false];
  const reader = async (i) => {
    const path = Object.values(QUERIES)[i % 4];
    while (!isOver) await ask(daemon, path(asked++, series)).catch(() => errors++);
  };
  const readers = times(64, reader);
  await ingest(daemon, bodies, 4, () => (isOver = true));
  await Promise.all(readers);
  const what = `errors of 64 readers during ingest, ${series} series`;
  yield { what, target: 'none', measured: `${errors} in ${asked}`, met: errors === 0 };
  const peak = peakMiB(daemon);
  yield {
    what: `peak memory, ${series} series`,
    target: 'under 100 MiB',
    measured: `${peak} MiB`,
    met: peak < 100,
  };
}

export async function* measureStore() {
  const stores = SIZES.map((series) => ({ series, sandbox: new Sandbox() }));
  try {
    for (const store of stores) {
      await fill(store.sandbox, store.series);
      store.daemon = await store.sandbox.serve();
      await examined(store.daemon);
      const [, points] = (await store.daemon.get('/metrics')).match(/^warptrend_results (\d+)/m);
      const size = Math.round(statSync(join(store.sandbox.data, 'warptrend.db')).size / points);
      const what = `bytes a point, ${store.series} series`;
      yield { what, target: 'at most 220', measured: size, met: size <= 220 };
    }
    yield* measureQueries(stores);
    for (const store of stores) yield* measureIngest(store);
  } finally {
    for (const { sandbox } of stores) await sandbox.close();
  }
}

function writeTrace(sandbox, megabytes) {
  const event = (i) => ({
    ph: 'X',
    cat: i % 4 ? 'cpu_op' : 'kernel',
    name: `void at::native::elementwise_kernel<${i % 400}, at::native::FillFunctor<float> >(int)`,
    ts: 1e6 + i,
    dur: 1 + (i % 97) / 8,
    args: { device: 0, stream: 7, correlation: i, grid: [i % 64, 1, 1], block: [128, 1, 1] },
  });
  const block = `${times(4000, (i) => JSON.stringify(event(i), null, 1)).join(',\n')},\n`;
  const path = sandbox.write('trace.json', '{"traceEvents": [\n');
  for (let size = 0; size < megabytes * 1e6; size += block.length) appendFileSync(path, block);
  appendFileSync(path, '{}]}');
  return path;
}

export async function* measureTraceImport(sandbox) {
  const daemon = await sandbox.serve();
  const small = await ask(daemon, 'import', createReadStream(writeTrace(sandbox, 20)));
  let large;
  const importing = ask(daemon, 'import', createReadStream(writeTrace(sandbox, 200)));
  importing.then((time) => (large = time));
  const waits = [];
  while (!large) {
    waits.push(await ask(daemon, 'overview'));
    waits.push(await ask(daemon, 'runs', '{"results":[{"benchmark":"b","unit":"s","value":1}]}'));
    await sleep(50);
  }
  const [ratio, peak, wait] = [large / small, peakMiB(daemon), Math.max(...waits)];
  const measured = `${ratio.toFixed(1)} (${(large / 1000).toFixed(1)} s)`;
  yield { what: '200 MB over 20 MB', target: 'about 10', measured, met: ratio < 15 };
  yield { what: 'peak memory', target: 'under 100 MiB', measured: `${peak} MiB`, met: peak < 100 };
  const what = 'slowest other request meanwhile';
  yield { what, target: 'no stall', measured: `${wait.toFixed(0)} ms`, met: wait < large / 10 };
}
