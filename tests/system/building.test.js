// How a benchmark is built, and when it is built again.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertAllOk, assertStatus, runFile, runSource, twice } from '../support/benchmarks.js';
import { Sandbox } from '../support/harness.js';

/** A benchmark whose variant reports the value of a C expression, as its reason to skip. */
const telling = (expression, top) =>
  twice({ top, variants: { tells: `wt_skip(run, "%d", ${expression});` } });

/** What it told, and which files were compiled. */
async function observe(...args) {
  const { of, stderr } = await runFile(...args);
  assert.ok(of.tells, stderr);
  const compiled = [...stderr.matchAll(/^compiling (.*)/gm)].map(([, file]) => file);
  return [Number(of.tells.reason), ...compiled];
}

test('a file is compiled again when, and only when, its object could differ', async (t) => {
  const sandbox = new Sandbox(t);
  const compiler = (version, flag) =>
    sandbox.write(
      'bin/cc',
      `#!/bin/sh\n[ "$1" = --version ] && exec echo ${version}\nexec cc ${flag} "$@"\n`,
      { mode: 0o755 },
    );
  sandbox.env.CC = compiler('one', '-DCOMPILER=0');
  sandbox.write('a/twice.c', telling('DEEP + COMPILER + FLAG', '#include "outer.h"'));
  sandbox.write('a/outer.h', '#include "deep.h"\n#ifndef FLAG\n#define FLAG 0\n#endif\n');
  sandbox.write('a/deep.h', '#define DEEP 1\n');
  const run = (...args) => observe(sandbox, 'a/twice.c', args);

  assert.deepEqual(await run(), [1, 'twice.c']);
  assert.deepEqual(await run(), [1], 'unchanged');
  cpSync(join(sandbox.dir, 'a'), join(sandbox.dir, 'b'), { recursive: true });
  assert.deepEqual(await observe(sandbox, 'b/twice.c'), [1], 'a copy');

  sandbox.write('a/deep.h', '#define DEEP 2\n');
  assert.deepEqual(await run(), [2, 'twice.c'], "a header's header");
  sandbox.write('a/deep.h', '#define DEEP 1\n');
  assert.deepEqual(await run(), [1], 'changed back');
  assert.deepEqual(await run('--cflag', '-DFLAG=10'), [11, 'twice.c'], 'a flag');
  compiler('two', '-DCOMPILER=100');
  assert.deepEqual(await run(), [101, 'twice.c'], 'an upgraded compiler');
  rmSync(join(sandbox.data, 'cache'), { recursive: true });
  assert.deepEqual(await run(), [101, 'twice.c'], 'a deleted cache');
});

test('sources, includes and libraries are found, in paths with spaces', async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.env.WARPTREND_DATA = join(sandbox.dir, 'my data');
  const archive = (value) => {
    sandbox.write('my libs/third.c', `int third(void) { return ${value}; }`);
    const cwd = join(sandbox.dir, 'my libs');
    execFileSync('sh', ['-c', 'cc -fPIC -c third.c && ar rcs libthird.a third.o'], { cwd });
  };
  archive(100);
  sandbox.write('my headers/$first #1.h', '#define FIRST 1\nint second(void), third(void);\n');
  sandbox.write('my util/second.c', 'int second(void) { return 10; }');
  const body = telling('FIRST + second() + third()', '#include <$first #1.h>');
  const directives = `// warptrend: sources = "../my util/second.c"
    // warptrend: includes = ../my\\ headers
    /* warptrend: libraries = third */
    // warptrend: ldflags = '-L../my libs'\n`;
  const file = sandbox.write('my bench/a b.c', directives + body);
  assert.deepEqual(await observe(sandbox, file), [111, 'a b.c', '../my util/second.c']);

  sandbox.write('my util/second.c', 'int second(void) { return 20; }');
  archive(200);
  assert.deepEqual(await observe(sandbox, file), [221, '../my util/second.c']);

  // The options' paths start at the working directory instead.
  sandbox.write('my bench/a b.c', body);
  const options = ['--source', 'my util/second.c', '-Imy headers', '-lthird'];
  assert.deepEqual(await observe(sandbox, file, [...options, '--ldflag', '-Lmy libs']), [
    221,
    'a b.c',
  ]);
});

