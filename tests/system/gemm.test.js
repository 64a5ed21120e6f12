// What is particular to gemm: its reference and tolerances, its pipelines, and which card runs what.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertStatus, gpuFixture, GpuSandbox, scenarios, toolkit } from '../support/gpu.js';
import { needsToolkit, root, Sandbox } from '../support/harness.js';

const gemm = join(root, 'kernels/suite/gemm');
const params = (...assignments) => assignments.flatMap((one) => ['--param', one]);

/** A file's opening, which brings in the benchmark and its CPU variants. */
const WITH_GEMM = `// warptrend: sources = ${gemm}/gemm.c ${gemm}/gemm_cpu.cpp
// warptrend: includes = ${gemm}
// warptrend: cflags = -fopenmp
`;

// Each variant is right in the check cases, which are smaller, so only the tolerance can catch it.
const SLIPS = `${WITH_GEMM}#include "gemm.h"
static bool is_large(const struct gemm *p) { return p->depth > 500; }

#define PACKED(name) \\
  WT_CONFIGURE(gemm, name) { WT_SCRATCH(packed, gemm_packed_bytes(p)); } \\
  WT_CPU_VARIANT(gemm, name)

PACKED(lost_term) {
  struct gemm shorter = *p;
  shorter.depth -= is_large(p);
  gemm_by_panels(&shorter, true);
}

PACKED(shifted_a) {
  struct gemm shifted = *p;
  shifted.a = (const char *)p->a + is_large(p) * p->size;
  gemm_by_panels(&shifted, true);
}

PACKED(half_sums) {
  gemm_by_panels(p, true);
  float *c = p->c;
  for (int64_t i = 0; is_large(p) && i < p->rows * p->columns; i++) {
    c[i] = wt_f16_to_float(wt_float_to_f16(c[i]));
  }
}
`;

test('gemm on the CPU', async (t) => {
  const box = new Sandbox(t);
  const file = box.write('slips.c', SLIPS);
  const check = async (variant, ...assignments) => {
    const options = ['--device', 'cpu', '--check-only', '--variant', variant];
    return (await box.json(['run', file, ...options, ...params(...assignments)])).results;
  };

  await t.test('the quick reference agrees with a whole product in every precision', async () => {
    const results = await check('packed_threads', 'n=601');
    for (const result of results) assertStatus(result, 'ok');
    assert.deepEqual(
      results.map(({ flops }) => flops),
      Array(5).fill(2 * 601 ** 3),
    );
  });

  await t.test('an n that is meant for the rest of the suite is skipped', async () => {
    const [result] = await check('packed_threads', 'n=1048576');
    assertStatus(result, 'skipped');
    assert.match(result.reason, /n is the side of a matrix, and can be at most 32768/);
  });

  for (const [variant, ...assignments] of [
    ['lost_term', 'n=2048', 'precision=bf16'],
    ['shifted_a', 'n=601', 'precision=fp16'],
    ['half_sums', 'n=601', 'precision=tf32'],
  ]) {
    await t.test(`${variant} is wrong at ${assignments}`, async () => {
      const [result] = await check(variant, ...assignments);
      assertStatus(result, 'wrong');
      assert.match(result.reason, /^c\[\d+\] is /);
    });
  }
});

// Each edit leaves a kernel that would usually be right on a GPU.
const RACES = [
  ['mma', 'waits for too few slices', '"n"(PENDING)', '"n"(PENDING + 1)'],
  ['mma', 'reuses a stage too soon', 'slice % STAGES * STAGE_BYTES', 'slice % 2 * STAGE_BYTES'],
  ['wgmma', 'frees a stage that it still reads', 'finish_slice<1>', 'finish_slice<2>'],
];

