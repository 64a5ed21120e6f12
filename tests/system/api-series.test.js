// Series and their points: identity, order, trials and paging.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertProblem, result, serve, storeResult } from '../support/api.js';

async function values(daemon, series, query = '') {
  const { items } = await daemon.get(`series/${series}/points?${query}`);
  return items.map(({ value }) => value);
}

/** Follows a list's cursors to its end, and answers the pages. */
async function pages(daemon, path, limit, afterPage = () => {}) {
  const all = [];
  let cursor = '';
  for (;;) {
    const { items, next } = await daemon.get(`${path}?limit=${limit}${cursor}`);
    all.push(items);
    if (next === null) return all;
    cursor = `&cursor=${encodeURIComponent(next)}`;
    await afterPage();
  }
}

test('params name the same series in any order and spelling', async (t) => {
  const daemon = await serve(t);
  for (const params of ['"n":1024,"d":0.5', '"d":0.50,"n":1024.0', '"n":1.024e3,"d":5e-1']) {
    const text = `{"results":[{"benchmark":"sum","unit":"ns","value":1,"params":{${params}}}]}`;
    await daemon.post('runs', text);
  }
  const { items } = await daemon.get('series');
  assert.deepEqual(
    items.map(({ params }) => params),
    [{ n: 1024, d: 0.5 }],
  );
  assert.equal((await values(daemon, items[0].id)).length, 3);
});

test('each part of the identity splits a series, and nothing else does', async (t) => {
  const daemon = await serve(t);
  const seriesOf = async (fields, run) =>
    (await storeResult(daemon, { params: { n: 1 }, ...fields }, run)).series;

  const first = await seriesOf({});
  const others = [
    await seriesOf({}, { project: 'other' }),
    await seriesOf({}, { device: 'H100' }),
    await seriesOf({ device: 'A100' }, { device: 'H100' }),
    await seriesOf({ benchmark: 'other' }),
    await seriesOf({ variant: 'other' }),
    await seriesOf({ params: { n: 2 } }),
    await seriesOf({ params: { n: '01' } }),
    await seriesOf({ params: { n: true } }),
    await seriesOf({ metric: 'other' }),
    await seriesOf({ method: 'other' }),
    await seriesOf({ metric: 'time', unit: 'cycles' }),
  ];
  assert.equal(new Set([first, ...others]).size, others.length + 1);

  const elsewhere = { commit: 'a', branch: 'b', purpose: 'trial', environment: { driver: '2' } };
  assert.equal(await seriesOf({ unit: 'ms', bytes: 8 }, elsewhere), first);
});

test('points are ordered by their commits, never by arrival', async (t) => {
  const daemon = await serve(t);
  const runs = [
    [4, { time: 400 }],
    [1, { time: 900, commit_time: 100 }],
    [5, { time: 50, commit_time: 50, order_time: 500 }],
    [3, { time: 800, commit_time: '1970-01-01T00:05:00Z' }],
    [2, { time: 700, commit_time: '1970-01-01T00:05:00Z' }],
  ];
  let series;
  for (const [value, run] of runs) ({ series } = await storeResult(daemon, { value }, run));

  assert.deepEqual(await values(daemon, series), [1, 2, 3, 4, 5]);
  assert.equal((await daemon.get(`series/${series}`)).latest.value, 5);
});

test('trials stay off the trend, and are the latest only where nothing is tracked', async (t) => {
  const daemon = await serve(t);
  const { series } = await storeResult(daemon, { value: 2 }, { time: 200, purpose: 'trial' });
  const latest = async () => (await daemon.get(`series/${series}`)).latest.value;
  assert.deepEqual(await values(daemon, series), []);
  assert.equal(await latest(), 2);

  await storeResult(daemon, { value: 1 }, { time: 100 });
  assert.equal(await latest(), 1);
  assert.deepEqual(await values(daemon, series), [1]);
  assert.deepEqual(await values(daemon, series, 'purpose=trial'), [2]);
  assert.deepEqual(await values(daemon, series, 'purpose=all'), [1, 2]);
  assertProblem(await daemon.request('GET', `series/${series}/points?purpose=x`), 400, /purpose/);
});

