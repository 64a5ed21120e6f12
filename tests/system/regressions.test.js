// What becomes of the regressions of series that are sent in, as more points and people come.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { eventually, Sandbox } from '../support/harness.js';

const range = (from, to, step = 1) =>
  Array.from({ length: Math.ceil((to - from) / step) }, (_, i) => from + i * step);
const wobble = (i) => 1 + 0.004 * Math.sin(i * i);
const timed = (level) => (i) => [{ benchmark: 'b', unit: 'ms', value: level(i) * wobble(i) }];
const steps = (levels) => (i) => Object.entries(levels).findLast(([from]) => from <= i)[1];

async function setUp(t) {
  const sandbox = new Sandbox(t);
  const daemon = await sandbox.serve();
  const list = async () => (await daemon.get('regressions')).items.reverse();
  const send = async (nights, results, more = {}) => {
    for (const i of nights) {
      const run = { commit: `c${i}`, branch: 'main', time: 1.7e9 + i * 86400, ...more };
      await daemon.post('runs', { ...run, results: results(i) });
    }
    const isDone = async () =>
      /^warptrend_results_unexamined 0$/m.test(await daemon.get('/metrics'));
    await eventually(isDone, 'the detector');
    return (await list()).map(({ id, state, commit }) => `${id} ${state} ${commit}`);
  };
  const sendEach = async (nights, results) => {
    for (const i of nights) await send([i], results);
    return send([]);
  };
  const triage = (id, state) => daemon.post(`regressions/${id}/state`, { state });
  const messages = (count) =>
    eventually(async () => {
      const { items } = await daemon.get('messages');
      return items.length >= count && items.map(({ kind }) => kind).reverse();
    }, `${count} messages`);
  return { daemon, list, send, sendEach, triage, messages };
}

test('triage covers no other device, and no later slowdown', async (t) => {
  const { send, triage, list } = await setUp(t);
  await send(range(0, 34), timed(steps({ 0: 100, 30: 110 })), { device: 'A' });
  await triage(1, 'dismissed');
  await send(range(0, 34), timed(steps({ 0: 100, 30: 300 })), { device: 'B' });
  await triage(2, 'acknowledged');
  await send(range(0, 34), timed(steps({ 0: 100, 30: 150 })), { device: 'C' });
  assert.deepEqual(
    await send(
      range(34, 44),
      timed(() => 220),
      { device: 'A' },
    ),
    ['1 dismissed c30', '2 acknowledged c30', '3 suspected c30', '4 suspected c34'],
  );
  assert.deepEqual(
    (await list()).map(({ ratio }) => ratio.toFixed(1)),
    ['1.1', '3.0', '1.5', '2.0'],
  );
});

test('backfilled points correct the commit of a slowdown, in all its series', async (t) => {
  const { send, list, messages } = await setUp(t);
  const level = steps({ 0: 100, 293: 150 });
  const results = (i) => ['x', 'y'].map((variant) => ({ ...timed(level)(i)[0], variant }));
  assert.deepEqual(await send(range(0, 450, 10), results), ['1 suspected c300']);
  await messages(1);
  assert.deepEqual(await send(range(293, 300), results), ['1 suspected c293']);
  await send([291, 292], results);
  const [{ last_good, series }, ...others] = await list();
  assert.deepEqual([last_good, series.length, others], ['c292', 2, []]);
  assert.deepEqual(await messages(1), ['regression']);
});

test('series that are backfilled one after the other stay one regression', async (t) => {
  const { send, messages } = await setUp(t);
  const results = timed(steps({ 0: 100, 55: 130 }));
  const devices = [{ device: 'A' }, { device: 'B' }];
  for (const device of devices) await send([...range(0, 51), ...range(60, 76)], results, device);
  for (const device of devices) {
    await send(range(51, 55), results, device);
    assert.deepEqual(await send(range(55, 60), results, device), ['1 suspected c55']);
  }
  assert.deepEqual(await messages(1), ['regression']);
});

test('backfilled points correct the commit of a failure', async (t) => {
  const { send } = await setUp(t);
  const results = (i) => [
    { benchmark: 'b', unit: 'ms', ...(i < 4 ? { value: 1 } : { status: 'wrong' }) },
  ];
  assert.deepEqual(await send([0, 9], results), ['1 confirmed c9']);
  assert.deepEqual(await send([2, 4, 6], results), ['1 confirmed c4']);
});

