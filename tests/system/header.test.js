// Each feature of warptrend.h, with a variant that it must accept and one that it must not.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertAllOk, assertStatus, runFile, runSource, twice } from '../support/benchmarks.js';
import { needsToolkit, root, Sandbox } from '../support/harness.js';

const paramsOf = (results, variant) =>
  results.filter((result) => result.variant === variant).map(({ params }) => params);

test('the example is measured, with its work and samples', async (t) => {
  const outcome = await runFile(new Sandbox(t), join(root, 'examples/dot.c'));
  assertAllOk(outcome);
  assert.deepEqual(paramsOf(outcome.results, 'loop'), [{ n: 4096 }, { n: 65536 }]);
  const { benchmark, metric, method, unit, check, bytes, flops } = outcome.of.loop;
  assert.deepEqual(
    [benchmark, metric, method, unit, check, bytes, flops],
    ['dot', 'time', 'monotonic/warm', 'ns', 'passed', 8 * 65536, 2 * 65536],
  );
  const { samples, value } = outcome.of.loop;
  assert.ok(samples.length >= 3);
  assert.ok(Math.min(...samples) <= value && value <= Math.max(...samples));
});

// The type, an element's value as a double, the default range, and a wrong value for y[7].
const native = (type, low, high) => [type, 'v', low, high, 'p->y[7] = p->x[7] + 1'];
const half = (name) => [
  `wt_${name}`,
  `wt_${name}_to_float(v)`,
  -1,
  1,
  `p->y[7] = wt_float_to_${name}(9)`,
];
const ELEMENT_TYPES = [
  ...[8, 16, 32, 64].flatMap((bits) => [`int${bits}_t`, `uint${bits}_t`]),
  'char',
  'long long',
  'size_t',
]
  .map((type) => native(type, 0, 100))
  .concat([native('float', -1, 1), native('double', -1, 1), half('f16'), half('bf16')])
  .concat([['bool', '*(unsigned char *)&v', 0, 2, 'p->y[7] = !p->x[7]']]);

for (const extension of ['c', 'cpp']) {
  test(`every element type is filled and checked, in one .${extension} file`, async (t) => {
    const benchmarks = ELEMENT_TYPES.map(
      ([type, value, low, high, spoil], index) => `
      struct t${index} { const ${type} *x; ${type} *y; };
      WT_BENCHMARK(t${index}) { WT_INPUT(x, 500); WT_OUTPUT(y, 500); }
      WT_REFERENCE(t${index}) {
        double least = INFINITY, most = -INFINITY;
        for (int i = 0; i < 500; i++) {
          ${type} v;
          memcpy(&v, &p->x[i], sizeof v);
          least = fmin(least, ${value});
          most = fmax(most, ${value});
          p->y[i] = v;
        }
        if (least < ${low} || most >= ${high} || most - least < (${high - low}) / 2.0)
          wt_fail(run, "${type} runs from %g to %g", least, most);
        if ((uintptr_t)p->x % 256 || (uintptr_t)p->y % 256) wt_fail(run, "unaligned");
      }
      WT_CPU_VARIANT(t${index}, right) { memcpy(p->y, p->x, 500 * sizeof *p->x); }
      WT_CPU_VARIANT(t${index}, spoilt) { memcpy(p->y, p->x, 500 * sizeof *p->x); ${spoil}; }`,
    );
    const sandbox = new Sandbox(t);
    const file = sandbox.write(
      `types.${extension}`,
      `// warptrend: cflags = -O0 -Wall -Wextra -Werror\n#include "warptrend.h"${benchmarks.join('')}`,
    );
    const { results, error } = await runFile(sandbox, file, ['--check-only']);
    assert.equal(results.length, 2 * ELEMENT_TYPES.length, error);
    for (const result of results) {
      if (result.variant === 'right') assertStatus(result, 'ok');
      else assertStatus(result, 'wrong', /^y\[7\] is .*; 1 of 500 differ/);
    }
  });
}

test('a bf16 layernorm backward may round differently, but not drop a term', async (t) => {
  const file = join(root, 'tests/system/fixtures/cpu/layernorm.c');
  const { results } = await runFile(new Sandbox(t), file);
  assert.deepEqual(
    results.map(({ variant, params, status }) => [variant, params.width, status]),
    [
      ['fused', 64, 'ok'],
      ['fused', 257, 'ok'],
      ['forgets_variance', 64, 'wrong'],
      ['forgets_variance', 257, 'wrong'],
    ],
  );
  assert.match(results[3].reason, /^dx\[\d+\]/);
});