test('filters select series and points', async (t) => {
  const daemon = await serve(t);
  const { series } = await storeResult(daemon, { value: 1 }, { branch: 'main' });
  await storeResult(daemon, { value: 2 }, { branch: 'fix' });
  assert.deepEqual(await values(daemon, series, 'branch=fix'), [2]);

  for (const field of ['project', 'benchmark', 'variant', 'device']) {
    const named = { [field]: 'other' };
    const stored = await storeResult(daemon, ...(field === 'project' ? [{}, named] : [named]));
    const { items } = await daemon.get(`series?${field}=other`);
    assert.deepEqual(
      items.map(({ id }) => id),
      [stored.series],
      field,
    );
  }
});

test('the overview counts a series as failing by its latest point', async (t) => {
  const daemon = await serve(t);
  const store = (time, statuses) =>
    daemon.post('runs', {
      time,
      device: 'H100',
      results: Object.entries(statuses).map(([variant, status]) => result({ variant, status })),
    });
  await store(200, { mended: 'ok', broken: 'wrong', noisy: 'disturbed', absent: 'skipped' });
  await store(100, { mended: 'crashed', broken: 'ok' });

  const [{ last_time, ...counts }] = (await daemon.get('overview')).benchmarks;
  const expected = { project: 'default', benchmark: 'sum', series: 4, failing: 2 };
  assert.deepEqual(counts, {
    ...counts,
    ...expected,
    wrong: 1,
    crashed: 1,
    missing: 1,
    devices: ['H100'],
  });
  assert.equal(Date.parse(last_time), 200_000);
});

test('cursors neither skip nor repeat points, through ties and new arrivals', async (t) => {
  const daemon = await serve(t);
  let series;
  for (const value of [1, 2, 3, 4, 5, 6]) {
    ({ series } = await storeResult(daemon, { value }, { time: value < 6 ? 100 : 200 }));
  }
  const storeOlder = () => storeResult(daemon, { value: 99 }, { time: 50 });
  const read = await pages(daemon, `series/${series}/points`, 2, storeOlder);
  assert.deepEqual(
    read.flat().map(({ value }) => value),
    [1, 2, 3, 4, 5, 6],
  );
  assert.ok(read.every((page) => page.length <= 2));
});

test('a list has 1,000 items unless asked, and bad paging is refused', async (t) => {
  const daemon = await serve(t);
  const results = Array.from({ length: 1001 }, (_, n) => result({ params: { n } }));
  await daemon.post('runs', { results });

  assert.equal((await daemon.get('series')).items.length, 1000);
  assert.equal((await daemon.get('series?limit=10000')).next, null);
  const read = await pages(daemon, 'series', 400);
  assert.deepEqual(
    read.map((page) => page.length),
    [400, 400, 201],
  );
  assert.equal(new Set(read.flat().map(({ id }) => id)).size, 1001);

  for (const list of ['series', `series/${read[0][0].id}/points`, 'jobs']) {
    for (const limit of ['0', '-1', 'ten', '10001']) {
      assertProblem(await daemon.request('GET', `${list}?limit=${limit}`), 400, /limit/);
    }
    assertProblem(await daemon.request('GET', `${list}?cursor=nonsense`), 400, /cursor/);
  }
});

test('awkward names are stored and found as they are', async (t) => {
  const daemon = await serve(t);
  const names = [
    '<img src=x onerror=alert(1)>',
    "'); DROP TABLE series; --",
    '%s%n%_',
    'a/b?c=1&d#e+f',
    '"quoted"\\\n\ttext',
    '和 🚀 µ',
    '../..',
    'T'.repeat(2000),
  ];
  for (const name of names) {
    await storeResult(daemon, { benchmark: name, variant: name, params: { [name]: name } });
  }
  for (const name of names) {
    const { items } = await daemon.get(`series?benchmark=${encodeURIComponent(name)}`);
    assert.deepEqual(
      items.map(({ benchmark, variant, params }) => [benchmark, variant, params]),
      [[name, name, { [name]: name }]],
    );
  }
});
