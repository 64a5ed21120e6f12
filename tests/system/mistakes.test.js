// What an author is told about a wrong variant, and about a wrong definition.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertStatus, runSource, twice } from '../support/benchmarks.js';
import { Sandbox } from '../support/harness.js';

test('a wrong variant gets a reason, and no time', async (t) => {
  const faults = {
    two_off: ['compute(p); p->y[17] = 5; p->y[60] = 6;', /^y\[17\] is 5, expected 0\.5; 2 of 100/],
    stray_nan: ['compute(p); p->y[99] = NAN;', /^y\[99\] is NaN, expected -?\d/],
    stray_infinity: ['compute(p); p->y[4] = INFINITY;', /^y\[4\] is inf, expected -?\d/],
    flushes: [
      'compute(p); for (int i = 0; i < p->n; i++) if (fabsf(p->y[i]) < 1e-6) p->y[i] = 0;',
      /^y\[20\] is 0, expected 1\.\d+e-07; 5 of 100 differ: zeros in place of small values/,
    ],
    stops_short: [
      'for (int i = 0; i < 96; i++) p->y[i] = 2 * p->x[i];',
      /^y\[96\].*4 of 100 differ: never written/,
    ],
    accumulates: ['for (int i = 0; i < p->n; i++) p->y[i] += 2 * p->x[i];', /^y\[0\] is NaN/],
    rounds: [
      'for (int i = 0; i < p->n; i++) p->y[i] = 2 * wt_bf16_to_float(wt_float_to_bf16(p->x[i]));',
      /lower precision\?/,
    ],
    overruns: ['compute(p); p->y[p->n] = 0;', /wrote past the end of y/],
    overwrites: ['compute(p); ((float *)p->x)[5] = 9;', /input x was overwritten.*WT_INOUT/],
    remembers: [
      `static float kept[100]; static int calls;
       if (!calls++) { compute(p); memcpy(kept, p->y, sizeof kept); }
       memcpy(p->y, kept, sizeof kept);`,
      /^right only on the first call: .*a cached answer/,
    ],
    tires: [
      'static int calls; if (calls++ < 2) compute(p);',
      /^right when checked, but wrong in a timed call/,
    ],
  };
  const bodies = Object.entries(faults).map(([name, [body]]) => [name, body]);
  const source = twice({
    variants: { ...Object.fromEntries(bodies), plain: 'compute(p);' },
    bottom: `WT_GENERATOR(twice) {
      ((float *)p->x)[17] = 0.25f;
      for (int i = 20; i < 25; i++) ((float *)p->x)[i] = 0x1p-24f;
    }`,
  });
  const { code, of } = await runSource(new Sandbox(t), source);
  assert.equal(code, 3);
  assertStatus(of.plain, 'ok');
  assert.equal(of.two_off.difference.differing, 2);
  for (const [name, [, reason]] of Object.entries(faults)) {
    await t.test(name, () => {
      assertStatus(of[name], 'wrong', reason);
      assert.deepEqual([of[name].value, of[name].check], [null, 'failed']);
    });
  }
});

test('a cached answer is told from a machine that stalls', async (t) => {
  const top = '#include <unistd.h>';
  // Counts the input sets so far: the fourth is the first of those that settle a doubt.
  const recall = `
    static float seen[32]; static int sets; int slot = 0;
    while (slot < sets && seen[slot] != p->x[0]) slot++;
    const int is_new = slot == sets;
    if (is_new) seen[sets++] = p->x[0];
    compute(p);`;
  const stalling = (condition) => `${recall} if (${condition}) usleep(20000);`;
  const atFirstSight = '(is_new && sets == 3)';
  const variants = {
    remembers_all: stalling('is_new'),
    remembers_three: stalling('is_new || slot >= 3'),
    unlucky_twice: stalling('is_new && sets <= 7'),
    stalls_a_while: stalling(`${atFirstSight} || (sets > 3 && sets <= 11)`),
    stalls_for_good: stalling(`${atFirstSight} || sets > 3`),
  };
  const { of } = await runSource(new Sandbox(t), twice({ top, variants }));
  assertStatus(of.remembers_all, 'wrong', /^a cached answer: it takes [\d.]+ times as long/);
  assertStatus(of.remembers_three, 'wrong', /^a cached answer/);
  assertStatus(of.unlucky_twice, 'ok');
  assertStatus(of.stalls_a_while, 'ok');
  assertStatus(of.stalls_for_good, 'disturbed', /on old inputs as on new ones/);
});