test('an in-out buffer is restored for every call, and scratch starts as garbage', async (t) => {
  const { of } = await runSource(
    new Sandbox(t),
    `#include "warptrend.h"
    struct pair { float a, b; };
    struct swap { float *y; struct pair *z; struct pair *spare; };
    WT_BENCHMARK(swap) {
      WT_INOUT(y, 9); WT_RANGE(y, 5, 6);
      WT_BUFFER(z, WT_ROLE_INOUT, WT_F32, 2); WT_SCRATCH(spare, 1);
    }
    static void step(struct swap *p, wt_run *run) {
      if (p->y[0] < 5 || p->y[0] >= 6) wt_fail(run, "y was not restored");
      for (int i = 0; i < 9; i++) p->y[i] += 1;
      *p->z = (struct pair){p->spare->a + p->z->b, p->z->a};
    }
    WT_REFERENCE(swap) { p->spare->a = 0; step(p, run); }
    WT_CPU_VARIANT(swap, clears) { p->spare->a = 0; step(p, run); }
    WT_CPU_VARIANT(swap, assumes_zeros) { step(p, run); }
    WT_CPU_VARIANT(swap, idle) {}`,
  );
  assertStatus(of.clears, 'ok');
  assertStatus(of.assumes_zeros, 'wrong', /z\[0\] is/);
  assertStatus(of.idle, 'wrong', /^y\[0\] is 5\.\d+, expected 6\.\d+/);
});

test('inputs follow the seed, and a generator rewrites them', async (t) => {
  const sandbox = new Sandbox(t);
  const source = twice({
    variants: { tells: 'wt_skip(run, "%a %a %g", p->x[0], p->x[1], p->x[2]);' },
    bottom: `WT_GENERATOR(twice) {
      ((float *)p->x)[1] = wt_uniform(run) + wt_random(run) % 1000;
      ((float *)p->x)[2] = 42;
    }`,
  });
  const inputs = async (seed) =>
    (await runSource(sandbox, source, ['--seed', seed])).of.tells.reason.split(' ');
  const [first, again, other] = [await inputs('7'), await inputs('7'), await inputs('8')];
  assert.deepEqual(again, first);
  assert.notEqual(other[0], first[0]);
  assert.notEqual(other[1], first[1]);
  assert.equal(first[2], '42');
});

test('an output of variable length may come in any order', async (t) => {
  const { of } = await runSource(
    new Sandbox(t),
    `#include "warptrend.h"
    struct keep { int n; const int *x; int *kept; unsigned *count; };
    WT_BENCHMARK(keep) {
      WT_AXIS(n, 300); WT_INPUT(x, p->n); WT_OUTPUT(kept, p->n); WT_OUTPUT(count, 1);
      WT_LENGTH(kept, count); WT_UNORDERED(kept); WT_CHECK_CASE("empty", "n=0");
    }
    WT_REFERENCE(keep) {
      for (int i = 0; i < p->n; i++) if (p->x[i] < 50) p->kept[(*p->count)++] = p->x[i];
    }
    static void backwards(struct keep *p) {
      *p->count = 0;
      for (int i = p->n; i-- > 0;) { p->kept[*p->count] = p->x[i]; *p->count += p->x[i] < 50; }
    }
    WT_CPU_VARIANT(keep, reversed) { backwards(p); }
    WT_CPU_VARIANT(keep, too_long) { backwards(p); if (p->n) *p->count = 4000000000u; }
    WT_CPU_VARIANT(keep, intruder) { backwards(p); if (p->n) p->kept[0] = -1; }`,
  );
  assertStatus(of.reversed, 'ok');
  assertStatus(of.too_long, 'wrong', /^count\[0\] is 4000000000, expected \d+/);
  assertStatus(of.intruder, 'wrong', /^after sorting, kept\[0\] is -1, expected/);
});

