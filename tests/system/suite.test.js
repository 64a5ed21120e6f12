// The bundled benchmarks' CPU variants, for real. `make lint` puts their kernels through nvcc.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { root, Sandbox } from '../support/harness.js';

const suite = join(root, 'kernels/suite');
const N = 1031;
const OPENMP = '// warptrend: cflags = -fopenmp\n// warptrend: ldflags = -fopenmp\n';

const BENCHMARKS = readdirSync(suite);
const BYTES = { filter: 4 * N * 1.25, l2_batch: 4 * (128 + 128 * N + N), sum: 4 * N };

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

const FEW_QUERIES = { pq_scan: ['batch=1,9'], graph_search: ['queries_per_call=8', 'batch=1,4'] };

function runOnCpu(box, benchmark, ...options) {
  const quickly = ['--param', `n=${N}`, '--max-time', '0.002'];
  quickly.push(...(FEW_QUERIES[benchmark] ?? []).flatMap((param) => ['--param', param]));
  return box.json(['run', benchmark, '--device', 'cpu', ...quickly, ...options]);
}

test('the GPU check has every bundled benchmark', () => {
  const check = readFileSync(join(root, 'tests/gpu/check.c'), 'utf8');
  for (const name of BENCHMARKS) assert.match(check, new RegExp(`[" ]${name}[" ]`));
});

for (const name of BENCHMARKS) {
  const read = (file) => readFileSync(join(suite, name, file), 'utf8');
  const matches = (text, pattern) => new Set([...text.matchAll(pattern)].map(([, word]) => word));

  test(`${name}: the CPU variants are right, under the sanitizers`, async (t) => {
    const sanitize = ['--cflag=-fsanitize=address,undefined', '--cflag=-O1'];
    const link = '--ldflag=-fsanitize=address,undefined';
    const { code, stderr, results } = await runOnCpu(new Sandbox(t), name, ...sanitize, link);
    assert.equal(code, 0, stderr);
    assert.deepEqual(
      new Set(results.map(({ variant }) => variant)),
      matches(read(`${name}.c`), /^WT_CPU_VARIANT\(\w+, (\w+)\)/gm),
    );
    for (const { status, check, bytes } of results) {
      assert.deepEqual([status, check, bytes], ['ok', 'passed', BYTES[name] ?? bytes]);
    }
  });

  test(`${name}: its opening comment lists exactly its variants`, () => {
    const sources = readdirSync(join(suite, name)).map(read).join('');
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
    const source = `${OPENMP}#include ${original}\nWT_CPU_VARIANT(${name}, slip) { ${code} }\n`;
    const outcome = await runOnCpu(box, box.write('slip.c', source), '--variant', 'slip');
    assert.equal(outcome.code, 3, outcome.stderr);
  });
}
