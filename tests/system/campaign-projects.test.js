// Real build systems remember where the original is. Each side must still run its own code.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { Sandbox } from '../support/harness.js';

/** Each side reports the cost that its own code holds, so the ratio shows whose code ran. */
async function assertEachRunsItsOwn(sandbox, options, setCost) {
  const opt = (...args) => sandbox.json(['opt', ...args], options);
  const { code, stderr } = await opt('start', '--edit', 'lib');
  assert.equal(code, 0, stderr);
  setCost(250);
  const { attempt } = await opt('try', '-m', 'cheaper');
  const [{ a, b }] = attempt.comparison.comparisons;
  assert.deepEqual([attempt.outcome, a.value, b.value], ['improved', 1000, 250]);

  setCost(1);
  assert.equal((await opt('report')).final.speedup, 4);
}

test('a CMake project with a shared library', async (t) => {
  const sandbox = new Sandbox(t);
  const cwd = join(sandbox.dir, 'p');
  const setCost = (cost) => sandbox.write('p/lib/cost.c', `int cost(void) { return ${cost}; }\n`);
  setCost(1000);
  sandbox.write(
    'p/CMakeLists.txt',
    `cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(cost SHARED lib/cost.c)
add_executable(bench bench.c)\ntarget_link_libraries(bench cost)\n`,
  );
  sandbox.write(
    'p/bench.c',
    '#include <stdio.h>\nint cost(void);\nint main(void) { printf("%d.00 ns\\n", cost()); }\n',
  );
  const build = 'cmake -B build && cmake --build build';
  sandbox.write(
    'p/warptrend.yaml',
    `build: ${build}\nrun: build/bench\npattern: (?<value>\\S+) (?<unit>ns)
artifacts: [build/bench, build/libcost.so]\n`,
  );
  execFileSync('sh', ['-c', build], { cwd, env: { PATH: process.env.PATH } });
  await assertEachRunsItsOwn(sandbox, { cwd, env: { LD_LIBRARY_PATH: `${cwd}/build` } }, setCost);
});

function pythonPackage(t) {
  const sandbox = new Sandbox(t);
  const setCost = (cost) => sandbox.write('p/lib/work/__init__.py', `COST = ${cost}\n`);
  setCost(1000);
  sandbox.write('p/bench.py', 'import work\nprint(f"{work.COST}.00 ns")\n');
  sandbox.write(
    'p/warptrend.yaml',
    `test: python3 -Sc 'import work; assert work.COST > 0'\nrun: python3 -S bench.py
pattern: (?<value>\\S+) (?<unit>ns)\n`,
  );
  return { sandbox, setCost, cwd: join(sandbox.dir, 'p') };
}

test('a Python package, with the original on the search path', async (t) => {
  const { sandbox, setCost, cwd } = pythonPackage(t);
  await assertEachRunsItsOwn(sandbox, { cwd, env: { PYTHONPATH: `${cwd}/lib` } }, setCost);
});

test('a command that loads an installed copy is refused', async (t) => {
  const { sandbox, cwd } = pythonPackage(t);
  sandbox.write('installed/work.py', 'COST = 7\n');
  const options = { cwd, env: { PYTHONPATH: join(sandbox.dir, 'installed') } };
  const { code, error } = await sandbox.json(['opt', 'start', '--edit', 'lib'], options);
  assert.equal(code, 2);
  assert.match(error, /installed\/work.py in place of its own lib\/work/);
});

test('shared data is not copied, and may not change', async (t) => {
  const sandbox = new Sandbox(t);
  const options = { cwd: join(sandbox.dir, 'p') };
  sandbox.write('p/rows/big', 'x'.repeat(17 << 20));
  sandbox.write('p/lib/run.sh', 'test -s rows/big');
  const start = ['opt', 'start', '--edit', 'lib', '--run', 'sh lib/run.sh'];
  assert.match((await sandbox.json(start, options)).error, /passes 16 MiB/);
  assert.equal((await sandbox.json([...start, '--shared', 'rows'], options)).code, 0);
  sandbox.write('p/rows/big', 'fewer rows');
  sandbox.write('p/lib/run.sh', 'true');
  const { error, code } = await sandbox.json(['opt', 'try', '-m', 'less data'], options);
  assert.deepEqual([code, /shared data is no longer/.test(error)], [2, true]);
});
