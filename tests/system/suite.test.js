// The bundled benchmarks: their CPU variants for real, and their kernels through the real nvcc.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';

import { build, needsToolkit, root, Sandbox } from '../support/harness.js';

const suite = join(root, 'kernels/suite');
const N = 1031;

const BENCHMARKS = {
  filter: { variants: ['branch', 'branchless', 'simd'], bytes: 4 * N * 1.25 },
  l2_batch: { variants: ['row_loop', 'row_simd', 'column_simd'], bytes: 4 * (128 + 128 * N + N) },
  sum: { variants: ['loop', 'simd'], bytes: 4 * N },
};

// Each is a slip that a tolerance could hide, or that only a check-only case reaches.
const SLIPS = [
  {
    what: 'a sum that loses its last element',
    name: 'sum',
    code: '*p->total = sum_in_order(p->x, p->n > 1000 ? p->n - 1 : p->n);',
  },
  {
    what: 'a filter that lets the limit itself pass',
    name: 'filter',
    code: '*p->count = pack_branching(p->x, p->n, p->limit + 1, p->kept);',
  },
  {
    what: 'a distance from the expanded square',
    name: 'l2_batch',
    code: `for (int64_t i = 0; i < p->n; i++) {
             double total = 0;
             for (int64_t d = 0; d < p->dim; d++) {
               const double q = p->query[d], v = p->rows[i * p->dim + d];
               total += (float)(q * q + v * v) - 2 * q * v;
             }
             p->distances[i] = total;
           }`,
  },
];

function runOnCpu(box, benchmark, ...options) {
  const quickly = ['--param', `n=${N}`, '--max-time', '0.01'];
  return box.json(['run', benchmark, '--device', 'cpu', ...quickly, ...options]);
}

test('every bundled benchmark is listed here', () => {
  assert.deepEqual(readdirSync(suite).sort(), Object.keys(BENCHMARKS));
});

for (const [name, { variants, bytes }] of Object.entries(BENCHMARKS)) {
  test(`${name}: the CPU variants are right, under the sanitizers`, async (t) => {
    const sanitize = ['--cflag=-fsanitize=address,undefined', '--cflag=-O1'];
    const link = '--ldflag=-fsanitize=address,undefined';
    const { code, stderr, results } = await runOnCpu(new Sandbox(t), name, ...sanitize, link);
    assert.equal(code, 0, stderr);
    assert.deepEqual(
      results.map((result) => [result.variant, result.status, result.check, result.bytes]),
      variants.map((variant) => [variant, 'ok', 'passed', bytes]),
    );
  });

  test(`${name}: its opening comment lists exactly its variants`, () => {
    const read = (file) => readFileSync(join(suite, name, file), 'utf8');
    const sources = readdirSync(join(suite, name)).map(read).join('');
    const matches = (text, pattern) => new Set([...text.matchAll(pattern)].map(([, word]) => word));
    assert.deepEqual(
      matches(read(`${name}.c`), /^ \* {3}(?:CPU|GPU| {3}) {2}(\w+)/gm),
      matches(sources, /^WT_[CG]PU_VARIANT\(\w+, (\w+)\)/gm),
    );
  });
}

for (const { what, name, code } of SLIPS) {
  test(`${what} is wrong`, async (t) => {
    const box = new Sandbox(t);
    const original = JSON.stringify(join(suite, name, `${name}.c`));
    const source = `#include ${original}\nWT_CPU_VARIANT(${name}, slip) { ${code} }\n`;
    const outcome = await runOnCpu(box, box.write('slip.c', source), '--variant', 'slip');
    assert.equal(outcome.code, 3, outcome.stderr);
  });
}

// Through lint's rule, so that `make test` and `make lint` share one compilation of each file.
test('nvcc compiles every kernel without a warning', { skip: needsToolkit }, async () => {
  const lintBuild = relative(root, dirname(build));
  const objects = Object.keys(BENCHMARKS).flatMap((name) =>
    readdirSync(join(suite, name))
      .filter((file) => file.endsWith('.cu'))
      .map((file) => join(lintBuild, 'lint/kernels/suite', name, `${file}.ok`)),
  );
  const env = { ...process.env, MAKEFLAGS: '' };
  await promisify(execFile)('make', [`BUILD=${lintBuild}`, ...objects], { cwd: root, env });
  assert.equal(objects.filter((object) => existsSync(join(root, object))).length, 5);
});
