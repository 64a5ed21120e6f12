// Identical and moved code in compiled benchmarks, with the real compilers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { BRIEFLY, twice } from '../support/benchmarks.js';
import { Commits } from '../support/commits.js';
import { gpuBenchmark, GpuSandbox } from '../support/gpu.js';
import { needsToolkit, program, Sandbox } from '../support/harness.js';
import { gitIn } from '../support/programs.js';

const fileCommits = (t, parts, files = {}) =>
  new Commits(new Sandbox(t), 'twice.c', { 'twice.c': twice(parts), ...files });

const SINK = 'static volatile int sink;';

test('comments, names and other files leave code identical, and nothing is run', async (t) => {
  const commits = fileCommits(t, { top: 'static int unused(void) { return 1; }' });
  const report = await commits.assertIdentical({
    'twice.c': ['#include', '// Doubles.\n\n#include'],
    'other.c': 'int other;\n',
    'table.csv': '1\n',
  });
  assert.deepEqual([report.comparisons, report.code], [[], 0]);
  await commits.assertIdentical({ 'twice.c': [/compute/g, 'double_all'] });
  await commits.assertIdentical({ 'twice.c': ['return 1', 'return 2'] });
  const args = ['compare', 'twice.c@HEAD~1', 'twice.c', ...BRIEFLY];
  const { stdout } = await commits.sandbox.run(args, { cwd: commits.directory });
  assert.match(stdout, /identical code, so any difference in time is noise/);
  assert.deepEqual(await commits.codes({ 'other.c': '' }), { plain: 'identical' });
});

test('one constant, string, callee, size or flag makes it different', async (t) => {
  const commits = fileCommits(
    t,
    {
      top: `#include "rounds.h"\n#include <stdlib.h>\n${SINK}
        static volatile double real; static const int table[] = {1, 2, 3}; static char room[64];`,
      variants: {
        plain: `compute(p); sink = ROUNDS + table[sink % 3] + room[sink % 9]++ + !getenv("ONE");
          real = sin(real * 1.25);`,
      },
    },
    { 'rounds.h': '#define ROUNDS 3\n' },
  );
  await commits.assertDifferent({ 'rounds.h': ['3', '6'] });
  for (const change of [
    ['1.25', '1.26'],
    ['"ONE"', '"TWO"'],
    ['sin(', 'cos('],
    ['{1, 2, 3}', '{1, 2, 4}'],
    ['room[64]', 'room[96]'],
    ['n, 100', 'n, 100, 200'],
    [/^/, '// warptrend: cflags = -O1\n'],
    [/^/, '// warptrend: ldflags = -Wl,-z,now\n'],
  ]) {
    await commits.assertDifferent({ 'twice.c': change });
  }
});

test('a tuned line makes it different, although it is a comment', async (t) => {
  const line = '// warptrend: tuned = twice/plain step=1';
  const bottom = `WT_CONFIGURE(twice, plain) { WT_AXIS(step, 1, 2); }\n${line}`;
  const commits = fileCommits(t, { fields: 'int step;', bottom });
  await commits.assertDifferent({ 'twice.c': ['step=1', 'step=2'] });
});

test('two variants of one build are not identical', async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write(
    'twice.c',
    twice({ top: SINK, variants: { a: 'compute(p);', b: 'compute(p); sink++;' } }),
  );
  const report = await sandbox.json([
    'compare',
    'twice.c/a',
    'twice.c/b',
    '--skip-identical',
    ...BRIEFLY,
  ]);
  assert.deepEqual([report.identical_code, report.comparisons[0].code], [false, 'different']);
});

test('a variant has moved only if it and all that it calls are unchanged, elsewhere', async (t) => {
  const commits = fileCommits(t, {
    top: `// warptrend: cflags = -fno-toplevel-reorder\n${SINK}
      __attribute__((noinline)) static void leaf(void) { sink = 1; }
      static void (*volatile indirect)(void) = leaf;`,
    variants: { first: 'compute(p); sink = 7;', last: 'compute(p); indirect();' },
  });
  assert.deepEqual(await commits.codes({ 'twice.c': ['= 7', '= 8'] }), {
    first: 'different',
    last: undefined,
  });
  assert.deepEqual(await commits.codes({ 'twice.c': ['sink = 8;', 'sink++;'.repeat(40)] }), {
    first: 'different',
    last: 'moved',
  });
  assert.deepEqual(await commits.codes({ 'twice.c': ['sink = 1', 'sink = 2'] }), {
    first: undefined,
    last: 'different',
  });
  for (const added of [
    'WT_SETUP(twice, last) { sink = 3; }',
    'WT_GENERATOR(twice) { ((float *)p->x)[0] = 0; }',
    '__attribute__((constructor)) static void early(void) { sink = 4; }',
  ]) {
    assert.equal((await commits.codes({ 'twice.c': [/$/, added] })).last, 'different', added);
  }
});

test('the build that a watch keeps has the fingerprint of a fresh one', async (t) => {
  const commits = fileCommits(t, {});
  const { sandbox, directory } = commits;
  await sandbox.run(['watch', 'add', directory, 'twice.c', '--name', 'w', '--device', 'cpu']);
  const night = await sandbox.run(['watch', 'run', 'w']);
  assert.equal(night.code, 0, night.stderr);
  commits.write({ 'twice.c': [/^/, '// Doubles.\n'] });
  const daemon = await sandbox.serve();
  const sides = { a: { checkpoint: 1 }, b: { benchmark: `${directory}/twice.c` } };
  const { id } = await daemon.post('jobs', { kind: 'compare', ...sides, skip_identical: true });
  const { result } = await daemon.job(id);
  assert.deepEqual([result.identical_code, result.rounds, result.a.rebuilt], [true, 0, false]);
});

