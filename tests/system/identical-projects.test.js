// Identical code in commands and Python benchmarks, whose runs may read any file of the project.
import assert from 'node:assert/strict';
import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { BRIEFLY } from '../support/benchmarks.js';
import { Commits } from '../support/commits.js';
import { toolkit } from '../support/gpu.js';
import { needsToolkit, Sandbox } from '../support/harness.js';
import { numpySandbox, twiceInPython } from '../support/python.js';

const manifest = (keys) => JSON.stringify({ name: 'work', results: 'wall', ...keys });

const commandCommits = (t, keys, files = {}) =>
  new Commits(new Sandbox(t), '.', {
    'warptrend.yaml': manifest(keys),
    '.gitignore': '/bench\n/other\n/build\n',
    ...files,
  });

const program = (body = '', top = '') =>
  `#include <stdio.h>\n${top}\nvolatile int sink;\nint main(void) { sink = 3; ${body} }\n`;
const COMPILED = { build: 'cc -g -O2 main.c -o bench', run: './bench' };

test('a program counts, with its command and its data, but not the other programs', async (t) => {
  const keys = { ...COMPILED, build: `${COMPILED.build} && cc other.c -o other` };
  const commits = commandCommits(t, keys, { 'main.c': program(), 'other.c': program() });
  await commits.assertIdentical({
    'main.c': [/^/, '// Works.\n'],
    'other.c': ['3', '4'],
    'README.md': 'Work.\n',
    'docs/guide.md': 'Guide.\n',
    'tools/plot.py': 'print(1)\n',
    '.github/workflows/ci.yml': 'on: push\n',
  });
  await commits.assertDifferent({ 'main.c': ['3', '4'] });
  await commits.assertDifferent({ 'sizes.json': '[1]\n' });
  await commits.assertDifferent({ 'benches/sample.md': 'A parser may read this.\n' });
  await commits.assertDifferent({ 'warptrend.yaml': manifest({ ...keys, environment: ['N=2'] }) });
  await commits.assertDifferent({ 'warptrend.yaml': ['./bench', './bench -x'] });
});