test("a function with the name of one of libc's is the benchmark's own", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write('own.c', 'int step(void) { return 7; }');
  const top = '// warptrend: sources = own.c\nint step(void);';
  const [told] = await observe(sandbox, sandbox.write('twice.c', telling('step()', top)));
  assert.equal(told, 7);
});

test('a compile error is shown as the compiler wrote it, and leaves a gap', async (t) => {
  const sandbox = new Sandbox(t);
  const good = await runSource(sandbox, twice());
  assertAllOk(good);

  const broken = await runSource(sandbox, twice({ variants: { plain: 'p->z = 1;' } }));
  assert.equal(broken.code, 6);
  assert.match(broken.error, /twice does not build/);
  assert.match(broken.stderr, /^twice\.c:7:\d+: error: .*no member named .z./m);
  assert.match(broken.stderr, /p->z = 1; }\n[ |]*\^/);
  assertStatus(broken.of.plain, 'build-failed', /no member named/);
  assert.equal(broken.of.plain.series, good.of.plain.series);
});

test('what else stops a build is named', async (t) => {
  const sandbox = new Sandbox(t);
  const failures = [
    [twice({ top: '#include "absent.h"' }), 6, /absent\.h/],
    [twice({ top: '// warptrend: sources = absent.c' }), 6, /absent\.c/],
    [twice({ top: '// warptrend: libraries = absent' }), 6, /-labsent/],
    [telling('absent()', 'int absent(void);'), 6, /undefined symbol: absent/],
    [twice({ top: '\n// warptrend: source = a.c' }), 2, /twice\.c:2: .*NAME is sources,/],
    [twice({ top: '// warptrend: cflags = "-O2' }), 2, /twice\.c:1: .*quote/],
  ];
  for (const [source, expectedCode, cause] of failures) {
    const { code, stderr } = await runSource(sandbox, source);
    assert.match(stderr, cause);
    assert.equal(code, expectedCode, stderr);
  }
  const { code, error } = await runSource(sandbox, twice(), [], { env: { CC: 'absent-cc' } });
  assert.match(error, /absent-cc/);
  assert.equal(code, 6);
});

test('without a toolkit a .c benchmark runs, and a .cu one says what is missing', async (t) => {
  const sandbox = new Sandbox(t, { CUDA_HOME: '', NVCC: '' });
  sandbox.write('kernels.cu', '#error only for a GPU');
  assertAllOk(await runSource(sandbox, twice({ top: '// warptrend: sources = kernels.cu' })));

  const { code, error } = await runFile(sandbox, sandbox.write('twice.cu', twice()));
  assert.equal(code, 6);
  assert.match(error, /needs the CUDA toolkit.*CUDA_HOME/);
});

test('the toolkit is found around nvcc, or behind a script that runs it', async (t) => {
  const sandbox = new Sandbox(t, { CUDA_HOME: undefined });
  const writeProgram = (path, body) => sandbox.write(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  sandbox.write('plain/include/cuda_runtime_api.h', '#define TOOLKIT 1\n');
  writeProgram('plain/bin/nvcc', 'exit 1');
  sandbox.write('hidden/targets/any/include/cuda_runtime_api.h', '#define TOOLKIT 2\n');
  writeProgram('script/bin/nvcc', `echo '#$ _HERE_=${sandbox.dir}/hidden/bin' >&2`);
  const file = sandbox.write('twice.c', telling('TOOLKIT', '#include <cuda_runtime_api.h>'));

  for (const [directory, toolkit] of Object.entries({ plain: 1, script: 2 })) {
    const env = { PATH: `${sandbox.dir}/${directory}/bin:${process.env.PATH}` };
    assert.deepEqual(await observe(sandbox, file, [], { env }), [toolkit, 'twice.c']);
  }
});
