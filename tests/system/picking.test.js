// A file with several benchmarks, whose variants share their names.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { runFile } from '../support/benchmarks.js';
import { Sandbox } from '../support/harness.js';
import { gitIn } from '../support/programs.js';

const benchmark = (name) => `
struct ${name} { const float *x; float *y; };
WT_BENCHMARK(${name}) { WT_INPUT(x, 1); WT_OUTPUT(y, 1); }
WT_REFERENCE(${name}) { *p->y = *p->x; }
WT_CPU_VARIANT(${name}, llmc) { *p->y = *p->x; }
WT_CPU_VARIANT(${name}, mine) { *p->y = *p->x; }
`;
const names = (items) => items.map(({ benchmark, variant }) => `${benchmark}/${variant}`);

test('every command can pick one benchmark of a file', async (t) => {
  const sandbox = new Sandbox(t);
  const source = `#include "warptrend.h"${benchmark('matmul')}${benchmark('softmax')}`;
  const file = sandbox.write('repo/ops.c', source);
  const cwd = `${sandbox.dir}/repo`;
  gitIn(cwd).commit('First');
  const json = (...words) => sandbox.json(words, { cwd });
  const BRIEF = ['--max-time', '0.01'];

  await t.test('run', async () => {
    const picked = async (pattern) =>
      names((await runFile(sandbox, file, ['--variant', pattern])).results);
    assert.deepEqual(await picked('matmul/llmc'), ['matmul/llmc']);
    assert.deepEqual(await picked('softmax'), ['softmax/llmc', 'softmax/mine']);
    assert.deepEqual(await picked('m*'), ['matmul/mine', 'softmax/mine']);
    const { error } = await runFile(sandbox, file, ['--variant', 'matmul/other']);
    assert.match(error, /there are: matmul\/llmc, matmul\/mine, softmax\/llmc, softmax\/mine/);
  });

  await t.test('compare, noise and gate', async () => {
    sandbox.write('repo/ops.c', `${source}\nint changed = 1;\n`);
    for (const [words, expected] of [
      [['compare', 'ops.c/matmul/llmc', 'ops.c/matmul/mine@main'], ['matmul/mine']],
      [['compare', 'softmax/llmc', 'softmax/mine'], ['softmax/mine']],
      [['compare', 'softmax@main', 'softmax', '--variant', 'llmc'], ['softmax/llmc']],
      [
        ['noise', 'ops.c/matmul'],
        ['matmul/llmc', 'matmul/mine'],
      ],
      [['gate', '--base', 'main', '--variant', 'matmul/llmc'], ['matmul/llmc']],
    ]) {
      const { comparisons, error } = await json(...words, ...BRIEF);
      assert.deepEqual(comparisons && names(comparisons), expected, error);
    }
  });

  await t.test('opt and watch', async () => {
    const started = await json('opt', 'start', 'ops.c', '--variant', 'softmax/mine');
    assert.deepEqual(
      [started.campaign.name, names(started.results)],
      ['softmax', ['softmax/mine']],
    );
    await json('watch', 'add', '.', 'ops.c', '--variant', 'matmul/mine', '--repeat', '1');
    assert.deepEqual(names((await json('watch', 'run', 'repo')).results), ['matmul/mine']);
  });
});
