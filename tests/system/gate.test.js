// A gate passes only on evidence: nothing that is lost, merged or misread gets through.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { twice } from '../support/benchmarks.js';
import { Sandbox } from '../support/harness.js';
import { gitIn } from '../support/programs.js';

/** Commits the base's files. Answers a function that writes the change's, and runs the gate. */
function gated(t, base) {
  const sandbox = new Sandbox(t);
  const cwd = join(sandbox.dir, 'repo');
  const write = (files) => {
    for (const [name, text] of Object.entries(files)) {
      if (text === null) rmSync(join(cwd, name));
      else sandbox.write(`repo/${name}`, text);
    }
  };
  write(base);
  const git = gitIn(cwd);
  git.commit('base');
  return (change, ...args) => {
    write(change);
    git('add', '-A');
    return sandbox.json(['gate', '--base', 'main', ...args], { cwd });
  };
}

/** The file `out`, from rows like "load 10.000 ms" with more members in JSON after them. */
function out(...rows) {
  const lines = rows.map((row) => {
    const [name, value, unit, more] = row.split(' ');
    return `{"benchmark":"${name}","value":${value},"unit":"${unit}"${more ? `,${more}` : ''}}\n`;
  });
  return { out: lines.join('') };
}

const printing = (t, ...rows) => gated(t, { 'warptrend.yaml': 'run: cat out\n', ...out(...rows) });
const verdicts = ({ comparisons }) => comparisons.map(({ verdict }) => verdict).join(' ');

test('a case that the change lacks, skips or renames fails the gate by name', async (t) => {
  const gate = printing(t, 'load 10.0000 ms', 'save 20.0000 ms');
  for (const change of [
    out('load 10.0000 ms'),
    out('load 10.0000 ms', 'save 20.0000 ms "status":"skipped"'),
    out('load 10.0000 ms', 'store 20.0000 ms'),
    out('load 10.0000 ms', 'save 20.0000 ms "method":"warm"'),
    out('other 1.0000 ms'),
  ]) {
    const { code, markdown } = await gate(change);
    assert.equal(code, 6, change.out);
    assert.match(markdown, /: some cases are missing\n[^]*^- Missing: save$/m);
  }
  const allowed = await gate(out('load 10.0000 ms', 'fresh 1.0000 ms'), '--allow-missing');
  assert.equal(allowed.code, 0);
  assert.match(allowed.markdown, /- Removed: save\n- New: fresh\n/);
  assert.equal((await gate(out('load 15.0000 ms'), '--allow-missing')).code, 1);
  const silent = await gate({ out: '' }, '--allow-missing');
  assert.equal(silent.code, 6);
  assert.match(silent.markdown, /printed none of its results/);
  assert.match((await gate({ 'warptrend.yaml': null })).markdown, /^- Missing: \.$/m);
});

test('a benchmark file that is deleted is missing, and one that is new must work', async (t) => {
  const gate = gated(t, { 'old.c': twice() });
  const renamed = await gate({ 'old.c': null, 'new.c': twice() });
  assert.equal(renamed.code, 6);
  assert.match(renamed.markdown, /- Missing: old\.c\n- New: new\.c\n/);
  assert.equal((await gate({}, '--allow-missing')).code, 0);

  const wrong = twice({ variants: { plain: 'compute(p); p->y[3] += 1;' } });
  assert.equal((await gate({ 'new.c': wrong }, '--allow-missing')).code, 3);
  assert.equal((await gate({ 'new.c': `${twice()} oops` }, '--allow-missing')).code, 6);
});

test('identical code passes without being run, beside code that is', async (t) => {
  const crashing = twice({ variants: { plain: 'compute(p); __builtin_trap();' } });
  const gate = gated(t, { 'still.c': crashing, 'edited.c': twice() });
  const reworded = await gate({ 'still.c': `// Only words.\n${crashing}` });
  assert.equal(reworded.code, 0, reworded.stderr);
  assert.deepEqual(reworded.comparisons, []);
  assert.deepEqual(reworded.identical, [{ benchmark: 'edited.c' }, { benchmark: 'still.c' }]);
  assert.match(reworded.markdown, /: identical code\n/);

  const edited = await gate({ 'edited.c': twice({ variants: { plain: 'p->y[0] = 1;' } }) });
  assert.deepEqual([edited.code, edited.identical], [3, [{ benchmark: 'still.c' }]]);
});

