// Each benchmark's recent change, and what it is and is not made of.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertProblem, serve } from '../support/api.js';
import { eventually } from '../support/harness.js';

const NOW = Date.now() / 1000;

/** One run for each value, `hours` apart, of which the last is now. */
async function post(daemon, benchmark, values, { hours = 24, unit = 'ns', ...fields } = {}) {
  for (const [index, value] of values.entries()) {
    const time = NOW - 3600 * hours * (values.length - 1 - index);
    await daemon.post('runs', {
      time,
      branch: 'main',
      ...fields,
      results: [{ benchmark, unit, value }],
    });
  }
}

async function ratios(daemon, query = '') {
  const { items } = await daemon.get(`benchmarks?${query}`);
  return Object.fromEntries(items.map(({ benchmark, change }) => [benchmark, change?.ratio]));
}

const flat = (count, value) => Array(count).fill(value);

test('it is of the main line, by one method, in the direction that is worse', async (t) => {
  const daemon = await serve(t);
  await post(daemon, 'branched', flat(10, 100));
  await post(daemon, 'branched', [900, 900], { branch: 'pull/7', hours: 0, commit_time: NOW + 1 });
  await post(daemon, 'feature', [100, 300], { branch: 'only' });
  await post(daemon, 'rate', [200, 200, 100], { unit: 'GB/s' });
  await post(daemon, 'retimed', flat(10, 100));
  await post(daemon, 'retimed', [500], { environment: { method_version: 2 } });
  assert.deepEqual(await ratios(daemon), { branched: 1, feature: 3, rate: 2, retimed: undefined });
});

test('no stray result takes the place of the main line', async (t) => {
  const daemon = await serve(t);
  const stray = { hours: 0, commit_time: NOW + 1 };
  for (const [branch, other] of [
    ['main', null],
    ['develop', 'pull/7'],
    ['develop', 'master'],
    [null, 'pull/7'],
  ]) {
    await post(daemon, `${branch} ${other}`, [...flat(8, 100), 200, 200], { branch });
    await post(daemon, `${branch} ${other}`, [70], { ...stray, branch: other });
  }
  const { items } = await daemon.get('benchmarks');
  assert.deepEqual(
    items.map(({ change, recent }) => [change.ratio, recent.at(-1)]),
    flat(4, [2, 200]),
  );
});

test("the detector's finding stands where the last values do not show it", async (t) => {
  const daemon = await serve(t);
  await post(daemon, 'dipped', [...flat(25, 10), ...flat(5, 18), 10]);
  await post(daemon, 'from zero', [...flat(25, 0), ...flat(5, 300)], { unit: 'B' });
  await eventually(async () => (await daemon.get('overview')).alerts.open === 2, 'the detector');
  const { items } = await daemon.get('benchmarks?status=slower&sort=change');
  assert.deepEqual(
    items.map(({ benchmark, change }) => [
      benchmark,
      Math.round(change.after),
      change.regression > 0,
    ]),
    [
      ['from zero', 300, true],
      ['dipped', 18, true],
    ],
  );
});

test('history that is filled in today goes by when its commits were made', async (t) => {
  const daemon = await serve(t);
  for (let ago = 50; ago >= 0; ago--) {
    await post(daemon, 'a', [ago > 20 ? 100 : 200], { commit_time: NOW - 86400 * ago });
  }
  await eventually(async () => (await daemon.get('overview')).alerts.open === 1, 'the detector');
  assert.deepEqual([await ratios(daemon), await ratios(daemon, 'days=30')], [{ a: 1 }, { a: 2 }]);
});

test('a busy series is held against the start of the period, or its own', async (t) => {
  const daemon = await serve(t);
  await post(daemon, 'busy', [...flat(5, 50), ...flat(25, 100), ...flat(30, 200)], { hours: 4 });
  assert.deepEqual(await ratios(daemon, 'days=1'), { busy: 1 });
  assert.deepEqual(await ratios(daemon, 'days=7'), { busy: 2 });
  assert.deepEqual(await ratios(daemon, 'days=30'), { busy: 4 });
});

test('it follows results that come, are excluded and go', async (t) => {
  const daemon = await serve(t);
  await post(daemon, 'a', flat(3, 100));
  assert.deepEqual(await ratios(daemon), { a: 1 });
  await post(daemon, 'a', [200]);
  assert.deepEqual(await ratios(daemon), { a: 2 });
  await daemon.post('results/4/exclude', { reason: 'fan' });
  assert.deepEqual(await ratios(daemon), { a: 1 });
  await daemon.post('results/4/exclude', {});
  assert.deepEqual(await ratios(daemon), { a: 2 });
  await daemon.post('runs/4/remove', { confirm: true });
  assert.deepEqual(await ratios(daemon), { a: 1 });
  const time = new Date(1000 * NOW + 1000).toISOString();
  await daemon.post('import', `benchmark,value,unit,branch,date\na,400,ns,main,${time}\n`);
  assert.deepEqual(await ratios(daemon, 'status=slower'), { a: 4 });
});

test('benchmarks are searched by words, sorted and paged', async (t) => {
  const daemon = await serve(t);
  const costs = { 'Über scan': 110, gemm: 400, sort: 100, 'scan small': 200 };
  for (const [name, cost] of Object.entries(costs)) await post(daemon, name, [100, cost]);
  assert.deepEqual(Object.keys(await ratios(daemon, `q=${encodeURIComponent('SCAN über')}`)), [
    'Über scan',
  ]);
  const names = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await daemon.get(`benchmarks?sort=change&limit=3&cursor=${cursor}`);
    names.push(...page.items.map(({ benchmark }) => benchmark));
    assert.equal(page.remaining, 4 - names.length);
    cursor = page.next;
  }
  assert.deepEqual(names, ['gemm', 'scan small', 'Über scan', 'sort']);
  assertProblem(await daemon.request('GET', '/api/v1/benchmarks?days=0'), 400, /days must be/);
});
