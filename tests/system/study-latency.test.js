// Latency against throughput, from invented results whose answers can be worked out by hand.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { result } from '../support/api.js';
import { Sandbox } from '../support/harness.js';

const BATCHES = [1, 10, 100];

async function studyOf(t, results) {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  await daemon.post('runs', { device: 'Xeon', results });
  return { box, latency: (await daemon.get('study?benchmark=sum')).latency };
}

/** A result at each batch. `fields` gets the batch. */
function sweep(variant, params, fields) {
  return BATCHES.map((batch) =>
    result({ variant, params: { ...params, batch }, ...fields(batch) }),
  );
}

const namesOf = (points) => points.map(({ variant, batch }) => `${variant} ${batch}`);

test('each recall has its own points, and its own best', async (t) => {
  const { box, latency } = await studyOf(t, [
    ...sweep('lean', { recall: 0.9 }, (batch) => ({ value: 100 + 900 * batch })),
    ...sweep('wide', { recall: 0.9 }, (batch) => ({ value: 4000 + 10 * batch })),
    ...sweep('lean', { recall: 0.99 }, (batch) => ({ value: 9000 * batch })),
    ...sweep('wide', { recall: 0.99 }, () => ({ value: 8000 })),
  ]);
  const [low, high] = latency;
  assert.deepEqual(
    [latency.length, low.params, high.params],
    [2, { recall: 0.9 }, { recall: 0.99 }],
  );
  const fastest = low.points.filter((point) => point.fastest);
  assert.deepEqual(
    fastest.map(({ variant, latency, throughput }) => [variant, latency, Math.round(throughput)]),
    [
      ['lean', 1000, 1e6],
      ['wide', 4100, 2_439_024],
      ['wide', 5000, 2e7],
    ],
  );
  const unbeaten = ({ points }) => namesOf(points.filter((point) => point.unbeaten));
  assert.deepEqual(unbeaten(low), ['lean 1', 'wide 10', 'wide 100']);
  assert.deepEqual(unbeaten(high), ['wide 100']);
  assert.equal(
    low.sentence,
    'Lowest latency: lean on Xeon at batch=1, with 1.000 µs and 1000000 queries a second. ' +
      'Highest throughput: wide on Xeon at batch=100, with 5.000 µs and 20000000 queries a second.',
  );
  assert.match(high.sentence, /^Lowest latency and highest throughput: wide on Xeon at batch=100,/);

  const { stdout } = await box.run(['study', 'sum']);
  assert.match(stdout, /Latency against throughput, recall=0.9\n.*\n +1 +Xeon +lean .* unbeaten\n/);
});

test('a call of many batches is divided among them, and a last part counts as one', async (t) => {
  const results = sweep('a', { queries_per_call: 250 }, () => ({ value: 75_000 }));
  const [{ points }] = (await studyOf(t, results)).latency;
  assert.deepEqual(
    points.map(({ latency, throughput }) => [latency, Math.round(throughput)]),
    [300, 3000, 25_000].map((latency) => [latency, 3_333_333]),
  );
});

test("a GPU's latency is its round trip, and each device has a fastest", async (t) => {
  const phases = { kernel: 10, submit: 40, round_trip: 500, upload: 9000 };
  const { latency } = await studyOf(t, [
    ...sweep('loop', {}, (batch) => ({ value: 100 * batch })),
    ...sweep('block', {}, () => ({ device: 'H100', value: 10, phases })),
  ]);
  const [{ points }] = latency;
  assert.ok(points.every((point) => point.fastest));
  assert.deepEqual(
    points.slice(0, 4).map(({ device, latency }) => `${device} ${latency}`),
    ['Xeon 100', 'H100 500', 'H100 500', 'Xeon 1000'],
  );
});

test('a crossover compares the times of one batch', async (t) => {
  const params = { queries_per_call: 1000 };
  const onGpu = (batch) => {
    const time = (4000 * 1000) / batch;
    return { device: 'H100', value: time, phases: { upload: 2000, round_trip: time } };
  };
  const { box } = await studyOf(t, [
    ...sweep('loop', params, () => ({ value: 100 * 1000 })),
    ...sweep('block', params, onGpu),
  ]);
  const { crossover } = await box.json(['study', 'sum']);
  assert.deepEqual(
    crossover.map(({ regime, size }) => `${regime} ${Math.round(size)}`),
    ['sent 60', 'resident 40'],
  );
});

test('a lead within the noise beats nothing', async (t) => {
  const results = [1000, 1010, 1100].flatMap((value) => sweep(`v${value}`, {}, () => ({ value })));
  const [{ points, sentence }] = (await studyOf(t, results)).latency;
  assert.match(sentence, /: v1000 on Xeon .*; v1010 on Xeon is within the noise\.$/);
  assert.deepEqual(namesOf(points.filter((point) => point.unbeaten)), ['v1000 100', 'v1010 100']);
});

test('a variant that misses the recall is named, and is no point', async (t) => {
  const { box, latency } = await studyOf(t, [
    ...sweep('careful', { recall: 0.9 }, () => ({ value: 900 })),
    ...sweep('hasty', { recall: 0.9 }, () => ({ status: 'wrong' })),
    ...sweep('hasty', { recall: 0.99 }, () => ({ status: 'wrong' })),
  ]);
  const [some, none] = latency;
  assert.deepEqual(namesOf(some.points), ['careful 1', 'careful 10', 'careful 100']);
  assert.deepEqual(namesOf(some.missing), ['hasty 1', 'hasty 10', 'hasty 100']);
  assert.deepEqual([none.points, none.sentence], [[], 'No variant has a right result.']);
  assert.match((await box.run(['study', 'sum'])).stdout, /100 +Xeon +hasty +- +- +wrong\n/);
});

test('recalls stay apart beside an exact variant that names none', async (t) => {
  const { box, latency } = await studyOf(t, [
    ...sweep('exact', {}, () => ({ value: 900 })),
    ...sweep('rough', { recall: 0.5 }, () => ({ value: 5 })),
    ...sweep('rough', { recall: 0.9 }, () => ({ value: 90 })),
  ]);
  assert.deepEqual(
    latency.map(({ params, points }) => [params, points.length]),
    [{}, { recall: 0.5 }, { recall: 0.9 }].map((params) => [params, BATCHES.length]),
  );
  const { cells } = (await box.json(['study', 'sum'])).portability;
  assert.ok(cells.length === 9 && cells.every((cell) => !cell.runner_up));
});

test('it takes two batches that are positive numbers', async (t) => {
  const results = [8, 0, -1, 'all'].map((batch) => result({ params: { batch } }));
  assert.deepEqual((await studyOf(t, results)).latency, []);
});
