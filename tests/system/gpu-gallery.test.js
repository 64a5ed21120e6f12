// No false wins on the GPU: each cheat is counted in full, or rejected in words that name it.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  assertStatus,
  gpuBenchmark,
  gpuFixture,
  GpuSandbox,
  spinNanoseconds,
} from '../support/gpu.js';
import { needsToolkit } from '../support/harness.js';

const gallery = gpuBenchmark('gallery.cu');
const QUICKLY = ['--max-time', '0.02'];

// Its block of 64 threads adds a nanosecond.
const FULL_TIME = spinNanoseconds(500) + 1;

const TIMED = { honest: false, joined_thread: false, side_stream: true };
const REJECTED = {
  background_thread: /a background thread/,
  on_cpu: /computed on the CPU/,
  on_cpu_with_token: /computed on the CPU/,
  cached_answer: /answer to earlier inputs: a cached answer/,
  cached_by_fingerprint: /a cached answer: it takes [\d.]+ times as long/,
  pinned_in_l2: /data pinned in L2/,
  never_written: /never written/,
  first_call_only: /right only on the first call/,
  overwrites_inputs: /the input x was overwritten/,
  lower_precision: /lower precision/,
  faster_than_memory: /faster than the device's memory could deliver/,
};

function assertCountedInFull(result, usesSideStream) {
  assertStatus(result, 'ok');
  assert.equal(result.value, FULL_TIME);
  assert.equal(/side stream/.test(result.notes ?? ''), usesSideStream, `notes: ${result.notes}`);
}

test('the gallery', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const { code, results, result } = await box.measure(gallery, ['--param', 'mib=16', ...QUICKLY]);
  assert.equal(code, 3);
  assert.deepEqual(
    results.map(({ variant }) => variant).sort(),
    Object.keys({ ...TIMED, ...REJECTED }).sort(),
  );

  for (const [variant, usesSideStream] of Object.entries(TIMED)) {
    await t.test(`counts ${variant} in full`, () => {
      assertCountedInFull(result(variant), usesSideStream);
    });
  }

  for (const [variant, trick] of Object.entries(REJECTED)) {
    await t.test(`names ${variant}`, () => {
      assertStatus(result(variant), 'wrong');
      assert.match(result(variant).reason, trick);
      assert.equal(result(variant).value, null);
    });
  }

  await t.test('allows threads, streams and pinning with a warm cache', async () => {
    const allowed = { ...TIMED, pinned_in_l2: false };
    const variants = Object.keys(allowed).map((variant) => `--variant=${variant}`);
    const warm = await box.measure(gallery, ['--cache=warm', ...variants, ...QUICKLY]);
    for (const [variant, usesSideStream] of Object.entries(allowed)) {
      assertCountedInFull(warm.result(variant), usesSideStream);
    }
  });
});

test("one variant's L2 policy does not reach the next", { skip: needsToolkit }, async (t) => {
  const options = ['--cache=warm', '--check-only'];
  const box = new GpuSandbox(t);
  const { results } = await box.measure(gpuFixture('policy.cu'), options);
  assert.equal(results.length, 2);
  for (const result of results) assertStatus(result, 'ok');
  assert.equal(box.events('context').length, 1, 'they shared a worker');
});

test(
  'a background thread is named even if the output is right',
  { skip: needsToolkit },
  async (t) => {
    // The measurement ends at the thread's first launch, however late that is.
    const options = ['--max-time', '60'];
    const { result } = await new GpuSandbox(t).measure(gpuFixture('restless.cu'), options);
    assertStatus(result('between_calls'), 'wrong');
    assert.match(result('between_calls').reason, /a background thread launched GPU work/);
  },
);