test('a tolerance replaces the default, in either direction', async (t) => {
  const sandbox = new Sandbox(t);
  const scaled = (factor) => `compute(p); for (int i = 0; i < p->n; i++) p->y[i] *= ${factor};`;
  const variants = { exact: scaled(1), close: scaled('1.000001f'), rough: scaled('1.01f') };
  const passing = async (declare) =>
    (await runSource(sandbox, twice({ variants, declare }))).results
      .filter(({ status }) => status === 'ok')
      .map(({ variant }) => variant);
  assert.deepEqual(await passing(''), ['exact', 'close']);
  assert.deepEqual(await passing('WT_TOLERANCE(y, 0.02, 0);'), ['exact', 'close', 'rough']);
  assert.deepEqual(await passing('WT_TOLERANCE(y, 0, 0);'), ['exact']);
});

test('a comparer judges in place of the built-in check', async (t) => {
  const source = twice({
    variants: { negated: 'compute(p); p->y[3] *= -1;', tripled: 'compute(p); p->y[3] *= 3;' },
    bottom: `WT_COMPARER(twice, y) {
      for (int i = 0; i < p->n; i++) {
        if (want->y[i] != 2 * p->x[i]) wt_fail(run, "these are other inputs");
        if (fabsf(p->y[i]) != fabsf(want->y[i])) wt_fail(run, "the size of %d is off", i);
      }
    }`,
  });
  const { of } = await runSource(new Sandbox(t), source);
  assertStatus(of.negated, 'ok');
  assertStatus(of.tripled, 'wrong', /^the size of 3 is off$/);
});

test('check-only cases yield no result, but a variant that fails one is not timed', async (t) => {
  const source = twice({
    declare: 'WT_CHECK_CASE("odd", "n=7"); WT_CHECK_CASE("huge values", "");',
    variants: {
      plain: 'compute(p);',
      in_pairs: 'for (int i = 0; i < p->n / 2 * 2; i++) p->y[i] = 2 * p->x[i];',
      clamps: 'for (int i = 0; i < p->n; i++) p->y[i] = fminf(2 * p->x[i], 1e30f);',
    },
    bottom: 'WT_GENERATOR(twice) { if (wt_is_case(run, "huge values")) *(float *)p->x = 3e38f; }',
  });
  const { of, results } = await runSource(new Sandbox(t), source);
  assert.deepEqual(
    results.map(({ params }) => params.n),
    [100, 100, 100],
  );
  assertStatus(of.plain, 'ok');
  assertStatus(of.in_pairs, 'wrong', /^on the check case "odd" \(n=7\): y\[6\] is NaN/);
  assertStatus(of.clamps, 'wrong', /"huge values".*y\[0\] is 1\S*e\+30, expected inf/);
  assert.equal(of.clamps.value, null);
});

test('set-up and teardown run once a case, around the calls', async (t) => {
  const source = twice({
    top: '#include <stdio.h>',
    variants: {
      planned: 'if (run->state == p->y) compute(p);',
      unplanned: 'compute(p);',
      untidy: 'compute(p);',
    },
    bottom: `
      WT_SETUP(twice, planned) { printf("<up %d>\\n", p->n); run->state = p->y; }
      WT_TEARDOWN(twice, planned) { printf("<down %d>\\n", run->state == p->y ? p->n : -1); }
      WT_SETUP(twice, unplanned) { wt_fail(run, "status %d", 13); }
      WT_TEARDOWN(twice, untidy) { wt_fail(run, "still in use"); }`,
  });
  const { of, stderr } = await runSource(new Sandbox(t), source, ['--param', 'n=5,6']);
  assertStatus(of.planned, 'ok');
  assert.deepEqual(stderr.match(/<\w+ \S+>/g), ['<up 5>', '<down 5>', '<up 6>', '<down 6>']);
  assertStatus(of.unplanned, 'crashed', /status 13/);
  assertStatus(of.untidy, 'crashed', /^in teardown: still in use/);
});

test('a case is skipped by a variant, its configuration, its set-up or the benchmark', async (t) => {
  const skip = 'if (p->n == 2) wt_skip(run, "not %d", p->n);';
  const source = twice({
    declare: 'if (p->n == 3) wt_skip(run, "never");',
    variants: { call: `${skip} else compute(p);`, configure: 'compute(p);', setup: 'compute(p);' },
    bottom: `WT_CONFIGURE(twice, configure) { ${skip} } WT_SETUP(twice, setup) { ${skip} }`,
  });
  const { code, results } = await runSource(new Sandbox(t), source, ['--param', 'n=2,3,4']);
  assert.equal(code, 0);
  assert.deepEqual(
    results.map(({ variant, params, status, reason }) => [variant, params.n, status, reason]),
    ['call', 'configure', 'setup'].flatMap((variant) => [
      [variant, 2, 'skipped', 'not 2'],
      [variant, 4, 'ok', null],
    ]),
  );
});

