// Unmodified .cu files, run on the CPU under ASan, against their references.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertStatus, gpuFixture, GpuSandbox } from '../support/gpu.js';
import { needsToolkit, root } from '../support/harness.js';

const suite = join(root, 'kernels/suite');
const SIZES = [1, 257];
const OWN_PARAMS = {
  pq_scan: ['batch=2'],
  graph_search: ['queries_per_call=2', 'batch=1'],
  l2_batch: ['gpus=2'],
};
const OWN_SIZES = { gemm: [1, 33] };

function variantsWithoutVendorLibrary(benchmark) {
  return readdirSync(join(suite, benchmark))
    .map((file) => readFileSync(join(suite, benchmark, file), 'utf8'))
    .filter((source) => !/#include <(cub\/|cublas|cusparse)/.test(source))
    .flatMap((source) => [...source.matchAll(/^WT_GPU_VARIANT\(\w+, (\w+)\)/gm)])
    .map(([, variant]) => variant);
}

for (const benchmark of readdirSync(suite)) {
  test(`${benchmark}: every kernel matches the reference`, { skip: needsToolkit }, async (t) => {
    const wanted = OWN_SIZES[benchmark] ?? SIZES;
    const options = ['--check-only', '--param', `n=${wanted}`];
    options.push(...(OWN_PARAMS[benchmark] ?? []).flatMap((param) => ['--param', param]));
    const { code, stderr, results } = await new GpuSandbox(t).measure(benchmark, options);
    const ran = results.filter(({ status }) => status !== 'skipped');
    for (const result of ran) assertStatus(result, 'ok');
    assert.equal(code, 0, stderr);

    const variants = variantsWithoutVendorLibrary(benchmark);
    assert.ok(variants.length >= 2);
    for (const variant of variants) {
      const sizes = ran.filter((r) => r.variant === variant).map((r) => r.params.n);
      for (const n of wanted) assert.ok(sizes.includes(n), `${variant} did not run with n=${n}`);
    }
  });
}

test('the emulation', { skip: needsToolkit }, async (t) => {
  // These reports are expected, so they must not reach the runner's log.
  const box = new GpuSandbox(t, {
    ASAN_OPTIONS: `${process.env.ASAN_OPTIONS ?? ''}:log_path=stderr`,
    UBSAN_OPTIONS: `${process.env.UBSAN_OPTIONS ?? ''}:log_path=stderr`,
  });
  const { result } = await box.measure(gpuFixture('language.cu'), ['--check-only']);

  await t.test('computes barriers, shuffles, ballots, atomics, vectors and halves', () => {
    for (const variant of ['tree', 'butterfly', 'ballots', 'vectors']) {
      assertStatus(result(variant), 'ok');
    }
  });

  const defects = [
    ['bug_no_barrier', 'wrong', /sums\[\d\]/],
    ['bug_not_zeroed', 'wrong', /sums\[0\]/],
    ['bug_extra_block', 'crashed', /SUMMARY: AddressSanitizer: heap-buffer-overflow [^\n]*$/],
    ['bug_shared_too_small', 'crashed', /heap-buffer-overflow/],
    ['bug_misaligned', 'crashed', /misaligned/],
    ['bug_host_reads_device', 'crashed', /use-after-poison/],
    ['bug_block_too_large', 'crashed', /invalid configuration|InvalidConfiguration/],
  ];
  for (const [variant, status, evidence] of defects) {
    await t.test(`exposes ${variant}`, () => {
      assertStatus(result(variant), status);
      assert.match(result(variant).reason, evidence);
    });
  }
});