test('another machine says the same', async (t) => {
  const commits = fileCommits(t, { top: SINK, variants: { plain: 'compute(p); sink = 1;' } });
  const { dir, env } = commits.sandbox;
  commits.sandbox.write('bin/ssh', `#!/bin/sh\nexec ${program} agent\n`, { mode: 0o755 });
  Object.assign(env, { PATH: `${dir}/bin:${env.PATH}`, XDG_CACHE_HOME: `${dir}/far` });
  commits.device = 'ssh://far/cpu';
  const report = await commits.assertIdentical({ 'twice.c': [/^/, '// Doubles.\n'] });
  assert.match(report.stderr, /running on/);
  assert.deepEqual(await commits.codes({ 'twice.c': ['= 1', '= 2'] }), { plain: 'different' });
});

for (const kind of ['STATIC', 'SHARED']) {
  test(`a ${kind} library of a CMake project counts, wherever it was built`, async (t) => {
    const commits = fileCommits(
      t,
      {
        top: '// warptrend: cmake = . work\nint work(int);',
        variants: { plain: 'compute(p); work(p->n);' },
      },
      {
        'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)\nproject(work C)
          add_library(work ${kind} work.c)\n`,
        'work.c':
          '#include <stdio.h>\nint work(int n) { return n < 0 ? puts(__FILE__) : 3 * n; }\n',
      },
    );
    await commits.assertIdentical({ 'twice.c': [/^/, '// Doubles.\n'], 'README.md': 'Work.\n' });
    await commits.assertDifferent({ 'work.c': ['3 * n', '5 * n'] });
  });
}

test('data counts if the benchmark opens files', async (t) => {
  const commits = fileCommits(
    t,
    {
      top: '#include <stdio.h>',
      bottom: 'WT_SETUP(twice, plain) { if (p->n < 0) fopen("a", "r"); }',
    },
    { 'sizes.txt': '1\n' },
  );
  await commits.assertIdentical({ 'README.md': 'Twice.\n' });
  await commits.assertDifferent({ 'sizes.txt': '2\n' });
});

test('code that cannot be read is never called identical', async (t) => {
  const optimized = fileCommits(t, { top: '// warptrend: cflags = -flto' });
  const report = await optimized.assertDifferent({ 'README.md': 'Twice.\n' });
  assert.equal(report.comparisons[0].code, undefined);

  const commits = fileCommits(t, {
    top: '// warptrend: libraries = work\nint work(void);',
    variants: { plain: 'compute(p); work();' },
  });
  const { dir, env } = commits.sandbox;
  commits.sandbox.write('work.c', 'int work(void) { return 1; }\n');
  execFileSync('sh', ['-c', 'cc -fPIC -c work.c && ar rc libwork.a work.o'], { cwd: dir });
  env.LIBRARY_PATH = dir;
  await commits.assertDifferent({ 'README.md': 'Twice.\n' });
});

// The launches are compiled, and never reached: there is no GPU.
const launching = (kernel) => `compute(p); if (p->n < 0) ${kernel}<<<1, 32>>>(p->y);`;
const CUDA = twice({
  top: `__constant__ float factor = 2;
    namespace { __global__ void hidden(float *y) { y[threadIdx.x] *= 3.5f; } }
    static __global__ void own(float *y) { y[threadIdx.x] += factor * 1.5f; }`,
  variants: { one: launching('hidden'), two: launching('own') },
});

test('GPU code counts, but not its line numbers or paths', { skip: needsToolkit }, async (t) => {
  const commits = new Commits(new Sandbox(t), 'twice.cu', { 'twice.cu': CUDA });
  const change = (...parts) => commits.codes({ 'twice.cu': parts });
  await commits.assertIdentical({ 'twice.cu': [/^/, '// Doubles.\n\n'] });
  assert.deepEqual(await change('3.5f', '4.5f'), { one: 'different', two: undefined });
  assert.deepEqual(await change('factor = 2', 'factor = 3'), {
    one: 'different',
    two: 'different',
  });
  const longer = 'for (int i = 0; i < y[0]; i++) y[i] = sqrtf(y[i + 1]); y[threadIdx.x] *=';
  assert.deepEqual(await change('y[threadIdx.x] *=', longer), { one: 'different', two: 'moved' });
  const added = await change(/$/, '__global__ void added(float *y) { *y = 1; }');
  assert.deepEqual(added, { one: 'moved', two: 'moved' });
});

test('so does relocatable GPU code', { skip: needsToolkit }, async (t) => {
  const commits = new Commits(new Sandbox(t), 'twice.cu', {
    'twice.cu': `// warptrend: nvccflags = -rdc=true\n${CUDA}`,
  });
  await commits.assertIdentical({ 'twice.cu': [/^/, '// Doubles.\n\n'] });
  await commits.assertDifferent({ 'twice.cu': ['3.5f', '4.5f'] });
});

test('identical code does not wait for a busy GPU', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  box.set('tenants', 1);
  box.set('tenant-load', 50);
  // A copy, since this repository's build outputs would count as its data.
  const [spin] = ['spin.cu', 'spin.cuh'].map((name) =>
    box.write(`repo/${name}`, readFileSync(gpuBenchmark(name))),
  );
  gitIn(join(box.dir, 'repo')).commit('First');
  const args = ['compare', spin, spin, '--device', '0', '--wait', '0'];
  const report = await box.json([...args, '--skip-identical']);
  assert.deepEqual([report.identical_code, report.code], [true, 0], report.stderr);
  assert.deepEqual(box.events('context'), []);
  assert.match((await box.run(args)).stderr, /stayed busy/);
});