test("a variant's own axis multiplies only its cases", async (t) => {
  const sandbox = new Sandbox(t);
  const source = twice({
    fields: 'int tile; float *staging;',
    variants: {
      plain: 'compute(p);',
      tiled: 'p->staging[p->tile - 1] = 0; if (p->tile != 3) compute(p);',
    },
    bottom: 'WT_CONFIGURE(twice, tiled) { WT_AXIS(tile, 8, 16); WT_SCRATCH(staging, p->tile); }',
  });
  const listed = await runSource(sandbox, source);
  assertAllOk(listed);
  assert.deepEqual(paramsOf(listed.results, 'plain'), [{ n: 100 }]);
  assert.deepEqual(paramsOf(listed.results, 'tiled'), [
    { n: 100, tile: 8 },
    { n: 100, tile: 16 },
  ]);

  const chosen = await runSource(sandbox, source, ['--param', 'tile=3,4', '--variant', 't*']);
  assert.deepEqual(
    chosen.results.map(({ params, status }) => [params.tile, status]),
    [
      [3, 'wrong'],
      [4, 'ok'],
    ],
  );
});

test('a variant that skips the last case keeps its tunings for the others', async (t) => {
  const source = twice({
    fields: 'int tile;',
    variants: { tiled: 'compute(p);' },
    bottom: `WT_CONFIGURE(twice, tiled) {
      if (p->n > 50) { wt_skip(run, "too large"); return; }
      WT_AXIS(tile, 8, 16);
    }`,
  });
  const { results } = await runSource(new Sandbox(t), source, ['--param', 'n=10,100']);
  const measured = results.filter(({ status }) => status === 'ok');
  assert.deepEqual(paramsOf(measured, 'tiled'), [
    { n: 10, tile: 8 },
    { n: 10, tile: 16 },
  ]);
});

test('text and real axes reach the variant, and --param replaces their values', async (t) => {
  const sandbox = new Sandbox(t);
  const source = twice({
    fields: 'const char *layout; float share;',
    declare: 'WT_AXIS_TEXT(layout, "row", "column"); WT_AXIS_REAL(share, 0.1, 1);',
    variants: { tells: 'wt_skip(run, "%d %s %g", p->n, p->layout, p->share);' },
  });
  const listed = await runSource(sandbox, source);
  assert.deepEqual(
    listed.results.map(({ reason }) => reason),
    ['100 row 0.1', '100 row 1', '100 column 0.1', '100 column 1'],
  );
  assert.deepEqual(listed.results[0].params, { n: 100, layout: 'row', share: 0.1 });

  const params = ['layout=column', 'share=2.5e-1', 'n=1e3', 'n=1000'];
  const { results } = await runSource(
    sandbox,
    source,
    params.flatMap((param) => ['--param', param]),
  );
  assert.deepEqual(paramsOf(results, 'tells'), [{ n: 1000, layout: 'column', share: 0.25 }]);
});

test('C++ has its library, and an exception costs one variant', async (t) => {
  const sandbox = new Sandbox(t);
  const source = twice({
    top: '#include <algorithm>\n#include <stdexcept>',
    variants: {
      throws: 'throw std::runtime_error("no plan");',
      transforms: 'std::transform(p->x, p->x + p->n, p->y, [](auto v) { return v + v; });',
    },
  });
  const { of } = await runFile(sandbox, sandbox.write('twice.cpp', source));
  assertStatus(of.throws, 'crashed', /no plan/);
  assertStatus(of.transforms, 'ok');
});

test('NVTX ranges are counted for each call', { skip: needsToolkit }, async (t) => {
  const source = twice({
    top: '#include <nvtx3/nvToolsExt.h>',
    variants: {
      marked: `nvtxRangePushA("all");
        for (int i = 0; i < 3; i++) { nvtxRangePushA("pass"); compute(p); nvtxRangePop(); }
        nvtxRangePop();`,
    },
  });
  const outcome = await runSource(new Sandbox(t), source);
  assertAllOk(outcome);
  const [all, pass] = outcome.of.marked.ranges;
  assert.deepEqual([all.name, all.count, pass.name, pass.count], ['all', 1, 'pass', 3]);
  assert.ok(all.total >= pass.total && pass.total > 0);
  assert.equal(all.gpu_time, null);
});
