// A long import: others write beside it, and it still appears whole or not at all.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { result } from '../support/api.js';
import { query } from '../support/database.js';
import { eventually, Sandbox } from '../support/harness.js';

const [RUNS, SERIES] = [300, 300];

function history() {
  const run = (_, night) => ({
    id: `night-${night}`,
    commit: `abcdef${night}`.padEnd(40, 'f'),
    time: 1.6e9 + night * 86400,
    results: Array.from({ length: SERIES }, (_, i) => ({
      benchmark: `b${i % 10}`,
      variant: `v${i}`,
      unit: 'GB/s',
      value: 5,
      ...(i === 7 && night === RUNS - 1 && { status: 'crashed' }),
    })),
  });
  return Array.from({ length: RUNS }, run).map(JSON.stringify).join('\n');
}

/** Starts an import, and stops it where it has written some of its runs and holds no lock. */
async function importHalfway(t, box, file) {
  const child = box.start(['import', file]);
  t.after(() => child.kill('SIGKILL'));
  await eventually(() => {
    assert.ok(box.children.has(child), `it has ended: ${child.output.stderr}`);
    try {
      if (query(box, 'SELECT count(*) FROM pending_runs') === '0') return false;
      child.kill('SIGSTOP');
      return query(box, 'BEGIN IMMEDIATE; SELECT is_published FROM pending_import', 0) === '0';
    } catch {
      child.kill('SIGCONT');
      return false;
    }
  }, 'the import to be halfway');
  return child;
}

async function census(daemon) {
  const metrics = await daemon.get('/metrics');
  const gauge = (name) => Number(metrics.match(new RegExp(`^warptrend_${name} (\\d+)`, 'm'))[1]);
  const count = async (path) => (await daemon.get(path)).items.length;
  const { totals } = await daemon.get('overview');
  const [runs, series] = [await count('runs'), await count('series')];
  assert.deepEqual([gauge('runs'), gauge('series'), totals.series], [runs, series, series]);
  assert.equal(await count('changes?kind=run'), runs);
  const exported = (await daemon.get('export?format=csv&benchmark=b1')).split('\r\n').length - 2;
  return { runs, series, results: gauge('results'), benchmarks: totals.benchmarks, exported };
}

/** One series and one run's id are the import's too. */
async function writeBeside(daemon) {
  const shared = { benchmark: 'b1', variant: 'v1', unit: 'GB/s', value: 5 };
  await daemon.post('runs', { commit: 'abcdef1', time: 1.5e9, results: [shared] });
  const again = await daemon.post('runs', { id: 'night-0', results: [result()] });
  assert.equal(again.created, true);
}

const BESIDE = { runs: 2, series: 2, results: 2, benchmarks: 2, exported: 1 };

test('runs are taken while an import is hidden, and then it appears whole', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  const child = await importHalfway(t, box, box.write('history.jsonl', history()));
  await writeBeside(daemon);
  assert.deepEqual(await census(daemon), BESIDE);
  assert.equal((await daemon.get('runs?commit=abcdef1')).items[0].commit, 'abcdef1');

  child.kill('SIGCONT');
  assert.equal((await child.finished).code, 0);
  assert.deepEqual(await census(daemon), {
    runs: RUNS + 1,
    series: SERIES + 1,
    results: (RUNS - 1) * SERIES + 2,
    benchmarks: 11,
    exported: ((RUNS - 1) * SERIES) / 10 + 1,
  });
  const { items } = await daemon.get('benchmarks?status=failing');
  assert.deepEqual(
    items.map(({ benchmark, last_time }) => [benchmark, Date.parse(last_time) / 1000]),
    [['b7', 1.6e9 + (RUNS - 1) * 86400]],
  );
  const rates = (await daemon.get('series')).items.filter(({ unit }) => unit === 'GB/s');
  assert.ok(rates.every((series) => series.higher_is_better));
  const failure = async () => (await daemon.get('regressions?kind=failure')).items[0];
  assert.equal((await eventually(failure, 'the detector')).worst.variant, 'v7');
});

test('an import that is killed leaves nothing, and keeps no alert back', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  const child = await importHalfway(t, box, box.write('history.jsonl', history()));
  await writeBeside(daemon);
  child.kill('SIGKILL');
  await child.finished;
  assert.deepEqual(await census(daemon), BESIDE);

  await daemon.post('runs', { results: [result({ status: 'crashed' })] });
  await eventually(async () => (await daemon.get('regressions')).items.length, 'the detector');
  assert.equal(query(box, 'SELECT count(*) FROM results; SELECT count(*) FROM series'), '3\n2');
});

test('a mistake on the last line takes back what was written', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  await writeBeside(daemon);
  const before = await daemon.get('series');
  const { status, body } = await daemon.request('POST', 'import', `${history()}\n{"results": 1}`);
  assert.equal(status, 400);
  assert.match(body.detail, new RegExp(`line ${RUNS + 1}`));
  assert.deepEqual([await census(daemon), await daemon.get('series')], [BESIDE, before]);
  assert.equal(query(box, 'SELECT count(*) FROM results'), '2');
});

test('an export is restored under its own ids while others write', async (t) => {
  const [source, box] = [new Sandbox(t), new Sandbox(t)];
  await source.run(['import', source.write('history.jsonl', history())]);
  await source.run(['annotate', 'a new driver']);
  const file = `${source.dir}/all.jsonl`;
  await source.run(['export', file]);
  const daemon = await box.serve();
  const child = await importHalfway(t, box, file);
  const { id } = await daemon.post('runs', { results: [result()] });
  assert.equal(id, RUNS + 1);
  assert.deepEqual((await daemon.get('annotations')).items, []);

  child.kill('SIGCONT');
  assert.equal((await child.finished).code, 0);
  assert.equal((await census(daemon)).results, RUNS * SERIES + 1);
  assert.equal((await daemon.get(`runs/${RUNS}`)).key, `night-${RUNS - 1}`);
  assert.equal((await daemon.get('annotations')).items[0].text, 'a new driver');
});