test('gemm on the stand-ins', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  for (const [variant, what, right, wrong] of RACES) {
    await t.test(`a pipeline that ${what} is wrong`, async () => {
      const source = readFileSync(join(gemm, `gemm_${variant}.cu`), 'utf8');
      assert.ok(source.includes(right));
      const file = box.write('race.cu', WITH_GEMM + source.replaceAll(right, wrong));
      const options = ['--check-only', '--variant', variant, ...params('n=1', 'precision=bf16')];
      assertStatus((await box.measure(file, options)).result(variant), 'wrong');
    });
  }

  await t.test('cuBLAS is asked for the right product', async () => {
    const source = `${WITH_GEMM}#include "${gpuFixture('cublas.cuh')}"\n#include "gemm_cublas.cu"\n`;
    const options = ['--check-only', '--variant', 'cublas', ...params('n=9')];
    const { results } = await box.measure(box.write('blas.cu', source), options);
    assert.equal(results.length, 5);
    for (const result of results) assertStatus(result, 'ok');
  });
});

scenarios('tensor cores by generation', async (box, scenario) => {
  const check = async (benchmark, ...assignments) => {
    const options = ['--check-only', '--variant', '*mma', ...params(...assignments)];
    return (await box.measure(benchmark, options)).results;
  };
  const outcomes = (results) => results.map(({ status, reason }) => reason ?? status);

  await scenario('Ada has mma, without bank conflicts', { capability: 89 }, async () => {
    const results = await check('gemm', 'n=40', 'precision=tf32');
    assert.deepEqual(outcomes(results), ['ok', 'only compute capability 9.0 has wgmma']);
    assert.deepEqual(box.events('bank-conflict'), []);
    assert.deepEqual(outcomes(await check('ceilings', 'n=4096', 'limit=fp8')), ['ok']);
  });

  await scenario(
    'the study holds each rung to the ceiling of what it computes in',
    {},
    async () => {
      const quickly = ['--max-time', '0.002'];
      await box.measure('ceilings', [...quickly, ...params('n=1024', 'limit=read,fma,bf16')]);
      const rungs = ['--variant', 'naive_thread', '--variant', 'mma'];
      await box.measure('gemm', [...quickly, ...rungs, ...params('n=8', 'precision=bf16')]);
      const [{ variants }] = (await box.json(['study', 'gemm'])).roofline;
      assert.deepEqual(
        Object.fromEntries(variants.map(({ variant, arithmetic }) => [variant, arithmetic])),
        { naive_thread: 'fp32', mma: 'bf16' },
      );
    },
  );

  await scenario('Turing has only the ceiling of fp16', { capability: 75 }, async () => {
    assert.deepEqual(outcomes(await check('ceilings', 'n=1', 'limit=fp16,bf16')), [
      'ok',
      'tensor cores for bf16 need compute capability 8.0, and this GPU has 7.5',
    ]);
    const [mma] = await check('gemm', 'n=1', 'precision=fp16');
    assertStatus(mma, 'skipped');
  });
});

// `make lint` compiles for Turing, and so sees none of these instructions.
test('the real nvcc builds both pipelines for Hopper', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t, { NVCC: join(toolkit, 'bin/nvcc') });
  const sources = `// warptrend: sources = ${gemm}/gemm_mma.cu ${gemm}/gemm_wgmma.cu`;
  const flags = '// warptrend: nvccflags = -arch=specific -Xptxas --warn-on-spills,-Werror';
  const proof = `#if defined(__CUDA_ARCH__) && !defined(__CUDA_ARCH_FEAT_SM90_ALL)\n#error\n#endif`;
  const file = box.write('hopper.cu', `${WITH_GEMM}${sources}\n${flags}\n${proof}\n`);
  const options = ['--check-only', '--variant', 'wgmma', ...params('n=1', 'precision=bf16')];
  const { result, stderr } = await box.measure(file, options);
  // Real kernels launch on the stand-ins, but compute nothing.
  assert.match(result('wgmma').reason, /never written/, stderr);
  assert.doesNotMatch(stderr, /serialized/);
});