test('an approximation that lands on an earlier answer is not called cached', async (t) => {
  // As with sums of random inputs, the sets' answers are close: 1000.01, 1001.01 and 1002.01.
  const variants = {
    one_below: '*p->y = *p->x < 1001 ? *p->x : *p->x - 0.99f;',
    exactly_one_below: '*p->y = *p->x < 1001 ? *p->x + 0.01f : *p->x - 1;',
    coarse: '*p->y = wt_bf16_to_float(wt_float_to_bf16(*p->x));',
    remembers: 'static float kept; if (!kept) kept = *p->x; *p->y = kept;',
  };
  const source = `#include "warptrend.h"
    struct total { const float *x; float *y; };
    WT_BENCHMARK(total) { WT_INPUT(x, 1); WT_OUTPUT(y, 1); }
    WT_GENERATOR(total) { static int sets; *(float *)p->x = 1000.01f + sets++ % 3; }
    WT_REFERENCE(total) { *p->y = *p->x; }
    ${Object.entries(variants)
      .map(([name, body]) => `WT_CPU_VARIANT(total, ${name}) { ${body} }`)
      .join('\n')}`;
  const { of } = await runSource(new Sandbox(t), source);
  assertStatus(of.remembers, 'wrong', /a cached answer/);
  for (const name of ['one_below', 'exactly_one_below', 'coarse']) {
    assertStatus(of[name], 'wrong', /lower precision\?$/);
  }
});

test('a mistake in a definition is bad input, and is named', async (t) => {
  const sandbox = new Sandbox(t);
  const declaring = (declare) => twice({ fields: 'float *z; int8_t small;', declare });
  const mistakes = [
    ['int unrelated;', /no WT_BENCHMARK/],
    [twice().replace(/WT_REFERENCE.*/, ''), /twice has no WT_REFERENCE\(twice\)/],
    [twice({ bottom: 'WT_SETUP(twice, plane) {}' }), /plane, which is not one of its variants/],
    [twice({ bottom: 'WT_COMPARER(twice, x) {}' }), /x has a comparer, but is no output/],
    [twice().replace('WT_OUTPUT', 'WT_SCRATCH'), /no output to check/],
    [declaring('WT_AXIS(n, 5);'), /axis n is declared twice/],
    [declaring('WT_INPUT(x, 5);'), /buffer x is declared twice/],
    [declaring('WT_AXIS(small, 1, 300);'), /small=300 does not fit/],
    [declaring('WT_OUTPUT(z, -1);'), /z cannot have -1 elements/],
    [declaring('WT_RANGE(y, 0, 1);'), /declare y as an input first/],
    [declaring('WT_RANGE(x, 1, 1);'), /\[1, 1\) is no range for the fp32 input x/],
    [declaring('WT_TOLERANCE(y, 0, 10);'), /so loose that an output of zeros would pass/],
    [declaring('WT_OUTPUT(z, 1); WT_LENGTH(y, z);'), /length of y must be .* integer/],
    [declaring('WT_CHECK_CASE("odd", "m=7");'), /check case "m=7" must be AXIS=VALUE/],
    [declaring('wt_skip(run, "never");'), /skips every case/],
  ];
  for (const [source, cause] of mistakes) {
    await t.test(cause.source, async () => {
      const { code, error } = await runSource(sandbox, source);
      assert.match(error, cause);
      assert.equal(code, 2);
    });
  }
});

test('a reference that crashes is not blamed on the variant', async (t) => {
  const source = twice().replace('WT_REFERENCE(twice) {', '$& __builtin_trap();');
  const { code, of } = await runSource(new Sandbox(t), source);
  assert.equal(code, 6);
  assertStatus(of.plain, 'crashed', /^the reference or generator failed: killed by signal/);
});

test('an output that is written only in part, on purpose, is told of WT_INOUT', async (t) => {
  const sandbox = new Sandbox(t);
  const triangle = (role) => `#include "warptrend.h"
struct causal { const float *x; float *y; };
WT_BENCHMARK(causal) { WT_INPUT(x, 16); ${role}(y, 16); }
static void lower(struct causal *p) { for (int i = 0; i < 16; i++) if (i % 4 <= i / 4) p->y[i] = p->x[i]; }
WT_REFERENCE(causal) { lower(p); }
WT_CPU_VARIANT(causal, same) { lower(p); }
`;
  const { of } = await runSource(sandbox, triangle('WT_OUTPUT'));
  assertStatus(
    of.same,
    'wrong',
    /6 of 16 differ: .*writes only part of y.*declare y with WT_INOUT/,
  );
  assertStatus((await runSource(sandbox, triangle('WT_INOUT'))).of.same, 'ok');
});
