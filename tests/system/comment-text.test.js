// What a gate's comment says first, and that it fits.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { compared, OUTCOMES, startCalls } from '../support/forge-checks.js';

const base = 'b'.repeat(40);

test('the verdict leads, changed code comes before moved code, and the rest is folded', async (t) => {
  const comparisons = [
    compared('steady', 'same', 1),
    compared('shifted', 'slower', 1.9, { code: 'moved' }),
    compared('quick', 'faster', 0.5),
    compared('mild', 'slower', 1.1, { code: 'different' }),
    compared('worst', 'slower', 1.5, { differences: ['registers 32 → 64'] }),
  ];
  const answer = { base, comparisons, identical: [{ benchmark: 'sum.cu' }], url: 'https://t/#/1' };
  const text = await startCalls(t)('write', { answer, outcome: OUTCOMES.slower });
  const [shown, folded] = text.split('<details>');
  assert.match(
    shown,
    /^### Performance against bbbbbbb: slower\n\n.*\[Details\]\(https:\/\/t\/#\/1\)/,
  );
  assert.deepEqual(shown.match(/(?<=^\| )[a-z]+/gm), ['worst', 'mild', 'shifted', 'quick']);
  assert.match(shown, /^\| worst .* \+50\.0% \| \+49\.0% to \+51\.0% \| slower \|$/m);
  assert.match(shown, /^- worst: registers 32 → 64\n- shifted: its code is unchanged/m);
  assert.match(shown, /identical code: sum\.cu/);
  assert.match(folded, /^\| steady /m);
});

test('a change whose code is all identical says so', async (t) => {
  const answer = { base, comparisons: [], identical: [{ benchmark: 'sum.cu' }] };
  const text = await startCalls(t)('write', { answer, outcome: OUTCOMES.passed });
  assert.match(text, /^### .*: identical code\n/);
});

test('any number of cases fits any limit, with the worst kept and the folds closed', async (t) => {
  const call = startCalls(t);
  const comparisons = Array.from({ length: 3000 }, (_, i) =>
    compared(`${'ü'.repeat(i % 90)}k${i}`, 'slower', 1.1 + i / 1000, { differences: ['more'] }),
  );
  for (const maxSize of [2000, 2500, 3001, 4000, 9000, 65472]) {
    const answer = { base, comparisons, only_a: comparisons };
    const text = await call('write', { answer, outcome: OUTCOMES.slower, maxSize });
    assert.ok(Buffer.byteLength(text) <= maxSize, `${Buffer.byteLength(text)} of ${maxSize}`);
    assert.match(text, /k2999 \|[^]*\d+ more lines did not fit/);
    assert.equal(text.split('<details>').length, text.split('</details>').length);
  }
});
