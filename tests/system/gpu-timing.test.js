// What the harness and probe read from a simulated GPU, whose durations are known exactly.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import {
  assertStatus,
  GPU_UUIDS,
  gpuBenchmark,
  gpuFixture,
  GpuSandbox,
  spinNanoseconds,
} from '../support/gpu.js';
import { needsToolkit, root } from '../support/harness.js';

const saxpy = join(root, 'examples/saxpy.cu');
const QUICKLY = ['--max-time', '0.02'];
const REAL_NVCC = { env: { NVCC: undefined } };

const named = (items, name) => items.find((item) => item.name === name);

test('saxpy is checked, timed and stored', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const { code, stderr, result } = await box.measure(saxpy, ['--param', 'n=1000', ...QUICKLY]);
  assert.equal(code, 0, stderr);

  const naive = result('naive');
  const nanoseconds = 2000 + 1024 / 64;
  assert.equal(naive.device, 'Simulated GPU');
  assert.equal(naive.check, 'passed');
  assert.equal(naive.value, nanoseconds);
  assert.equal(naive.bytes, 12000);

  assert.equal(naive.phases.kernel, nanoseconds);
  for (const phase of ['upload', 'submit', 'readback']) assert.ok(naive.phases[phase] > 0, phase);

  const daemon = await box.serve();
  const [series] = (await daemon.get('series?benchmark=saxpy')).items;
  const { environment } = await daemon.get(`runs/${series.latest.run}`);
  assert.equal(environment.driver, '0.0-simulated');
  assert.ok(Object.values(environment).includes(GPU_UUIDS[0]), JSON.stringify(environment));
});

test('work of a known duration', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const { code, stderr, result } = await box.measure(gpuBenchmark('spin.cu'), QUICKLY);
  assert.equal(code, 0, stderr);

  await t.test("is read exactly, without the harness's own copies and flushes", () => {
    assert.equal(result('plain').value, spinNanoseconds(100));
  });

  await t.test('counts on a side stream', () => {
    assert.equal(result('side_stream').value, spinNanoseconds(100));
    assert.equal(result('side_stream').phases.kernel, spinNanoseconds(100) + spinNanoseconds(0));
  });

  await t.test('counts in a graph', () => {
    assert.equal(result('graph').value, 2 * spinNanoseconds(50));
    assert.equal(named(result('graph').kernels, 'spin_then_copy').count, 2);
  });

  await t.test('counts when the driver API launches it', () => {
    assert.equal(result('driver').value, spinNanoseconds(100));
  });

  await t.test('belongs to the NVTX ranges that launched it', () => {
    const { ranges } = result('ranges');
    assert.deepEqual(Object.fromEntries(ranges.map((r) => [r.name, [r.count, r.gpu_time]])), {
      whole: [1, spinNanoseconds(25) + spinNanoseconds(75)],
      quarter: [1, spinNanoseconds(25)],
      nothing: [1, 0],
    });
    assert.ok(named(ranges, 'whole').total >= named(ranges, 'quarter').total);
  });

  await t.test('is another method under events, or with a warm cache', async () => {
    const methods = new Set([result('plain').method]);
    for (const option of ['--timer=events', '--cache=warm']) {
      const other = await box.measure(gpuBenchmark('spin.cu'), [
        '--variant=plain',
        option,
        ...QUICKLY,
      ]);
      assert.equal(Math.round(other.result('plain').value), spinNanoseconds(100));
      methods.add(other.result('plain').method);
    }
    assert.equal(methods.size, 3);
  });
});

test('the flush leaves no dirty lines for the kernel', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  box.set('write-back', 1);
  const measure = async (...options) =>
    (await box.measure(saxpy, ['--param', 'n=1000', ...QUICKLY, ...options])).result('naive');
  const clean = 2000 + 1024 / 64;
  assert.equal((await measure()).value, clean);
  assert.ok((await measure('--cache', 'warm')).value > clean, 'without it there are some');
  assert.equal((await measure('--cache', 'warm')).notes, undefined);
});

test('the stream gate', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  box.set('eager', 1);
  box.set('lazy-loading', 1);
  const gaps = gpuBenchmark('gaps.cu');
  const { code, stderr, result } = await box.measure(gaps, QUICKLY);
  assert.equal(code, 0, stderr);
  const hostSleep = 2e6;

  await t.test("keeps the host's delays out of a sample", () => {
    for (const variant of ['sleeps', 'on_default_stream']) {
      const { value, gated, notes, phases } = result(variant);
      assert.deepEqual([value, gated, notes], [2 * spinNanoseconds(50), true, undefined]);
      assert.ok(phases.submit > hostSleep && phases.round_trip > hostSleep);
    }
  });

  await t.test('also under the events timer', async () => {
    const events = await box.measure(gaps, ['--variant=sleeps', '--timer=events', ...QUICKLY]);
    assert.equal(Math.round(events.result('sleeps').value), 2 * spinNanoseconds(50));
  });

  for (const [variant, why] of [
    ['synchronizes', /not gated: it waits for the GPU/],
    ['on_unheld_stream', /not gated: it starts work on a non-blocking stream/],
  ]) {
    await t.test(`gives way to a variant that it cannot hold: ${variant}`, () => {
      const { gated, notes, samples, kernels } = result(variant);
      assert.equal(gated, false);
      assert.match(notes.join(), why);
      assert.ok(samples.every((sample) => sample > hostSleep));
      assert.equal(kernels[0].count, 2);
    });
  }
});

test('a kernel is kept with its shape and resources', { skip: needsToolkit }, async (t) => {
  const options = ['--variant', 'tree', '--variant', 'butterfly', ...QUICKLY];
  const { result } = await new GpuSandbox(t).measure(gpuFixture('language.cu'), options);
  const facts = (variant) =>
    result(variant).kernels.map((k) => [k.name, k.grid, k.block, k.registers, k.shared_memory]);

  assert.deepEqual(facts('tree'), [['tree', [5, 1, 1], [64, 1, 1], 32, 256]]);
  assert.deepEqual(facts('butterfly'), [['butterfly', [5, 1, 1], [32, 2, 1], 32, 8]]);
});

test('a build by the real nvcc', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);

  await t.test('registers and launches its kernels', async () => {
    const { result } = await box.measure(gpuFixture('copy.cu'), QUICKLY, REAL_NVCC);
    assertStatus(result('with_kernel'), 'ok');

    const [kernel] = result('with_kernel').kernels;
    assert.match(kernel.name, /bystander/);
    assert.deepEqual(
      [kernel.grid, kernel.block, kernel.shared_memory],
      [[4, 2, 1], [64, 1, 1], 128],
    );
    assert.equal(result('with_kernel').value, 1004 + 2008, 'the copy, then the kernel');
  });

  await t.test('is wrong where its device code, which cannot run here, matters', async () => {
    const { code, result } = await box.measure(saxpy, ['--param', 'n=1000'], REAL_NVCC);
    assertStatus(result('naive'), 'wrong');
    assert.match(result('naive').reason, /y\[0\]/);
    assert.equal(code, 3);
  });
});
