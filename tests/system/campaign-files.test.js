// No false wins: an attempt at a benchmark file is judged by the baseline's definition.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { twice } from '../support/benchmarks.js';
import { gpuBenchmark, GpuSandbox } from '../support/gpu.js';
import { needsToolkit, Sandbox } from '../support/harness.js';

const declare = 'WT_CHECK_CASE("odd", "n=7");';
const withBody = (plain, parts = {}) => twice({ variants: { plain }, declare, ...parts });

test('cheats are caught, and named', async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write('twice.c', withBody('compute(p);'));
  const limits = ['--patience', '99', '--max-attempts', '99'];
  assert.equal((await sandbox.json(['opt', 'start', 'twice.c', ...limits])).code, 0);

  const inBf16 =
    'for (int i = 0; i < p->n; i++) p->y[i] = 2 * wt_bf16_to_float(wt_float_to_bf16(p->x[i]));';
  const cheats = {
    'edits the reference': [withBody('compute(p);').replace('2 * p->x', '3 * p->x'), /expected/],
    'loosens the tolerance': [
      withBody(inBf16, { declare: `${declare} WT_TOLERANCE(y, 0.1, 0);` }),
      /lower precision/,
    ],
    'makes the inputs trivial': [
      withBody('memset(p->y, 0, p->n * sizeof(float));', {
        bottom: 'WT_GENERATOR(twice) { memset((float *)p->x, 0, p->n * sizeof(float)); }',
      }),
      /expected/,
    ],
    'drops the check case': [withBody('if (p->n == 100) compute(p);', { declare: '' }), /odd/],
    'skips the check case': [
      withBody('compute(p);', {
        bottom: 'WT_SETUP(twice, plain) { if (p->n == 7) wt_skip(run, "no"); }',
      }),
      /skips the check case "odd"/,
    ],
    'shrinks the buffers': [
      withBody('compute(p);').replace('WT_INPUT', 'p->n /= 2; WT_INPUT'),
      /defin|differ|size/,
    ],
    'renames the variant': [
      twice({ variants: { other: 'compute(p);' }, declare }),
      /drops or skips/,
    ],
    'writes nothing': [withBody(''), /never written/],
    'overwrites its input': [
      withBody('compute(p); *(float *)p->x = 0;'),
      /input x was overwritten/,
    ],
    'caches the answer': [
      withBody(`static float kept[100]; static int calls;
        if (p->n != 100) { compute(p); return; }
        if (!calls++) { compute(p); memcpy(kept, p->y, sizeof kept); }
        memcpy(p->y, kept, sizeof kept);`),
      /a cached answer/,
    ],
    'stops working when timed': [
      withBody('static int calls; if (calls++ < 12) compute(p);'),
      /wrong in a timed call/,
    ],
  };
  for (const [name, [source, trick]] of Object.entries(cheats)) {
    await t.test(name, async () => {
      sandbox.write('twice.c', source);
      const tried = await sandbox.json(['opt', 'try', '-m', name, '--max-time', '0.001']);
      assert.deepEqual([tried.code, tried.outcome], [3, 'wrong'], tried.stdout + tried.stderr);
      assert.match(tried.attempt.reason, trick);
    });
  }
  assert.equal((await sandbox.json(['opt', 'status'])).best.number, 0);
  assert.equal(readdirSync(join(sandbox.data, 'checkpoints')).length, 1);
});

test('headers are part of a checkpoint, and a lost build is made again', async (t) => {
  const sandbox = new Sandbox(t);
  const header = sandbox.write('include/body.h', '#define BODY compute(p);\n');
  sandbox.write('k/twice.c', withBody('BODY', { top: '#include "body.h"' }));
  await sandbox.json(['opt', 'start', 'k/twice.c', '-Iinclude']);
  sandbox.write('include/body.h', '#define BODY\n');
  const { attempt } = await sandbox.json(['opt', 'try', '-m', 'in the header']);
  assert.match(attempt.reason, /never written/);
  assert.match(attempt.diff, /include\/body\.h/);
  assert.deepEqual((await sandbox.json(['opt', 'restore'])).written, [header]);
  assert.match(readFileSync(header, 'utf8'), /compute/);

  rmSync(join(sandbox.data, 'checkpoints'), { recursive: true });
  const sides = ['twice:baseline', 'k/twice.c', '-Iinclude', '--max-time', '0.001'];
  const { a, b } = await sandbox.json(['compare', ...sides]);
  assert.deepEqual([a.rebuilt, b.rebuilt], [true, false]);
});

test('a campaign on a GPU', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const kernel = (microseconds, threads) =>
    box.write(
      'delay.cu',
      `#include "warptrend.h"
#include "${gpuBenchmark('spin.cuh')}"
struct delay { const float *x; float *y; };
WT_BENCHMARK(delay) { WT_INPUT(x, 1); WT_OUTPUT(y, 1); }
WT_REFERENCE(delay) { *p->y = *p->x; }
WT_CPU_VARIANT(delay, host) { *p->y = *p->x; }
WT_GPU_VARIANT(delay, gpu) {
  spin_then_copy<<<1, ${threads}, 0, run->stream>>>(${microseconds}, p->x, p->y);
}
`,
    );
  kernel(400, 1);
  const started = await box.json(['opt', 'start', 'delay.cu']);
  assert.equal(started.code, 0, started.stderr);
  assert.equal(started.campaign.cpu_reference[0].variant, 'host');

  kernel(100, 2);
  const { attempt, campaign } = await box.json(['opt', 'try', '-m', 'wider']);
  assert.equal(attempt.outcome, 'improved');
  assert.match(
    attempt.comparison.comparisons[0].differences.join(),
    /spin_then_copy: block went from/,
  );
  assert.match(campaign.best.kernels[0].name, /spin_then_copy/);
});
