// A copy of a project that would run code from elsewhere is refused, and an honest one never.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Sandbox } from '../support/harness.js';
import { gitIn } from '../support/programs.js';

const PYTHON = execFileSync('python3', ['-c', 'import sys; print(sys.executable, end="")']);
const BENCH = 'import work\nprint(f"{work.COST}.000 ns")\n';
const COMPARE = ['compare', '.@main', '.'];
const START = ['opt', 'start', '--edit', 'src'];

/** A repository `p` with these files. In their texts, HOME is the sandbox. */
function project(t, files, manifest) {
  const box = new Sandbox(t, { PYTHONDONTWRITEBYTECODE: '' });
  const cwd = join(box.dir, 'p');
  const write = (name, text) =>
    box.write(`p/${name}`, text.replaceAll('HOME', box.dir), { mode: 0o755 });
  Object.entries(files).forEach(([name, text]) => write(name, text));
  write('.gitignore', '__pycache__\nbuild\n');
  write('warptrend.yaml', `${manifest}\npattern: (?<value>\\S+) (?<unit>ns)\n`);
  gitIn(cwd).commit('first');
  const json = (...args) => box.json(args, { cwd });
  const assertRefused = async (args, message) => {
    const { code, error, stderr } = await json(...args);
    assert.equal(code, 2, stderr);
    assert.match(error, message);
  };
  const assertAccepted = async (args) => {
    const { code, stderr } = await json(...args);
    assert.equal(code, 0, stderr);
  };
  return { box, cwd, write, json, assertRefused, assertAccepted };
}

/** A package `work` in src, and a site directory with a .pth file of that text. */
function pythonProject(t, pth, manifest = '') {
  const bench = `import site\nsite.addsitedir("HOME/site")\n${BENCH}`;
  const files = { 'bench.py': bench, 'src/work/__init__.py': 'COST = 100\n', '../site/w.pth': pth };
  return project(t, files, `run: ${PYTHON} -S bench.py\n${manifest}`);
}

test('an editable install leads every copy to the original', async (t) => {
  const ownTest = `test: PYTHONPATH=src ${PYTHON} -Sc 'import work'`;
  const { box, write, json, assertRefused, assertAccepted } = pythonProject(
    t,
    'HOME/p/src\n',
    ownTest,
  );
  const message = /uses \S+\/p\/src\/work\/__init__.py in place of its own src\/work\/__init__.py/;
  await assertAccepted(['run', '.']);
  await assertRefused(START, message);
  await assertRefused(COMPARE, message);
  write('src/work/__init__.py', 'COST = 50\n');
  await assertRefused(['gate', '--base', 'main'], message);
  const daemon = await box.serve();
  await assertRefused(['compare', '.', '.', '--server', daemon.url], message);
  assert.deepEqual((await daemon.get('campaigns')).items, []);

  const advice = ['--env', 'PYTHONPATH=$PWD/src'];
  await assertAccepted([...COMPARE, ...advice]);
  assert.equal((await json(...START, ...advice)).outcome, 'baseline');
});

test('an installed copy is refused, also if it comes after the campaign', async (t) => {
  const { write, assertRefused, assertAccepted } = pythonProject(t, '');
  write('bench.py', `import sys\nsys.path += ["HOME/site", "src"]\n${BENCH}`);
  await assertAccepted([...START, '--name', 'c']);
  write('../site/work/__init__.py', 'COST = 7\n');
  write('src/work/__init__.py', 'COST = 50\n');
  const message = /uses \S+\/site\/work\/__init__.py in place of its own src\/work/;
  await assertRefused(COMPARE, message);
  await assertRefused(['compare', 'c:baseline', 'c:best'], message);
  await assertRefused(['opt', 'try', '-m', 'cheaper'], message);
});

test('the original by its absolute path', async (t) => {
  const files = { 'src/work.sh': 'echo 5.000 ns\n' };
  const { assertRefused } = project(t, files, 'run: sh HOME/p/src/work.sh');
  const message = /uses \S+\/p\/src\/work.sh in place of its own src\/work.sh/;
  await assertRefused(COMPARE, message);
  await assertRefused(START, message);
});

