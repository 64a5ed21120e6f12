// Small benchmarks for the CPU, and shorthands for running them.
import assert from 'node:assert/strict';

/** The options that make a measurement as short as it can be. */
export const BRIEFLY = ['--device', 'cpu', '--max-time', '0.001'];

/**
 * The source of the benchmark `twice`, y = 2x. `variants` maps names to bodies, in which
 * `compute(p)` gives the right answer. The other parts are C too.
 */
export function twice({
  variants = { plain: 'compute(p);' },
  top = '',
  fields = '',
  declare = '',
  bottom = '',
} = {}) {
  const definitions = Object.entries(variants).map(
    ([name, body]) => `WT_CPU_VARIANT(twice, ${name}) { ${body} }`,
  );
  return `${top}
#include "warptrend.h"
struct twice { int n; const float *x; float *y; ${fields} };
WT_BENCHMARK(twice) { WT_AXIS(n, 100); WT_INPUT(x, p->n); WT_OUTPUT(y, p->n); ${declare} }
static void compute(struct twice *p) { for (int i = 0; i < p->n; i++) p->y[i] = 2 * p->x[i]; }
WT_REFERENCE(twice) { compute(p); }
${definitions.join('\n')}
${bottom}
`;
}

/** Runs a file that is in the sandbox. `of` has each variant's last result. */
export async function runFile(sandbox, file, args = [], options = {}) {
  const outcome = await sandbox.json(['run', file, ...BRIEFLY, ...args], options);
  const of = Object.fromEntries((outcome.results ?? []).map((result) => [result.variant, result]));
  return { ...outcome, of };
}

/** Writes twice.c, and runs it. */
export function runSource(sandbox, source, args, options) {
  return runFile(sandbox, sandbox.write('twice.c', source), args, options);
}

export function assertAllOk({ code, results, stdout, stderr }) {
  assert.equal(code, 0, stderr + stdout);
  assert.deepEqual([...new Set(results.map(({ status }) => status))], ['ok'], stdout);
}

export function assertStatus(result, status, reason) {
  assert.equal(result.status, status, `${result.variant}: ${result.reason}`);
  if (reason) assert.match(result.reason, reason);
}
