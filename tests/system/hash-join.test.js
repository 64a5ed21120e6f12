// What the check of hash_join rejects. Its variants run with those of the other bundled benchmarks.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { root, Sandbox } from '../support/harness.js';

const directory = join(root, 'kernels/suite/hash_join');
const SMALL = ['--device', 'cpu', '--check-only', '--param', 'n=50', '--param', 'percent=100'];

// Nested loops owe nothing to the reference's sort. Each slip changes their test or their pairs.
const PRELUDE = `// warptrend: sources = hash_join_reference.c
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include ${JSON.stringify(join(directory, 'hash_join.c'))}
#define LOOPS(name, test, afterwards) WT_CPU_VARIANT(hash_join, name) { \\
  uint32_t count = 0; \\
  couple *pairs = p->pairs; \\
  for (uint32_t probe = 0; probe < p->probes; probe++) { \\
    const uint32_t key = p->probe_keys[probe], before = count; \\
    for (uint32_t row = 0; row < p->n; row++) \\
      if (p->build_keys[row] == key && (test)) pairs[count++] = couple_of(row, probe); \\
  } \\
  if (count > 2) { afterwards; } \\
  *p->count = count; \\
}
static void trade_partners(couple *pairs, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    const couple a = pairs[0], b = pairs[i];
    if (first_of(a) != first_of(b)) {
      pairs[0] = couple_of(first_of(a), second_of(b));
      pairs[i] = couple_of(first_of(b), second_of(a));
      return;
    }
  }
}
`;

const SLIPS = {
  swapped_sides: {
    afterwards: 'for (int i = 0; i < count; i++) pairs[i] = pairs[i] << 32 | pairs[i] >> 32',
    reason: /after sorting, pairs/,
  },
  traded_partners: { afterwards: 'trade_partners(pairs, count)', reason: /after sorting, pairs/ },
  missing: { afterwards: 'count--', reason: /count\[0\]/ },
  doubled: { afterwards: 'pairs[0] = pairs[1]', reason: /after sorting, pairs/ },
  first_match_only: { test: 'count == before', reason: /check case.*copies=/ },
  zero_is_empty: { test: 'key != 0', reason: /sentinels on both sides/ },
  ones_are_empty: { test: 'key != UINT32_MAX', reason: /sentinels on both sides/ },
};

test('nested loops are right, and each slip in them is wrong', async (t) => {
  const box = new Sandbox(t);
  const variants = Object.entries({ loops: {}, ...SLIPS });
  const source = variants.map(
    ([name, { test = '1', afterwards = '' }]) => `LOOPS(${name}, ${test}, ${afterwards})\n`,
  );
  const reference = JSON.stringify(join(directory, 'hash_join_reference.c'));
  box.write('hash_join_reference.c', `#include ${reference}\n`);
  const file = box.write('slips.c', PRELUDE + source.join(''));
  const chosen = variants.flatMap(([name]) => ['--variant', name]);
  const { results, stderr } = await box.json(['run', file, ...SMALL, ...chosen]);
  for (const [name, { reason }] of variants) {
    const result = results.find(({ variant }) => variant === name);
    assert.equal(result.status, reason ? 'wrong' : 'ok', `${name}: ${result.reason}\n${stderr}`);
    if (reason) assert.match(result.reason, reason, name);
  }
});

test('the buckets are right without AVX2', { skip: process.arch !== 'x64' }, async (t) => {
  const options = [...SMALL, '--variant', 'radix', '--cflag=-mno-avx2'];
  const { results } = await new Sandbox(t).json(['run', 'hash_join', ...options]);
  assert.deepEqual(
    results.map(({ check }) => check),
    ['passed'],
  );
});

test('sizes that cannot be joined are refused', async (t) => {
  const box = new Sandbox(t);
  const refusals = {
    'percent=101': /percent from 0 to 100/,
    'copies=0': /copies at least 1/,
    'ratio=1e9': /must be at most 1073741824/,
  };
  for (const [param, message] of Object.entries(refusals)) {
    const { code, stdout, stderr } = await box.run(['run', 'hash_join', '--param', param]);
    assert.notEqual(code, 0);
    assert.match(stdout + stderr, message);
  }
});
