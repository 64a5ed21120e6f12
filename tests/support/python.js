// Sandboxes with an interpreter, and small benchmarks for it.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';

import { runFile } from './benchmarks.js';
import { root, Sandbox } from './harness.js';

export const pythonFixture = (name) => join(root, 'tests/system/fixtures/python', name);

function findNumPy() {
  for (const name of ['python3', '/usr/bin/python3']) {
    const script = 'import numpy, sys; print(sys.executable, end="")';
    const { status, stdout } = spawnSync(name, ['-c', script], { encoding: 'utf8' });
    if (status === 0) return stdout;
  }
  return assert.fail('no python3 has NumPy: run deploy/install-deps test');
}

export const numpyPython = findNumPy();

/** The test build's harness is sanitized, and ASan must be loaded before the interpreter starts. */
export function useNumPy(sandbox, name = 'bin/python') {
  const runtime = execFileSync('cc', ['-print-file-name=libasan.so'], { encoding: 'utf8' }).trim();
  const script = `#!/bin/sh\nLD_PRELOAD=${runtime} ASAN_OPTIONS=detect_leaks=0 exec ${numpyPython} "$@"\n`;
  sandbox.env.WARPTREND_PYTHON = sandbox.write(name, script, { mode: 0o755 });
  sandbox.env.OPENBLAS_NUM_THREADS = '1';
  return sandbox;
}

export const numpySandbox = (t) => useNumPy(new Sandbox(t));

/** The interpreter that `make test-python` installs, with PyTorch, Triton and JAX. */
export const fullPython = join(
  process.env.PYTHON_ENV ?? join(root, 'build/conda/python'),
  'bin/python',
);

export const fullSandbox = (t) =>
  new Sandbox(t, { WARPTREND_PYTHON: fullPython, OMP_NUM_THREADS: '1' });

/** Lines of a template literal, without the indentation that they share. */
export function dedent(text) {
  const margins = text.match(/^ *(?=\S)/gm)?.map(({ length }) => length) ?? [];
  return text.replace(RegExp(`^ {${Math.min(...margins, 80)}}`, 'gm'), '');
}

/** Writes a file that begins by importing NumPy and warptrend. */
export function writeBenchmark(sandbox, body, name = 'bench.py') {
  return sandbox.write(name, `import numpy as np\nimport warptrend\n${dedent(body)}`);
}

export function runPython(sandbox, body, args, options) {
  return runFile(sandbox, writeBenchmark(sandbox, body), args, options);
}

/** The benchmark `twice`, y = 2x, with a variant `plain` whose body is given. */
export function twiceInPython(body = 'return 2 * x', top = '') {
  return `${top}
@warptrend.benchmark(n=[1000])
def twice(n):
    return np.random.rand(n).astype(np.float32)

@twice.reference
def expected(x):
    return x + x

@twice.variant
def plain(x):
    ${body}
`;
}

/** Asserts `{variant: pattern}`: each is wrong, for a reason that matches. */
export function assertNamed(of, tricks) {
  for (const [variant, trick] of Object.entries(tricks)) {
    assert.equal(of[variant]?.status, 'wrong', `${variant}: ${of[variant]?.reason}`);
    assert.match(of[variant].reason, trick, `${variant}: ${of[variant].reason}`);
    assert.equal(of[variant].value, null);
  }
}
