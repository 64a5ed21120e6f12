// One thing spelt in two ways is one thing, and two things are never one.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertProblem, result, serve, storeResult } from '../support/api.js';
import { Sandbox } from '../support/harness.js';

const FULL = '9f3c1e2ab47d0c5518e6f2a9b3c4d5e6f7081920';
const HOUR = 3600;
const now = () => Date.now() / 1000;
const commitsOf = async (daemon, query = '') =>
  (await daemon.get(`runs?${query}`)).items.map(({ commit }) => commit).reverse();

test('a unit in any multiple is one series', async (t) => {
  const daemon = await serve(t);
  const families = [
    ['ns', false, { sec: 2e9, usec: 2e3, MS: 2e6, ' ms': 2e6 }],
    ['B', false, { KiB: 2048, MiB: 2097152, bytes: 2, MB: 2e6 }],
    ['GB/s', true, { 'GB/s': 2, 'MB/s': 0.002, 'GB/sec': 2 }],
    ['Gbit/s', true, { 'Mb/s': 0.002, Gbps: 2 }],
    ['GFLOP/s', true, { TFLOPS: 2000, 'GFLOP/s': 2 }],
    ['tokens/s', true, { 'tok/s': 2, 'tokens/sec': 2 }],
  ];
  for (const [kept, isHigherBetter, values] of families) {
    for (const [unit, value] of Object.entries(values)) {
      const stored = await storeResult(daemon, { unit, value: 2 });
      assert.deepEqual(
        [stored.unit, stored.value, stored.higher_is_better],
        [kept, value, isHigherBetter],
      );
    }
  }
  assert.equal((await daemon.get('series')).items.length, families.length);
});

test('a direction that was stated outlasts what a unit or a file suggests', async (t) => {
  const daemon = await serve(t);
  await storeResult(daemon, { unit: 'faults/s', higher_is_better: false });
  assert.equal((await storeResult(daemon, { unit: 'faults/s' })).higher_is_better, false);
  await storeResult(daemon, { unit: 'points', higher_is_better: true });
  await daemon.post('import', 'name,value,unit\nsum,1,points\nsum,1,faults/s\n');
  const { items } = await daemon.get('series');
  assert.deepEqual(
    items.map(({ higher_is_better }) => higher_is_better),
    [false, true],
  );
});

test('blanks around names, and numbers as text, make no new series', async (t) => {
  const daemon = await serve(t);
  const names = { variant: 'v', metric: 'm', method: 'x' };
  const about = { project: 'p', device: 'd', branch: 'main' };
  const pad = (object) =>
    Object.fromEntries(Object.entries(object).map(([key, text]) => [key, ` ${text}\u00a0\n`]));
  const params = { n: 1024, d: 0.5, fused: true, layout: 'row' };
  const { series } = await storeResult(daemon, { ...names, params }, about);
  const spelt = { 'n ': '1024', d: '0.5', fused: 'True', layout: ' row' };
  const fields = { ...pad({ ...names, benchmark: 'sum' }), params: spelt };
  assert.equal((await storeResult(daemon, fields, pad(about))).series, series);

  for (const filter of ['benchmark=sum%20', 'params={"n":"1024"}', 'params=d=0.5,%20fused=true']) {
    assert.equal((await daemon.get(`series?${filter}`)).items.length, 1, filter);
  }
  assert.equal((await daemon.get(`series/${series}/points?branch=%20main`)).items.length, 2);

  const apart = ['3.1', '3.10', '007', '7', '18446744073709551616', '18446744073709551617'];
  await daemon.post('runs', { results: apart.map((v) => result({ params: { v } })) });
  assert.equal((await daemon.get('series')).items.length, 1 + apart.length);
});

test('a commit is one commit at any length and in any case', async (t) => {
  const daemon = await serve(t);
  const short = FULL.slice(0, 7);
  await storeResult(daemon, {}, { commit: short.toUpperCase() });
  assert.deepEqual(await commitsOf(daemon, `commit=${FULL}`), [short]);
  assert.equal((await daemon.get(`compare?a=${FULL}&b=${short.toUpperCase()}`)).rows.length, 1);

  for (const commit of [FULL.slice(0, 12), `${FULL.toUpperCase()}\n`, short]) {
    await storeResult(daemon, {}, { commit });
  }
  assert.deepEqual(await commitsOf(daemon, 'commit=9F3C'), Array(4).fill(FULL));
});

