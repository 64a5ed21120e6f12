// The other GPU tests prove little unless the stand-ins are as awkward as the real libraries.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { GPU_UUIDS, gpuFixture, GpuSandbox } from '../support/gpu.js';
import { needsToolkit } from '../support/harness.js';

async function buildProgram(box) {
  await box.buildProgram(gpuFixture('awkward.cu'), 'a.out');
  return async (env) => {
    const { code, output } = await box.command('./a.out', [], { env });
    assert.equal(code, 0, output);
    return output.trim().split('\n');
  };
}

test('the stand-ins', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const run = await buildProgram(box);

  await t.test('finish work late, deliver records later, and keep a fault', async () => {
    assert.deepEqual((await run()).slice(3), [
      'launched: 0 0',
      'one stream waited for: 10 0, 0 records',
      'device waited for: 10 10, 0 records',
      'flushed: 20 records, unordered 1, on another thread 1',
      'fault: cudaSuccess, then cudaErrorIllegalAddress, and still cudaErrorIllegalAddress',
    ]);
  });

  await t.test('honour CUDA_VISIBLE_DEVICES', async () => {
    const visible = async (list) =>
      (await run({ CUDA_VISIBLE_DEVICES: list }))
        .filter((line) => line.startsWith('Simulated GPU'))
        .map((line) => line.slice(-2));

    assert.deepEqual(await visible(undefined), ['a0', 'b0']);
    assert.deepEqual(await visible('1,0'), ['b0', 'a0']);
    assert.deepEqual(await visible(GPU_UUIDS[1]), ['b0']);
    assert.deepEqual(await visible('0,7,1'), ['a0']);
    assert.deepEqual(await run({ CUDA_VISIBLE_DEVICES: '' }), ['cudaErrorNoDevice']);
  });

  await t.test('start an injected library, as only a driver does', async () => {
    box.write('injection.c', 'int InitializeInjection(void) { return 1; }');
    const built = await box.command('cc', ['-shared', 'injection.c', '-o', 'injection.so']);
    assert.equal(built.code, 0, built.output);

    await run({ CUDA_INJECTION64_PATH: join(box.dir, 'injection.so') });
    assert.equal(box.events('injected').length, 1);
  });
});
