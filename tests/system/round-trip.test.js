// Whatever was accepted comes back from an export: a seeded property, and the largest runs.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { query } from '../support/database.js';
import { Sandbox } from '../support/harness.js';

const TEXTS = [
  ...['plain', 'a,b;c', 'say "hi"', 'two\nlines', 'cr\r\nlf', 'tab\there', '=1+1', "'quoted"],
  ...['-', '+x', '@a', 'Ünï 漢 😀', 'back\\slash', 'null', 'n/a', '007', '1e5', '1,024', 'a|b'],
  ...['_Z3addPfS_', '{"k":1}', '\u0001', 'a  b', 'x'.repeat(4096), '\ufeffmark', '2026-01-02'],
  ...['1.5E+10', 'refs/heads/refs/heads/x'],
];
const NUMBERS = [1, 0.1, 1 / 3, 1e-9, 123456789.123456, 1e15, 2 ** 53, 1.5e200, 5e-200];
const UNITS = ['ns', 'us', 's', 'ms/token', 'GB/s', 'MiB', 'TFLOPS', 'count', '%', 'tok/sec'];
const STATUSES = ['ok', 'ok', 'ok', 'ok', 'wrong', 'crashed', 'timeout', 'disturbed', 'skipped'];

function generator(seed) {
  let state = seed;
  const below = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
  const pick = (list) => list[below(list.length)];
  const maybe = (make) => (below(3) === 0 ? make() : undefined);
  const some = (most, make) => Array.from({ length: 1 + below(most) }, make);
  const text = () => pick(TEXTS);
  const short = () => text().slice(0, 40);
  const result = () => {
    const unit = pick(UNITS);
    const number = () => pick(unit === 'count' ? [...NUMBERS, 0, -2.5] : NUMBERS);
    return {
      benchmark: text(),
      unit,
      status: pick(STATUSES),
      ...(below(2) ? { value: number() } : { samples: some(12, number) }),
      variant: maybe(text),
      device: maybe(text),
      metric: maybe(text),
      method: maybe(text),
      params: maybe(() => ({ [short()]: pick([short(), pick(NUMBERS), true]) })),
      reason: maybe(() => text().repeat(3)),
      higher_is_better: maybe(() => below(2) === 0),
      bytes: maybe(() => pick(NUMBERS)),
      statistic: maybe(() => 'min'),
      notes: maybe(() => some(2, text)),
      phases: maybe(() => ({ [short()]: pick(NUMBERS) })),
      kernels: maybe(() => [{ name: text(), total: pick(NUMBERS) }]),
    };
  };
  const run = () => ({
    id: maybe(() => `${short()}${below(1e9)}`),
    project: maybe(text),
    commit: maybe(() => pick(['abcdef1', 'abcdef1234', '1234567', '12e45678', text()])),
    branch: maybe(text),
    device: maybe(text),
    time: maybe(() => pick([0, 1.7e9, 1.7e9 + 0.000001])),
    commit_time: maybe(() => 1.6e9 + below(1e6)),
    purpose: maybe(() => 'trial'),
    environment: maybe(() => ({ [short()]: [text(), pick(NUMBERS), null] })),
    results: some(4, result),
  });
  return { run, below };
}

const ROWS = 'SELECT * FROM runs; SELECT * FROM series; SELECT * FROM exclusions;';
const RESULTS = `SELECT id, run, series, position, status, quote(value), quote(low), quote(high),
  quote(bytes), reason, hex(sha3(samples)), detail FROM results`;

/** What an export in CSV keeps. */
const READINGS = `SELECT s.project, s.benchmark, s.variant, s.params, s.device, s.metric, s.method,
  s.unit, s.higher_is_better, commit_id, branch, r.time, r.position, r.is_tracked, r.status,
  quote(value), quote(bytes), hex(sha3(coalesce(samples, ''))) FROM results r
  JOIN series s ON s.id = series JOIN runs ON runs.id = run ORDER BY r.id`;

async function restored(t, box, name) {
  const [copy, file] = [new Sandbox(t), join(box.dir, name)];
  for (const outcome of [await box.run(['export', file]), await copy.run(['import', file])]) {
    assert.equal(outcome.code, 0, outcome.stderr);
  }
  return copy;
}

function assertSame(copy, box, statements) {
  const [got, wanted] = [copy, box].map((one) => query(one, statements).split('\n'));
  for (const [i, line] of wanted.entries()) assert.equal(got[i], line);
  assert.equal(got.length, wanted.length);
}

async function assertRoundTrips(t, box) {
  assertSame(await restored(t, box, 'all.jsonl'), box, `${ROWS}${RESULTS}`);
  assertSame(await restored(t, box, 'all.csv'), box, READINGS);
}

for (const seed of (process.env.SEEDS ?? '1 2 3').split(' ').map(Number)) {
  test(`runs of every shape come back as they were stored, from seed ${seed}`, async (t) => {
    const box = new Sandbox(t);
    const daemon = await box.serve();
    const { run, below } = generator(seed);
    const ids = [];
    for (let i = 0; i < 80; i++) {
      const { status, body } = await daemon.request('POST', 'runs', run());
      assert.ok(status === 201 || status === 400, JSON.stringify(body));
      if (status === 201) ids.push(body.id);
    }
    assert.ok(ids.length > 60, `only ${ids.length} were accepted`);
    await daemon.post('results/2/exclude', { reason: 'fan' });
    await daemon.post(`runs/${ids[5 + below(50)]}/remove`, { confirm: true });
    await daemon.stop();
    await assertRoundTrips(t, box);
  });
}

test('a run that is longer than any request comes back, and can be pushed', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  // A sample has 5 bytes here, and 16 in an export.
  const result = (count, variant) => {
    const samples = Array.from({ length: count }, (_, i) => `${1 + (i % 9)}e14`);
    return `{"benchmark":"long","variant":"${variant}","unit":"ns","samples":[${samples}]}`;
  };
  await daemon.post('runs', `{"results":[${[1e6, 9e5, 9e5, 9e5, 6e5].map(result)}]}`);
  await daemon.stop();
  await assertRoundTrips(t, box);

  const server = new Sandbox(t);
  const { url, token } = await server.serve();
  const pushed = await box.run(['push', '--server', url], { env: { WARPTREND_TOKEN: token } });
  assert.equal(pushed.code, 0, pushed.stderr);
  assertSame(server, box, READINGS);
});

test('filtered exports add up to the whole, and nothing comes twice', async (t) => {
  const [box, copy] = [new Sandbox(t), new Sandbox(t)];
  const daemon = await box.serve();
  const results = ['x', 'y', 'z'].map((benchmark) => ({ benchmark, unit: 'ns', value: 1 }));
  await daemon.post('runs', { id: 'keyed', commit: 'abcdef1', branch: 'main', results });
  await daemon.post('runs', { commit: 'abcdef2', branch: 'main', results });
  const added = [];
  for (const filter of [
    'benchmark=y',
    'benchmark=y',
    'benchmark=x',
    'branch=refs/heads/main',
    '',
  ]) {
    const file = copy.write('part.jsonl', await daemon.get(`export?${filter}`));
    added.push((await copy.json(['import', file])).files[0].runs);
  }
  assert.deepEqual(added, [2, 0, 2, 2, 0]);
  assertSame(copy, box, READINGS.replace('ORDER BY r.id', 'ORDER BY 2, r.time'));
});

test('an export of nothing but failures comes back', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  await daemon.post('runs', { results: [{ benchmark: 'a', unit: 'ns', status: 'crashed' }] });
  await assertRoundTrips(t, box);
});