test('build numbers, tags and a start that two hashes share stay as they are', async (t) => {
  const daemon = await serve(t);
  const commits = [
    '1234567',
    '12345678',
    'Release-1',
    'Release-10',
    'abcdef01',
    'abcdef02',
    'abcdef0',
  ];
  for (const commit of commits) await storeResult(daemon, {}, { commit });
  assert.deepEqual(await commitsOf(daemon), commits);
  const [{ a }] = (await daemon.get('compare?a=Release-1&b=Release-10')).rows;
  assert.equal(a.commit, 'Release-1');
  assertProblem(await daemon.request('GET', 'compare?a=Release&b=1234567'), 400, /could be/);
});

test('an unknown key is refused with the nearest one, but our own answers are taken', async (t) => {
  const daemon = await serve(t);
  const refuses = async (document, cause) =>
    assertProblem(await daemon.request('POST', 'runs', document), 400, cause);
  await refuses({ results: [result({ param: { n: 1 } })] }, /results\[0\].*"param".*"params"/);
  await refuses({ results: [result({ higherIsBetter: true })] }, /"higher_is_better"/);
  await refuses({ results: [{ benchmrak: 'a', unit: 's', value: 1 }] }, /"benchmark"/);
  await refuses({ comit: 'a', results: [result()] }, /"comit".*"commit"/);
  await refuses({ results: [result({ name: 'a' })] }, /"name".*"benchmark"/);
  await refuses({ sha: 'a', results: [result()] }, /"sha".*"commit"/);
  for (const list of ['kernels', 'ranges']) {
    const results = [result({ [list]: [{ name: 'k', totl: 1 }] })];
    await refuses({ results }, /s\[0\]: unknown field "totl".*"total"/);
  }
  await refuses({ results: [result({ project: 'other' })] }, /project belongs to the run/);

  const { id } = await daemon.post('runs', { results: [result({ samples: [1, 2, 3] })] });
  assert.equal((await daemon.post('runs', await daemon.get(`runs/${id}`))).created, true);
  assert.equal((await daemon.get('series')).items.length, 1);
});

test('results under one name are repetitions, or are refused', async (t) => {
  const daemon = await serve(t);
  const send = (...list) => daemon.request('POST', 'runs', { results: list.map(result) });
  assert.equal((await send({ value: 10 }, { value: 12 })).status, 201);
  assert.equal((await send(...[90, 10, 11, 12].map((value) => ({ value })))).status, 201);
  for (const unlike of [
    [{ value: 10 }, { value: 100 }],
    [
      { value: 1, unit: 'us' },
      { value: 1, unit: 'ms' },
    ],
    [{ bytes: 8 }, { bytes: 16 }],
    [{ selector: 'a' }, { selector: 'b' }],
  ]) {
    assertProblem(await send(...unlike), 400, /2 results are named sum.*variant or params/);
  }
});

test('among results of one name a failure prevails, in any order', async (t) => {
  const daemon = await serve(t);
  for (const [prevailing, other] of [
    ['wrong', 'ok'],
    ['timeout', 'skipped'],
    ['ok', 'disturbed'],
  ]) {
    for (const statuses of [
      [prevailing, other],
      [other, prevailing],
    ]) {
      const benchmark = statuses.join('-');
      await daemon.post('runs', {
        results: statuses.map((status) => result({ benchmark, status })),
      });
      const [{ latest }] = (await daemon.get(`series?benchmark=${benchmark}`)).items;
      assert.equal(latest.status, prevailing, benchmark);
    }
  }
  for (const rows of ['a,,failed\na,1,ok', 'a,1,ok\na,,failed']) {
    await daemon.post('import', `name,time_ms,status\n${rows}\n`);
    assert.equal((await daemon.get('series?benchmark=a')).items[0].latest.status, 'crashed', rows);
  }
});

test('a failed check is wrong, unless the status is stated', async (t) => {
  const daemon = await serve(t);
  for (const [fields, expected] of [
    [{ check: 'failed' }, ['wrong', null]],
    [{ sanitizer: 'failed' }, ['wrong', null]],
    [{ check: 'unchecked' }, ['ok', 5]],
    [{ check: 'failed', status: 'ok' }, ['ok', 5]],
  ]) {
    const { status, value } = await storeResult(daemon, { value: 5, ...fields });
    assert.deepEqual([status, value], expected);
  }
});

test("a branch is one branch under git's full name for it", async (t) => {
  const daemon = await serve(t);
  for (const branch of ['main', 'refs/heads/main', 'refs/remotes/origin/main', 'refs/tags/main']) {
    await daemon.post('runs', { branch, results: [result()] });
  }
  const { items } = await daemon.get('runs?branch=refs/heads/main');
  assert.deepEqual(
    items.map(({ branch }) => branch),
    ['main', 'main', 'main'],
  );
});

