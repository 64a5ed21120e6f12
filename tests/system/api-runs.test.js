// POST /api/v1/runs: what is stored, what is refused, and what lasts.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertProblem, result, serve, storeResult } from '../support/api.js';
import { Sandbox } from '../support/harness.js';

const pick = (object, expected) =>
  Object.fromEntries(Object.keys(expected).map((name) => [name, object[name]]));
const assertFields = (actual, expected) => assert.deepEqual(pick(actual, expected), expected);

test('the smallest document gets the defaults', async (t) => {
  const daemon = await serve(t);
  const { status, body } = await daemon.request('POST', 'runs', { results: [result()] });
  assert.equal(status, 201);
  assert.equal(body.created, true);

  const run = await daemon.get(`runs/${body.id}`);
  assertFields(run, { project: 'default', device: 'unknown', purpose: 'track' });
  assertFields(run, { key: null, commit: null, branch: null, job: null });
  assertFields(run.results[0], { variant: '', params: {}, metric: 'time', method: '' });
  assertFields(run.results[0], { status: 'ok', value: 1, low: null, high: null, bytes: null });
});

test('every field is read back', async (t) => {
  const daemon = await serve(t);
  const about = {
    project: 'vision',
    commit: '9f3c1e2',
    branch: 'main',
    purpose: 'trial',
    device: 'H100',
    environment: { driver: '580', flags: ['-O3'] },
  };
  const measured = {
    benchmark: 'sum',
    variant: 'shuffle',
    params: { n: 16, layout: 'row', fused: true },
    metric: 'latency',
    method: 'cupti/cold',
    device: 'A100',
    unit: 'ns',
    value: 2.5,
    statistic: 'mean',
    bytes: 64,
    flops: 16,
    check: 'passed',
    phases: { upload: 7, kernel: 2 },
    kernels: [{ name: 'k', count: 1, total: 2, median: 2, grid: [1, 1, 1], registers: 32 }],
    ranges: [{ name: 'r', count: 1, total: 3, median: 3, gpu_time: 2 }],
  };
  const time = '2026-01-02T05:04:05+02:00';
  const { id } = await daemon.post('runs', { ...about, id: 'a', time, results: [measured] });

  const run = await daemon.get(`runs/${id}`);
  assertFields(run, { ...about, key: 'a' });
  assert.match(run.time, /^2026-01-02T03:04:05(\.0+)?Z$/);
  assertFields(await daemon.get(`results/${run.results[0].id}`), measured);
});

test('times become nanoseconds, and GB/s stay', async (t) => {
  const daemon = await serve(t);
  for (const [unit, size] of Object.entries({ ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9 })) {
    const stored = await storeResult(daemon, { unit, samples: [2], phases: { upload: 3 } });
    assertFields(stored, { unit: 'ns', value: 2 * size, samples: [2 * size] });
    assert.deepEqual(stored.phases, { upload: 3 * size });
  }
  assert.equal((await daemon.get('series')).items.length, 1);

  const rate = await storeResult(daemon, { unit: 'GB/s', value: 2 });
  assertFields(rate, { unit: 'GB/s', metric: 'value', value: 2 });
});

test('samples are kept in order, with their median and, from six on, its interval', async (t) => {
  const daemon = await serve(t);
  const five = [5, 1, 0.1 + 0.2, 4, 100];
  assertFields(await storeResult(daemon, { samples: five }), {
    samples: five,
    value: 4,
    low: null,
    high: null,
  });
  assertFields(await storeResult(daemon, { samples: [6, 1, 5, 2, 4, 3] }), {
    value: 3.5,
    low: 1,
    high: 6,
  });
});

test('only ok and disturbed results keep a value', async (t) => {
  const daemon = await serve(t);
  for (const status of ['wrong', 'crashed', 'timeout', 'build-failed', 'skipped']) {
    const stored = await storeResult(daemon, { status, reason: 'why', value: 5 });
    assertFields(stored, { status, reason: 'why', value: null });
  }
  assert.equal((await storeResult(daemon, { status: 'disturbed', value: 5 })).value, 5);
  assert.equal((await storeResult(daemon, { status: 'crashed', value: undefined })).value, null);
});

test('a run with an id is stored once', async (t) => {
  const daemon = await serve(t);
  const send = (value) => daemon.request('POST', 'runs', { id: 'x', results: [result({ value })] });
  const replies = await Promise.all([send(1), send(1), send(1)]);
  assert.deepEqual(replies.map(({ status }) => status).sort(), [200, 200, 201]);

  const again = await send(2);
  assertFields(again.body, { id: replies[0].body.id, created: false });
  const [series] = (await daemon.get('series')).items;
  const points = await daemon.get(`series/${series.id}/points`);
  assert.deepEqual(
    points.items.map(({ value }) => value),
    [1],
  );
});

