// Where a GPU wins, from invented results whose answers can be worked out by hand.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { result } from '../support/api.js';
import { GpuSandbox } from '../support/gpu.js';
import { needsToolkit, Sandbox } from '../support/harness.js';

const SIZES = [100, 200, 400, 800, 1600];

/** The CPU takes 1,000 at each size, and the GPU these times. Null is a wrong result. */
function sweep(benchmark, times, params = {}) {
  return times.flatMap((value, i) => {
    const about = { benchmark, params: { n: SIZES[i], ...params } };
    const outcome = value === null ? { status: 'wrong' } : { value };
    return [
      result({ ...about, device: 'Xeon', value: 1000 }),
      result({ ...about, device: 'H100', ...outcome }),
    ];
  });
}

const SHAPES = {
  'only in the middle': {
    times: [1500, 500, 500, 2500, 3000],
    outcome: 'partly',
    size: null,
    ranges: [{ from: 150, to: 500 }],
    smallest_batch: null,
    sentence:
      'The GPU wins only from about n=150 to about n=500: it loses at 100, wins at 200 to 400 and loses at 800.',
  },
  'only at the start': {
    times: [500, 1500, 3000],
    outcome: 'partly',
    ranges: [{ from: null, to: 150 }],
    reason: null,
    sentence: 'The GPU wins only up to about n=150: it wins at 100 and loses at 200.',
  },
  twice: {
    times: [1500, 500, 1500, 500, 400],
    outcome: 'crosses',
    size: 600,
    ranges: [
      { from: 150, to: 300 },
      { from: 600, to: null },
    ],
    smallest_batch: null,
    wins: 'from about n=150 to about n=300, and from about n=600',
  },
  'already at the smallest size': {
    times: [500, 400, 300],
    outcome: 'always',
    size: 100,
    ranges: [{ from: null, to: null }],
    sentence:
      'The GPU wins at every measured size, from n=100. Measure smaller ones to find where it starts to.',
  },
  'at the only size': {
    times: [500],
    outcome: 'always',
    sentence: 'The GPU wins at n=100, the only measured size.',
  },
  'by no more than the noise': {
    times: [1500, 1200, 995],
    outcome: 'never',
    ranges: [],
    sentence: 'The GPU wins at no measured size. At n=400 the difference is within the noise.',
  },
  'after a size that is level': {
    times: [1500, 995, 500],
    outcome: 'crosses',
    size: 200,
    sentence: 'The GPU wins from about n=200: it is level at 200 and wins at 400.',
  },
  'on both sides of a size that is level': {
    times: [500, 1005, 500],
    outcome: 'always',
    ranges: [{ from: null, to: null }],
  },
  'after a size that is no round number': {
    times: [1500, 600],
    wins: 'from about n=156',
  },
  'by the same lead everywhere': {
    times: [300, 300, 300, 300, 300],
    outcome: 'always',
    smallest_batch: null,
  },
  'until it fails': {
    times: [1500, 500, null],
    outcome: 'crosses',
    failed: [400],
    sentence:
      'The GPU wins from about n=150: it loses at 100 and wins at 200. It has no good result at n=400.',
  },
  'nowhere, against a time that does not grow': {
    times: [2000, 3000, 5000],
    outcome: 'never',
    reason: 'bandwidth',
    sentence: 'The GPU wins at no measured size.',
  },
};

test('a GPU that wins', async (t) => {
  const daemon = await new Sandbox(t).serve();
  const results = Object.entries(SHAPES).flatMap(([name, { times }]) => sweep(name, times));
  await daemon.post('runs', { results });
  for (const [benchmark, { times, ...expected }] of Object.entries(SHAPES)) {
    await t.test(benchmark, async () => {
      const query = new URLSearchParams({ benchmark, axis: 'n' });
      const [item] = (await daemon.get(`study?${query}`)).crossover;
      const found = Object.fromEntries(Object.keys(expected).map((key) => [key, item[key]]));
      assert.deepEqual(found, expected);
      assert.deepEqual(
        item.sizes.map(({ speedup }) => speedup),
        times.filter(Boolean).map((time) => 1000 / time),
      );
    });
  }
});

test('a wide interval hides a small lead, but not a large one', async (t) => {
  const daemon = await new Sandbox(t).serve();
  const samples = [990, 995, 1000, 1000, 1000, 1005, 11_000];
  const results = sweep('sum', [3000, 100_000]).map(({ value, ...about }) =>
    about.device === 'Xeon' ? { ...about, samples } : { ...about, value },
  );
  await daemon.post('runs', { results });
  const [{ sizes }] = (await daemon.get('study?benchmark=sum')).crossover;
  assert.deepEqual(
    sizes.map(({ winner }) => winner),
    [null, 'cpu'],
  );
});

test('two axes make a map, and either can be the size', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  const results = [
    ...sweep('join', [4000, 2000, null], { percent: 100 }),
    ...sweep('join', [2000, 1000, 800], { percent: 20 }),
    ...sweep('join', [1500, 500, 250], { percent: 0 }),
  ];
  await daemon.post('runs', { results });
  const mapOf = async (...options) => {
    const { stdout } = await box.run(['study', 'join', ...options]);
    const [, map] = stdout.split('\n\n');
    return map.split('\n').map((line) => line.trim().replace(/ {2,}/g, '|'));
  };
  assert.deepEqual(await mapOf(), [
    'Speedup of H100 over the CPU by n, data resident',
    'params|100|200|400|the GPU wins',
    'percent=0|0.67x|2.00x|4.00x|from about n=150',
    'percent=20|0.50x|(1.000x)|1.25x|from about n=200',
    'percent=100|0.25x|0.50x|failed|at no measured size',
    'A speedup in brackets is within the noise.',
  ]);
  assert.deepEqual((await mapOf('--axis', 'percent')).slice(1, -1), [
    'params|0|20|100|the GPU wins',
    'n=100|0.67x|0.50x|0.25x|at no measured size',
    'n=200|2.00x|(1.000x)|0.50x|up to about percent=20',
    'n=400|4.00x|1.25x|failed|at every measured size',
  ]);
});

const FIRST_THREE = `#include "warptrend.h"
struct some { const int *x; int *y; unsigned *count; };
WT_BENCHMARK(some) { WT_INPUT(x, 3); WT_OUTPUT(y, 1000); WT_OUTPUT(count, 1); WT_LENGTH(y, count); }
WT_REFERENCE(some) { memcpy(p->y, p->x, 3 * sizeof(int)); *p->count = 3; }
static __global__ void take(some p, unsigned count) {
  p.y[threadIdx.x] = p.x[threadIdx.x];
  *p.count = count;
}
WT_GPU_VARIANT(some, right) { take<<<1, 3, 0, run->stream>>>(*p, 3); }
WT_GPU_VARIANT(some, boastful) { take<<<1, 3, 0, run->stream>>>(*p, 4000000000U); }
`;

test('a readback takes the length, and then what counts', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const source = box.write('some.cu', FIRST_THREE);
  const readbacksOf = async (variant, status) => {
    box.resetMachine();
    box.set('log-readbacks', 1);
    const measured = await box.measure(source, ['--check-only', '--variant', variant]);
    assert.equal(measured.result(variant).status, status);
    return box.events('readback').map(({ bytes }) => Number(bytes));
  };
  // The rest follows for the checks, after the clock has stopped.
  assert.deepEqual((await readbacksOf('right', 'ok')).slice(0, 3), [4, 12, 3988]);
  assert.deepEqual((await readbacksOf('boastful', 'wrong')).slice(0, 2), [4, 4000]);
});