test('a CMake build that holds its own path is known by its sources', async (t) => {
  const commits = commandCommits(
    t,
    { build: 'cmake -B build && cmake --build build', run: 'build/bench' },
    {
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)\nproject(work C)
        add_library(work SHARED work.c)\nadd_executable(bench main.c)
        target_link_libraries(bench work)\nadd_compile_definitions(N=1)\n`,
      'main.c': program('work(); sink = N; if (sink < 0) puts(__FILE__);', 'void work(void);'),
      'work.c': 'volatile int done;\nvoid work(void) { done = 5; }\n',
    },
  );
  await commits.assertIdentical({ 'work.c': [/^/, '// Works.\n'], 'README.md': 'Work.\n' });
  await commits.assertDifferent({ 'main.c': ['sink = 3', 'sink = 4'] });
  await commits.assertDifferent({ 'CMakeLists.txt': ['N=1', 'N=2'] });
  await commits.assertDifferent({ 'work.c': ['5', '6'] });
});

test('the GPU code of a program counts', { skip: needsToolkit }, async (t) => {
  const kernel = 'static __global__ void k(float *y) { *y *= 3.5f; }';
  const commits = commandCommits(
    t,
    { build: `${toolkit}/bin/nvcc -lineinfo main.cu -o bench`, run: './bench' },
    { 'main.cu': program('if (sink < 0) k<<<1, 1>>>(0);', kernel) },
  );
  await commits.assertIdentical({ 'main.cu': [/^/, '// Works.\n'], 'README.md': 'Work.\n' });
  await commits.assertDifferent({ 'main.cu': ['3.5f', '4.5f'] });
  await commits.assertDifferent({
    'warptrend.yaml': ['main.cu', '$PWD/main.cu'],
    'main.cu': ['*y *=', 'if (!y) printf(__FILE__); *y *='],
  });
  await commits.assertIdentical({ 'README.md': 'More work.\n' });
});

const compiled = (body, top) => [COMPILED, { 'main.c': program(body, top) }];
const scripted = (script) => [{ run: 'sh run.sh' }, { 'run.sh': `${script}\n` }];

// Each has a file that would not count, but for the way in which the run reaches it.
const REACHED = {
  'an argument': ['NOTES.md', { ...COMPILED, run: './bench NOTES.md' }, { 'main.c': program() }],
  'an axis': ['NOTES.md', { run: 'cat {file}', axes: { file: ['NOTES.md'] } }],
  'a variable': ['docs/a.md', { run: 'true', environment: ['INPUT=$PWD/docs'] }],
  'a test': ['NOTES.md', { run: 'true', test: 'cat NOTES.md' }],
  'a glob': ['NOTES.md', ...scripted('cat NO*')],
  'a search': ['NOTES.md', ...scripted('grep -r 1')],
  'the whole directory': ['NOTES.md', ...scripted('tar c . | wc')],
  'a comment that is read': ['kernel.c', ...scripted('cat kernel.c')],
  'a makefile': ['NOTES.md', { run: 'make' }, { Makefile: 'all:\n\tcat NOTES.md\n' }],
  'a format': ['a.md', ...compiled('char name[9]; sprintf(name, "%c.md", 94 + sink); puts(name);')],
  'a short string': ['a.md', ...compiled('char name[] = "a.md"; fopen(name, "r");')],
  'a listing': ['NOTES.md', ...compiled('opendir(".");', '#include <dirent.h>')],
};

for (const [way, [name, keys, files]] of Object.entries(REACHED)) {
  test(`a file counts if it is reached by ${way}`, async (t) => {
    const commits = commandCommits(t, keys, { [name]: '// 1\n', ...files });
    await commits.assertIdentical({});
    await commits.assertDifferent({ [name]: '// 2 1\n' });
  });
}

test('so does one that is reached by a link, or by an inherited variable', async (t) => {
  const commits = commandCommits(t, { run: 'cat input' }, { 'a.md': '1', 'b.md': '1' });
  symlinkSync('a.md', join(commits.directory, 'input'));
  commits.git.commit('link');
  await commits.assertIdentical({ 'b.md': '2' });
  await commits.assertDifferent({ 'a.md': '2' });
  commits.sandbox.env.INPUT = join(commits.directory, 'b.md');
  await commits.assertDifferent({ 'b.md': '3' });
});

test('all code counts for a script, and for a program that starts others', async (t) => {
  const starting = compiled('if (sink < 0) system("x");', '#include <stdlib.h>');
  for (const [keys, files] of [scripted('echo $((2 * 3)) "$*"'), starting]) {
    const commits = commandCommits(t, keys, { ...files, 'a.py': 'a = 1\n', 'a.h': 'int a;\n' });
    await commits.assertIdentical({
      'a.py': 'a = 1  # One.\n',
      'a.h': '/* One. */\nint a;\n',
      'README.md': 'Work.\n',
    });
    await commits.assertDifferent({ 'a.py': ['1', '2'] });
    await commits.assertDifferent({ 'a.h': ['int', 'long'] });
  }
});

test('a run that asks git, or has too much data to read, is never called identical', async (t) => {
  await commandCommits(t, ...scripted('git log -1')).assertDifferent({});

  const { sandbox, directory } = commandCommits(t, { run: 'true' });
  const args = ['compare', '.', '.', '--skip-identical', ...BRIEFLY];
  const isIdentical = async () => (await sandbox.json(args, { cwd: directory })).identical_code;
  assert.equal(await isIdentical(), true);
  truncateSync(sandbox.write('repository/large.bin', ''), 2 ** 28 + 1);
  assert.equal(await isIdentical(), false);
});

test('a kept build has the fingerprint of a fresh one', async (t) => {
  const commits = commandCommits(t, { ...COMPILED, test: './bench' }, { 'main.c': program() });
  const run = (...args) => commits.sandbox.json(args, { cwd: commits.directory });
  const started = await run('opt', 'start', '--edit', 'main.c', '--device', 'cpu');
  assert.equal(started.code, 0, started.stderr);
  const compare = () => run('compare', 'work:baseline', '.', '--skip-identical', ...BRIEFLY);
  commits.write({ 'main.c': [/^/, '// Works.\n'] });
  const report = await compare();
  assert.deepEqual([report.identical_code, report.a.rebuilt], [true, false]);
  commits.write({ 'main.c': ['3', '4'] });
  assert.equal((await compare()).identical_code, false);
});

const python = (top) => `import numpy as np\nimport warptrend\n${twiceInPython(undefined, top)}`;

test('a Python benchmark is its modules, sources and data, less their comments', async (t) => {
  const commits = new Commits(numpySandbox(t), 'benchmarks/bench.py', {
    'benchmarks/bench.py': python('from ops import scale'),
    'benchmarks/sibling.py': 'x = 1\n',
    'ops/__init__.py': 'READY = 1\n',
    'ops/scale.py': 'from . import tables\nNOTE = "# 1"\n',
    'ops/tables.py': 'if True:\n    A = 1\nB = 2\n',
  });
  await commits.assertIdentical({
    'benchmarks/bench.py': [/^/, '# Doubles.\n\n'],
    'benchmarks/sibling.py': ['1', '2'],
    'ops/tables.py': ['A = 1', 'A = 1  # One.'],
    'README.md': 'Twice.\n',
  });
  await commits.assertDifferent({ 'ops/tables.py': ['B', '    B'] });
  await commits.assertDifferent({ 'ops/scale.py': ['# 1', '# 2'] });
  await commits.assertDifferent({ 'ops/__init__.py': ['1', '2'] });
  await commits.assertDifferent({ 'ops/kernel.cuh': 'int a;\n' });
  await commits.assertDifferent({ 'tuning.json': '{}\n' });
  await commits.assertDifferent({ 'benchmarks/bench.py': [/^/, 'import importlib\n'] });
  await commits.assertDifferent({ 'benchmarks/sibling.py': ['2', '3'] });
});