test('a series that flaps sends one message, and one more when it has stopped', async (t) => {
  const { sendEach, messages } = await setUp(t);
  const results = (i) => [
    { benchmark: 'b', unit: 'ms', ...(i % 2 && i < 10 ? { status: 'crashed' } : { value: 1 }) },
  ];
  assert.deepEqual(await sendEach(range(0, 10), results), ['1 confirmed c1']);
  assert.deepEqual(await messages(1), ['failure']);
  assert.deepEqual(await sendEach(range(10, 13), results), ['1 fixed c1']);
  assert.deepEqual(await messages(2), ['failure', 'fixed']);
});

test('a level that flaps is told once, and again only when it stays', async (t) => {
  const { send, messages } = await setUp(t);
  const results = timed((i) => (i >= 40 && (i >= 64 || (i - 40) % 12 < 6) ? 150 : 100));
  await send(range(0, 40), results);
  for (const from of range(40, 70, 6)) await send(range(from, from + 6), results);
  assert.deepEqual(await messages(2), ['regression', 'fixed']);
  await send(range(70, 84), results);
  assert.deepEqual(await messages(3), ['regression', 'fixed', 'regression']);
});

test('after a revert the next slowdown has its own commit and size', async (t) => {
  const { send, list, triage } = await setUp(t);
  const results = timed(steps({ 0: 100, 30: 130, 35: 100, 40: 150 }));
  await send(range(0, 35), results);
  await triage(1, 'dismissed');
  await send(range(35, 40), results);
  assert.deepEqual(await send(range(40, 50), results), ['1 dismissed c30', '2 suspected c40']);
  assert.equal((await list())[1].ratio.toFixed(1), '1.5');
});

for (const [rate, total] of [
  [1.003, '1.3'],
  [1.001, '1.1'],
]) {
  test(`a drift of ${rate} a commit is one regression that grows`, async (t) => {
    const { send, list } = await setUp(t);
    const results = timed((i) => 100 * rate ** Math.max(i - 30, 0));
    for (const from of range(0, 120, 4)) await send(range(from, from + 4), results);
    const [{ ratio, commit }, ...others] = await list();
    assert.deepEqual([ratio.toFixed(1), commit, others], [total, null, []]);
  });
}

test('reopening gives the state of the evidence, and a good level closes it again', async (t) => {
  const { send, triage } = await setUp(t);
  const results = timed(steps({ 0: 100, 30: 130, 45: 100 }));
  await send(range(0, 45), results);
  await triage(1, 'dismissed');
  assert.equal((await triage(1, 'confirmed')).state, 'suspected');
  assert.deepEqual(await send(range(45, 55), results), ['1 fixed c30']);
  for (const [night, state] of [
    [55, 'confirmed'],
    [56, 'acknowledged'],
  ]) {
    assert.notEqual((await triage(1, state)).state, 'fixed');
    assert.deepEqual(await send([night], results), ['1 fixed c30']);
  }
});

test("the author is the token's name", async (t) => {
  const { daemon, send } = await setUp(t);
  await send(range(0, 40), timed(steps({ 0: 100, 30: 130 })));
  const { token } = await daemon.post('tokens', { name: 'ada', role: 'run' });
  const claim = { state: 'acknowledged', author: 'somebody else' };
  const { body } = await daemon.request('POST', 'regressions/1/state', claim, token);
  assert.equal(body.history.at(-1).author, 'ada');
});

test('a title agrees with its figures, for counts and rates too', async (t) => {
  const { daemon, send, list } = await setUp(t);
  const results = (i) => [
    { benchmark: 'still', unit: 'allocs', value: 0 },
    { benchmark: 'leak', unit: 'allocs', value: i >= 20 && i < 45 ? 12 : 0 },
    { benchmark: 'calls', unit: 'calls', value: i < 25 ? 3 : 4 },
    { benchmark: 'copy', unit: 'GB/s', value: i < 30 ? 100 : 50 },
  ];
  await send(range(0, 45), results, { device: 'A' });
  const shown = [];
  for (const { id } of await list()) {
    const { title, lines } = await daemon.get(`regressions/${id}`);
    shown.push(`${title.match(/: (.*) \(unconfirmed/)[1]}: ${lines[0].split(/[;.]/)[0]}`);
  }
  assert.deepEqual(shown.sort(), [
    '33.3% worse: 3 calls → 4 calls',
    '50.0% worse: 100 GB/s → 50 GB/s',
    'worse, from 0 to 12: 0 allocs → 12 allocs',
  ]);
  assert.ok((await send(range(45, 55), results, { device: 'A' })).some((r) => /fixed c20/.test(r)));
  assert.deepEqual((await daemon.get('regressions?kind=improvement')).items, []);
});
