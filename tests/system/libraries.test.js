// Benchmarks around a team's own code: its kernel files, its libraries and its CMake project.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertAllOk, assertStatus, runFile, twice } from '../support/benchmarks.js';
import { gpuBenchmark, GpuSandbox } from '../support/gpu.js';
import { needsToolkit, root, Sandbox } from '../support/harness.js';
import { gitIn } from '../support/programs.js';

const REAL_NVCC = { env: { NVCC: undefined } };

/** A repository whose library multiplies, through a second one, by what `setFactor` last said. Only 2 is right. */
function makeProject(sandbox, kind, directives) {
  sandbox.write('repo/.gitignore', 'build\n');
  sandbox.write(
    'repo/lib/CMakeLists.txt',
    `cmake_minimum_required(VERSION 3.18)
project(scale C)
add_library(factors ${kind} factors.c)
add_library(scale ${kind} scale.c)
target_link_libraries(scale PRIVATE factors)
target_include_directories(scale PUBLIC include)
`,
  );
  sandbox.write('repo/lib/include/scale.h', 'float scale(float x);\n');
  sandbox.write(
    'repo/lib/scale.c',
    'extern float factors[];\nfloat scale(float x) { return factors[x == x] * x; }\n',
  );
  const setFactor = (factor) =>
    sandbox.write('repo/lib/factors.c', `float factors[] = {0, ${factor}};\n`);
  setFactor(2);
  const file = sandbox.write(
    'repo/bench/twice.c',
    twice({
      top: `${directives.map((line) => `// warptrend: ${line}\n`).join('')}#include "scale.h"`,
      variants: { library: 'for (int i = 0; i < p->n; i++) p->y[i] = scale(p->x[i]);' },
    }),
  );
  const cwd = join(sandbox.dir, 'repo');
  gitIn(cwd).commit('First');
  const cmake = (...options) => {
    execFileSync('cmake', ['-S', 'lib', '-B', 'build', ...options], { cwd });
    execFileSync('cmake', ['--build', 'build'], { cwd });
  };
  const json = (...words) => sandbox.json(words, { cwd });
  return { file, setFactor, cmake, json };
}

for (const kind of ['STATIC', 'SHARED']) {
  test(`a ${kind} library of a CMake project is built for each revision`, async (t) => {
    const sandbox = new Sandbox(t);
    const { file, setFactor, json } = makeProject(sandbox, kind, ['cmake = ../lib scale']);
    assertAllOk(await runFile(sandbox, file));
    assert.equal((await json('opt', 'start', file)).outcome, 'baseline');

    setFactor(3);
    const { comparisons } = await json('gate', '--base', 'main');
    assert.deepEqual([comparisons[0].verdict, comparisons[0].failed_side], ['wrong', 'b']);
    const { attempt } = await json('opt', 'try', '-m', 'Triple it');
    assert.equal(attempt.outcome, 'wrong');
    assert.match(attempt.diff, /\+float factors\[\] = \{0, 3\}/);

    setFactor('oops');
    assertStatus((await runFile(sandbox, file)).results[0], 'build-failed', /oops/);
  });
}

test('a library that was built beforehand', async (t) => {
  const sandbox = new Sandbox(t);
  const { file, setFactor, cmake, json } = makeProject(sandbox, '', ['includes = ../lib/include']);
  const run = (...options) => runFile(sandbox, file, options);

  await t.test('is missed by name', async () => {
    const { results } = await run('-l', 'repo/build/libscale.a');
    assertStatus(results[0], 'build-failed', /no library \.\.\/build\/libscale\.a.*cmake = /);
  });

  await t.test('must be position-independent if it is static', async () => {
    cmake('-DCMAKE_C_FLAGS=-fno-pic');
    const { results } = await run('-l', 'repo/build/libscale.a');
    assertStatus(results[0], 'build-failed', /CMAKE_POSITION_INDEPENDENT_CODE=ON/);
    cmake('-DCMAKE_C_FLAGS=', '-DCMAKE_POSITION_INDEPENDENT_CODE=ON');
    assertAllOk(await run('-l', 'repo/build/libfactors.a', '-l', 'repo/build/libscale.a'));
  });

  await t.test('stays as it was in a checkpoint, whatever the library path holds', async () => {
    cmake('-DBUILD_SHARED_LIBS=ON');
    const started = await json('opt', 'start', file, '--ldflag', '-Lbuild', '-l', 'scale');
    assert.equal(started.outcome, 'baseline', started.stderr);
    setFactor(3);
    cmake();
    sandbox.env.LD_LIBRARY_PATH = join(sandbox.dir, 'repo/build');
    const { attempt, error } = await json('opt', 'try', '-m', 'Triple it');
    assert.equal(attempt?.outcome, 'wrong', error);
  });
});

test('CUDA code that exists already', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const example = join(root, 'examples/existing/rmsnorm.cu');

  // Device code from the real nvcc loads and launches here, but computes nothing.
  async function assertLaunches(file, options = []) {
    const { results, stderr } = await box.measure(file, options, REAL_NVCC);
    assert.match(results[0].reason, /never written/, stderr);
  }

  await t.test('the worked example is right, and the real nvcc builds it', async () => {
    const options = ['--param', 'rows=2', '--max-time', '0.01'];
    assertAllOk(await box.measure(example, options));
    await assertLaunches(example, options);
  });

  await t.test('relocatable device code links', async () => {
    await assertLaunches(gpuBenchmark('relocatable.cu'));
    await assertLaunches(gpuBenchmark('relocatable.cu'), ['--nvccflag', '-dc']);
  });

  await t.test("so does a separable library of CMake's, called from C", async () => {
    box.write(
      'lib/CMakeLists.txt',
      `cmake_minimum_required(VERSION 3.18)
project(kernels CUDA)
add_library(kernels STATIC launch.cu ${gpuBenchmark('relocatable_twice.cu')})
set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
`,
    );
    box.write(
      'lib/launch.cu',
      `__device__ float twice(float);
__global__ void apply(const float *x, float *y) { y[threadIdx.x] = twice(x[threadIdx.x]); }
extern "C" void launch(const float *x, float *y, int n) { apply<<<1, n>>>(x, y); }
`,
    );
    const source = twice({
      top: '// warptrend: cmake = lib kernels\nvoid launch(const float *x, float *y, int n);',
      bottom: 'WT_GPU_VARIANT(twice, library) { launch(p->x, p->y, p->n); }',
    });
    await assertLaunches(box.write('twice.c', source));
  });
});