test('a new case of an old benchmark must work too', async (t) => {
  const gate = printing(t, 'load 10.0000 ms');
  const { code, markdown } = await gate(out('load 10.0000 ms', 'save 1.0000 ms "status":"wrong"'));
  assert.equal(code, 3);
  assert.match(markdown, /^\| save .* wrong \|$/m);
});

test('counts are exact, and may be zero or negative', async (t) => {
  const gate = printing(t, 'none 0 allocs', 'few 3 allocs', 'debt -5 points', 'heap 64 B');
  const changed = async (...values) => {
    const [none, few, debt, heap] = values;
    const rows = [`none ${none} allocs`, `few ${few} allocs`, `debt ${debt} points`];
    const outcome = await gate(out(...rows, `heap ${heap} B`));
    return `${outcome.code}: ${verdicts(outcome)}`;
  };
  assert.equal(await changed(0, 3, -5, 63), '0: same same same faster');
  assert.equal(await changed(12, 4, -4, 65), '1: slower slower slower slower');
  assert.equal(await changed(-1, 0, -6, 0), '0: faster faster faster faster');
});

test('a rate that halves is slower, and a unit may follow the magnitude', async (t) => {
  const gate = printing(t, 'copy 1.20000 GB/s', 'heap 900.000 KiB', 'load 900.000 us');
  const outcome = await gate(out('copy 600.000 MB/s', 'heap 1.80000 MiB', 'load 1.80000 MS'));
  assert.equal(verdicts(outcome), 'slower slower slower');
  assert.deepEqual(outcome.comparisons[0].ratio, 2);
});

test('results that differ in method or device are not merged', async (t) => {
  const rows = (slow, fast) =>
    out(
      `gemm ${slow}.000 us "method":"cold"`,
      `gemm ${fast}.000 us "method":"warm"`,
      `gemm ${slow}.000 us "device":"first"`,
      `gemm ${fast}.000 us "device":"second"`,
    );
  const gate = gated(t, { 'warptrend.yaml': 'run: cat out\n', ...rows(100, 10) });
  assert.equal(verdicts(await gate(rows(90, 20))), 'faster slower faster slower');
});

test('rows of one name are repeats only if they agree', async (t) => {
  const gate = printing(t, 'encode 15.0000 ms', 'encode 10.0000 ms', 'encode 11.0000 ms');
  const again = await gate(out('encode 10.0000 ms', 'encode 11.0000 ms', 'encode 15.0000 ms'));
  assert.deepEqual([again.code, verdicts(again)], [0, 'same']);
  const { code, error } = await gate(
    out('encode 10.0000 ms', 'encode 11.0000 ms', 'encode 1000.0000 ms'),
  );
  assert.equal(code, 2);
  assert.match(error, /3 results are named encode, and range from 10\.00 ms to 1\.000 s/);
});

test('the two values of a case show its ratio, also on a machine that drifts', async (t) => {
  const script = (factor) =>
    [
      'echo >> "$WARPTREND_LOCK_DIR/calls"',
      'level=$(($(wc -l < "$WARPTREND_LOCK_DIR/calls") > 11 ? 300 : 100))',
      `echo '{"benchmark":"work","unit":"us","value":'$((level * ${factor}))'.000}'`,
    ].join('\n');
  const gate = gated(t, { 'warptrend.yaml': 'run: sh run.sh\n', 'run.sh': script(1) });
  const [{ a, b, ratio }] = (await gate({ 'run.sh': script(2) })).comparisons;
  assert.equal(ratio, 2);
  assert.equal(b.value / a.value, 2);
});