test('an installed library or program, and a build of the original', async (t) => {
  const files = {
    'src/cost.c': 'int cost(void) { return 5; }\n',
    'src/main.c':
      '#include <stdio.h>\nint cost(void);\nint main() { printf("%d.000 ns", cost()); }',
    'build.sh': `mkdir -p $1 && cc -shared -fPIC src/cost.c -o $1/libcost.so &&
cc src/main.c -L$1 -lcost -o $1/costbench\n`,
  };
  const { box, cwd, assertRefused, assertAccepted } = project(t, files, 'build: sh build.sh build');
  const installed = join(box.dir, 'installed');
  execFileSync('sh', ['build.sh', installed], { cwd, env: { PATH: process.env.PATH } });
  const running = (line) => [...COMPARE, '--run', line];
  await assertAccepted(running('LD_LIBRARY_PATH=build build/costbench'));
  const alone = ['--build', 'sh build.sh build && cc src/*.c -o build/alone'];
  const tool = `LD_LIBRARY_PATH=${installed} ${installed}/costbench >/dev/null`;
  await assertAccepted([...running(`${tool} && build/alone`), ...alone]);
  await assertRefused(
    running(`LD_LIBRARY_PATH=${installed} build/costbench`),
    /uses \S+\/installed\/libcost.so in place of its own build\/libcost.so/,
  );
  await assertRefused(
    running(`PATH=${installed} LD_LIBRARY_PATH=${installed} costbench`),
    /in place of its own build\/costbench/,
  );
  await assertRefused(
    [...running('./a.out'), '--build', `cc ${cwd}/src/cost.c ${cwd}/src/main.c`],
    /uses \S+\/p\/src\/cost.c in place of its own src\/cost.c/,
  );
});

test('a campaign whose editable files make no difference', async (t) => {
  const files = { 'src/work.sh': 'echo 5.000 ns\n', '../installed/other.sh': 'echo 5.000 ns\n' };
  const manifest = 'test: sh src/work.sh\nrun: sh HOME/installed/other.sh';
  await project(t, files, manifest).assertRefused(START, /every file under --edit spoilt/);
});

test('honest projects are not refused', async (t) => {
  const { box, cwd, write, assertAccepted } = project(
    t,
    {
      'bench/main.py': `import sys
sys.path += ["HOME/site", "src"]
import colorsys, dependency, triton, vendored
open("HOME/p/rows.txt").read()
open("HOME/calls", "a").write("x")
try:
    import work
    print(f"{work.COST}.000 ns")
except SyntaxError:
    print("900.000 ns")
`,
      'rows.txt': 'data, by an absolute path',
      'src/work/__init__.py': 'COST = 100\n',
      'src/work/dependency.py': '',
      'colorsys.py': '',
      'backends/dependency/__init__.py': '',
      'third_party/vendored/setup.py': '',
      'third_party/vendored/vendored.py': '',
      'unused.sh': '',
      'src/triton/__init__.py': '',
      'src/triton/matmul.py': '',
      'src/triton/softmax.py': '',
      '../site/triton/__init__.py': '',
      '../site/triton/language.py': '',
      '../site/dependency/__init__.py': '',
      '../site/vendored.py': '',
    },
    `run: ${PYTHON} -S bench/main.py`,
  );
  await assertAccepted(START);

  write('../calls', '');
  const { code, comparisons } = await box.json(COMPARE, { cwd });
  const calls = readFileSync(join(box.dir, 'calls'), 'utf8').length;
  assert.deepEqual([code, calls], [0, 2 * (comparisons[0].rounds + 1) + 1], 'one run more');

  const install = 'mkdir -p HOME/site/work && cp src/work/* HOME/site/work/ || true';
  write('install.sh', `${install}\n${PYTHON} -S bench/main.py\n`);
  await assertAccepted([...COMPARE, '--run', `sh ${cwd}/install.sh`]);
});