test('a trial changes nothing about a tracked series', async (t) => {
  const daemon = await serve(t);
  const score = { unit: 'points', higher_is_better: true };
  const trial = { purpose: 'trial', time: 200 };
  const { series } = await storeResult(daemon, score, { time: 100 });
  const look = async () => {
    const { totals, benchmarks } = await daemon.get('overview');
    return [await daemon.get(`series/${series}`), totals.failing, benchmarks[0].last_time];
  };
  const before = await look();
  await storeResult(daemon, { ...score, higher_is_better: false }, trial);
  await storeResult(daemon, { ...score, status: 'wrong' }, trial);
  await storeResult(daemon, { variant: 'new', status: 'crashed' }, trial);
  assert.deepEqual(await look(), before);
});

test('trials count only until their benchmark is tracked', async (t) => {
  const daemon = await serve(t);
  const failing = async () => (await daemon.get('overview')).totals.failing;
  await storeResult(daemon, { higher_is_better: true }, { purpose: 'trial' });
  await storeResult(daemon, { variant: 'new', status: 'wrong' }, { purpose: 'trial' });
  assert.equal(await failing(), 1);
  assert.equal((await storeResult(daemon, {})).higher_is_better, false);
  assert.equal(await failing(), 0);
});

test('nothing from the future hides what comes next', async (t) => {
  const daemon = await serve(t);
  for (const time of [now() + 24 * HOUR, '2199-01-01T00:00:00Z']) {
    const reply = await daemon.request('POST', 'runs', { time, results: [result()] });
    assertProblem(reply, 400, /time .* is in the future/);
  }
  const ahead = [{ time: now() + 9 * HOUR }, { commit_time: 4e9 }, { order_time: now() + HOUR }];
  for (const [n, run] of ahead.entries()) {
    await storeResult(daemon, { params: { n } }, run);
    await storeResult(daemon, { params: { n }, status: 'crashed' });
  }
  assert.equal((await daemon.get('overview')).totals.failing, ahead.length);
});

test('an excluded result is never the latest', async (t) => {
  const daemon = await serve(t);
  const good = await storeResult(daemon, { value: 5 });
  const bad = await storeResult(daemon, { status: 'wrong' });
  await storeResult(daemon, { value: 9 }, { purpose: 'trial' });
  const after = async ({ id }, body) => {
    await daemon.post(`results/${id}/exclude`, body);
    const { latest } = await daemon.get(`series/${good.series}`);
    return [latest?.result ?? null, (await daemon.get('overview')).totals.failing];
  };
  assert.deepEqual(await after(bad, { reason: 'fan' }), [good.id, 0]);
  assert.deepEqual(await after(good, { reason: 'fan' }), [null, 0]);
  assert.deepEqual(await after(bad, {}), [bad.id, 1]);
});

test('side by side, counts are exact and may be zero or negative', async (t) => {
  const daemon = await serve(t);
  const pairs = [
    [0, 0],
    [0, 12],
    [3, 4],
    [5, 0],
    [-2, -1],
    [1, -1],
  ];
  for (const side of [0, 1]) {
    const results = pairs.map((pair, n) =>
      result({ params: { n }, unit: 'spills', value: pair[side] }),
    );
    await daemon.post('runs', { results });
  }
  const { rows } = await daemon.get('compare?a=run:1&b=run:2');
  assert.deepEqual(
    rows.sort((x, y) => x.a.id - y.a.id).map(({ reading }) => reading),
    ['within noise', 'worse', 'worse', 'better', 'worse', 'better'],
  );
});

test('side by side, results of two devices are never taken for one', async (t) => {
  const daemon = await serve(t);
  for (const devices of [['A', 'B'], ['C']]) {
    await daemon.post('runs', { results: devices.map((device) => result({ device })) });
  }
  const { rows, only_a, only_b } = await daemon.get('compare?a=run:1&b=run:2');
  assert.deepEqual([rows.length, only_a.length, only_b.length], [0, 2, 1]);
});

test('a push joins the series and commits that the server has', async (t) => {
  const [daemon, box] = [await serve(t), new Sandbox(t)];
  await storeResult(daemon, { unit: 'GB/s', params: { n: 8 } }, { commit: FULL });
  box.write('a.csv', `name,n,value,unit,commit\nsum,8,500,MB/s,${FULL.slice(0, 8)}\n`);
  await box.json(['import', 'a.csv']);
  const env = { WARPTREND_TOKEN: daemon.token };
  assert.equal((await box.json(['push', '--server', daemon.url], { env })).pushed, 1);
  const { items } = await daemon.get('series');
  assert.deepEqual(
    items.map(({ latest }) => [latest.value, latest.commit]),
    [[0.5, FULL]],
  );
});