test('a bad document is refused whole, and the cause is named', async (t) => {
  const daemon = await serve(t);
  const afterGood = (fields) => ({ id: 'x', results: [result(), result(fields)] });
  const withRun = (fields) => ({ id: 'x', results: [result()], ...fields });
  const literalSample = (text) => JSON.stringify(afterGood({ samples: [777] })).replace(777, text);
  const documents = [
    ['', /./],
    ['{"results": [', /JSON/],
    [`${JSON.stringify(withRun({}))} trailing`, /JSON/],
    [[], /object/],
    [{}, /results/],
    [{ results: {} }, /results/],
    [{ results: [] }, /results/],
    [afterGood({ samples: [1, 0] }), /samples/],
    [{ results: [result(), 5] }, /result/],
    [afterGood({ benchmark: undefined }), /benchmark/],
    [afterGood({ benchmark: '' }), /benchmark/],
    [afterGood({ benchmark: 5 }), /benchmark/],
    [afterGood({ benchmark: 'a\0b' }), /benchmark|NUL/],
    [afterGood({ unit: undefined }), /unit/],
    [afterGood({ value: undefined }), /samples|value/],
    [afterGood({ value: '1' }), /value/],
    [afterGood({ value: undefined, samples: [] }), /samples/],
    [afterGood({ samples: [1, 'x'] }), /sample/],
    [afterGood({ samples: [1, null] }), /sample/],
    [afterGood({ unit: 's', value: 1e308 }), /value/],
    [literalSample('NaN'), /sample|JSON/],
    [literalSample('1e999'), /sample|JSON/],
    [afterGood({ status: 'fine' }), /status/],
    [afterGood({ params: [1] }), /params/],
    [afterGood({ params: { n: [1] } }), /param/],
    [afterGood({ kernels: 'none' }), /kernels/],
    [afterGood({ kernels: [null] }), /kernels\[0\]/],
    [afterGood({ kernels: [{ name: 'k' }, { count: 1 }] }), /kernels\[1\]: name/],
    [afterGood({ kernels: [{ name: 'k', grid: 4 }] }), /kernels\[0\]: grid/],
    [afterGood({ ranges: [{ name: 5 }] }), /ranges\[0\]: name/],
    [afterGood({ ranges: [{ name: 'r', total: '3' }] }), /ranges\[0\]: total/],
    [afterGood({ params: { layout: 'x'.repeat(4096) } }), /params/],
    [withRun({ time: 'yesterday' }), /time/],
    [withRun({ time: 1e300 }), /time/],
    [withRun({ purpose: 'fun' }), /purpose/],
    [withRun({ environment: 'linux' }), /environment/],
  ];
  for (const [document, cause] of documents) {
    await t.test(JSON.stringify(document), async () => {
      assertProblem(await daemon.request('POST', 'runs', document), 400, cause);
    });
  }

  assert.deepEqual((await daemon.get('series')).items, []);
  assert.equal((await daemon.post('runs', withRun({}))).created, true, 'the id was not used up');
});

test('the limits are where the manual puts them', async (t) => {
  const daemon = await serve(t);
  const send = (fields, run) =>
    daemon.request('POST', 'runs', { results: [result(fields)], ...run });
  const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });

  assert.equal((await send({ variant: 'é'.repeat(2048) })).status, 201);
  assertProblem(await send({ variant: `${'é'.repeat(2048)}e` }), 400, /variant/);

  assert.equal((await send({ samples: Array(1e6).fill(1) })).status, 201);
  assertProblem(await send({ samples: Array(1e6 + 1).fill(1) }), 413, /samples/);
  assertProblem(await send({}, { results: Array(1e5 + 1).fill(result()) }), 413, /results/);

  assert.equal((await send({}, { environment: nested(25) })).status, 201);
  assertProblem(await send({}, { environment: nested(33) }), 400, /deep|nest/);

  const padded = (mib) => send({}, { environment: { padding: 'x'.repeat(mib * 2 ** 20) } });
  assert.equal((await padded(31)).status, 201);
  assertProblem(await padded(32), 413);
});

for (const signal of ['SIGTERM', 'SIGKILL']) {
  test(`an acknowledged run, its id and the token outlast ${signal}`, async (t) => {
    const sandbox = new Sandbox(t);
    const first = await sandbox.serve();
    const document = { id: 'nightly', results: [result({ samples: [3, 1, 2] })] };
    const { id } = await first.post('runs', document);
    await first.stop(signal);

    const second = await sandbox.serve();
    assert.equal(second.token, first.token);
    const { results } = await second.get(`runs/${id}`);
    assert.deepEqual((await second.get(`results/${results[0].id}`)).samples, [3, 1, 2]);
    assertFields(await second.post('runs', document), { id, created: false });
  });
}

test('results find their series after it has failed, or was renamed', async (t) => {
  const daemon = await serve(t);
  const send = (fields) => daemon.post('runs', { results: [result(fields)] });
  const failing = async () => (await daemon.get('overview')).totals.failing;
  for (const fields of [{}, {}, { status: 'wrong' }]) await send(fields);
  assert.equal(await failing(), 1);
  for (const fields of [{}, {}]) await send(fields);
  assert.equal(await failing(), 0);
  await daemon.post('benchmarks/rename', { from: 'sum', to: 'total' });
  await send({});
  assert.deepEqual(
    (await daemon.get('series')).items.map(({ benchmark }) => benchmark),
    ['total', 'sum'],
  );
});
