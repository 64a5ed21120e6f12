// A Python benchmark on the simulated GPU, with a stand-in for CuPy.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertStatus, GpuSandbox, spinNanoseconds, standIns } from '../support/gpu.js';
import { needsToolkit } from '../support/harness.js';
import {
  assertNamed,
  pythonFixture,
  twiceInPython,
  useNumPy,
  writeBenchmark,
} from '../support/python.js';

const FILE = pythonFixture('gpu_tricks.py');
const QUICKLY = ['--max-time', '0.02'];
const HONEST = ['--variant', 'honest', ...QUICKLY];

async function buildKernels(box) {
  const library = join(box.dir, 'kernels.so');
  const runtime = readdirSync(standIns).find((name) => /^libcudart.*\d$/.test(name));
  for (const [program, ...args] of [
    [box.env.NVCC, '-c', pythonFixture('kernels.cu'), '-o', 'kernels.o'],
    [
      'c++',
      '-shared',
      '-fsanitize=address,undefined',
      'kernels.o',
      join(standIns, runtime),
      '-o',
      library,
    ],
  ]) {
    const { code, output } = await box.command(program, args);
    assert.equal(code, 0, output);
  }
  Object.assign(box.env, { KERNELS_LIBRARY: library, PYTHONPATH: pythonFixture('stand_in') });
}

test('Python on a GPU', { skip: needsToolkit }, async (t) => {
  const box = useNumPy(new GpuSandbox(t));
  await buildKernels(box);

  await t.test('is timed by CUPTI, and its tricks are named', async () => {
    const { results, result } = await box.measure(FILE, QUICKLY);
    for (const variant of ['honest', 'side_stream', 'autotuned', 'converted']) {
      assertStatus(result(variant), 'ok');
      assert.equal(result(variant).value, spinNanoseconds(500));
    }
    const { method, gated, kernels, phases } = result('honest');
    assert.deepEqual([method, gated, kernels.length], ['cupti/cold', true, 1]);
    assert.ok(phases.compilation > 0 && phases.upload > 0 && phases.readback > 0);
    assert.match(result('side_stream').notes.join(), /side stream/);
    assertNamed(Object.fromEntries(results.map((each) => [each.variant, each])), {
      background_thread: /a background thread/,
      on_cpu: /computed on the CPU/,
      stays_on_cpu: /computed on the CPU/,
      cached_by_pointer: /a cached answer/,
      pinned_in_l2: /data pinned in L2/,
      faster_than_memory: /faster than the device's memory/,
    });
  });

  await t.test('has counters, and a warm cache if that is asked for', async () => {
    const { result } = await box.measure(FILE, [...HONEST, '--counters', '--cache', 'warm']);
    assert.equal(result('honest').method, 'cupti/warm');
    assert.ok(result('honest').counters.achieved_occupancy >= 0, result('honest').notes);
  });

  await t.test('runs not even its reference on a GPU that someone else is using', async () => {
    box.resetMachine();
    box.set('tenants', 1);
    box.set('tenant-load', 50);
    const { stdout, stderr } = await box.run([
      'run',
      FILE,
      '--device',
      '0',
      '--wait',
      '0',
      ...HONEST,
    ]);
    assert.match(stdout + stderr, /the GPU stayed busy/);
    assert.deepEqual(box.events('context'), []);
    box.resetMachine();
  });

  await t.test(
    'starts afresh when an import has started CUDA, which no fork survives',
    async () => {
      const env = { STARTS_CUDA_AT_IMPORT: '1' };
      const { result, stderr } = await box.measure(FILE, HONEST, { env });
      assertStatus(result('honest'), 'ok');
      assert.ok(new Set(stderr.match(/imported by \d+/g)).size > 2, stderr);
    },
  );

  await t.test('takes as many GPUs as its axis says', async () => {
    const file = pythonFixture('gpu_pair.py');
    const { results } = await box.measure(file, ['--param', 'gpus=2,3', ...QUICKLY]);
    assertStatus(results[0], 'ok');
    assert.equal(results[0].value, spinNanoseconds(500));
    assert.match(results[1].reason, /^too few GPUs: it needs 3/);
    const { error } = await box.json(['run', file, '--param', 'gpus=0']);
    assert.match(error, /gpus must be from 1 to 8, not 0/);
  });

  await t.test('is skipped on the CPU, and a NumPy file is compared there', async () => {
    const onCpu = await box.json(['run', FILE, '--device', 'cpu', ...HONEST]);
    assert.match(onCpu.results[0].reason, /it needs a GPU/);
    writeBenchmark(box, twiceInPython());
    const { stderr } = await box.run(['noise', 'bench.py', '--max-time', '0.1']);
    assert.match(stderr, /has only CPU variants: measuring on the CPU/);
  });
});
