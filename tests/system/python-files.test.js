// What a Python benchmark can declare, and what it is told when it goes wrong.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertAllOk, assertStatus, BRIEFLY, runFile } from '../support/benchmarks.js';
import {
  assertNamed,
  numpyPython,
  numpySandbox,
  runPython,
  twiceInPython,
  writeBenchmark,
} from '../support/python.js';

test('a run has times, work, a compilation phase, and the versions it ran with', async (t) => {
  const sandbox = numpySandbox(t);
  const work = '@twice.work\ndef work(n):\n    return 8 * n, n\n';
  const slowOnce = 'calls or calls.append(time.sleep(0.3)); return 2 * x';
  const ran = await runPython(sandbox, twiceInPython(slowOnce, 'import time\ncalls = []') + work);
  assertAllOk(ran);
  const { value, bytes, flops, phases, method, params } = ran.of.plain;
  assert.deepEqual([bytes, flops, method, params], [8000, 1000, 'monotonic/warm', { n: 1000 }]);
  assert.ok(phases.compilation >= 3e8 && value < 1e8, `${phases.compilation} and ${value}`);
  const daemon = await sandbox.serve();
  const { environment } = await daemon.get(`runs/${ran.of.plain.run}`);
  assert.equal(environment.interpreter, numpyPython);
  assert.match(`${environment.python} ${environment.numpy}`, /^3\.\d+\.\d+ \d+\.\d+\.\d+$/);
});

test('scalars, nested arguments, strides and every type arrive as they were made', async (t) => {
  const ran = await runPython(
    numpySandbox(t),
    `
    @warptrend.benchmark(dtype=[np.float16, np.float64, np.int8, np.uint64, np.bool_, np.complex64])
    def mixed(dtype):
        whole = (np.random.rand(12, 10) * 3).astype(dtype)
        views = (whole.T, {"back": whole[::-2, 1::3], "wide": np.broadcast_to(whole[0], (4, 10))})
        return whole, views, whole, np.random.rand(), "text", None
    def describe(whole, views, same, scale, text, nothing):
        assert (text, nothing, same is whole) == ("text", None, True)
        turned, named = views
        strides = [*turned.strides, *named["back"].strides, *named["wide"].strides]
        return {"strides": strides, "scale": scale}, (named["back"], named["wide"].copy()), turned
    @mixed.reference
    def expected(*inputs):
        return describe(*inputs)
    @mixed.variant
    def other_layout(*inputs):
        facts, (back, wide), turned = describe(*inputs)
        assert facts["strides"][2] < 0 and facts["strides"][4] == 0
        return facts, [back.copy(), np.asfortranarray(wide)], turned.copy()
    `,
  );
  assertAllOk(ran);
  assert.match(
    ran.results.map(({ params }) => params.dtype).join(' '),
    /^float16 float64 int8 uint64 bool_? complex64$/,
  );
});

test('shapes may depend on the values', async (t) => {
  const { of } = await runPython(
    numpySandbox(t),
    `
    @warptrend.benchmark
    def keep():
        return np.random.randn(np.random.randint(100, 200))
    keep.unordered()
    @keep.reference
    def expected(x):
        return x[x > 0]
    keep.variant(lambda x: x[x > 0][::-1], name="reversed")
    keep.variant(lambda x: x[x > 0][1:], name="short")
    keep.variant(lambda x: (x[x > 0], 1), name="more")
    `,
  );
  assertStatus(of.reversed, 'ok');
  assertNamed(of, {
    short: /result has the shape \(\d+,\), expected/,
    more: /it returns result\[0\], result\[1\], and the reference result/,
  });
});

test('an input that the reference changes is restored and checked', async (t) => {
  const { of } = await runPython(
    numpySandbox(t),
    `
    @warptrend.benchmark
    def axpy():
        return np.random.rand(100), np.random.rand(100)
    axpy.may_overwrite("x")
    @axpy.reference
    def expected(x, y):
        y += 2 * x
    @axpy.variant
    def in_place(x, y):
        x *= 2
        y += x
    @axpy.variant
    def elsewhere(x, y):
        return y + 2 * x
    `,
  );
  assertStatus(of.in_place, 'ok');
  assertNamed(of, { elsewhere: /^y\[0\] is .* 100 of 100 differ/ });
});

test('state outside the arrays is put back before each call', async (t) => {
  const ran = await runPython(
    numpySandbox(t),
    `
    import dataclasses
    @dataclasses.dataclass
    class Drawn:
        values: np.ndarray
        count: int
    @warptrend.benchmark
    def draw():
        return np.random.default_rng(), ["used"]
    @draw.reference
    @draw.variant
    def plain(generator, log):
        log.append("used")
        return Drawn(generator.random(5), len(log))
    `,
  );
  assertAllOk(ran);
});

test('tolerances, comparers, check cases, own axes, conversion and skipping', async (t) => {
  const sandbox = numpySandbox(t);
  const source = `
    @warptrend.benchmark(n=[64], flip=[False])
    def total(n, flip):
        return np.full(n, np.inf) if warptrend.is_case("huge") else np.random.rand(n)
    total.tolerance(1e-2)
    total.check_case("empty", n=0)
    total.check_case("huge")
    @total.reference
    def expected(x):
        return x.sum()
    total.variant(lambda x: x.sum() * 1.005, name="near")
    total.variant(lambda x: x.sum() * 1.05, name="far")
    total.variant(lambda x: x.max() * 0 + x.sum(), name="careless")
    total.variant(lambda x: min(x.sum(), 1e9), name="capped")
    @total.variant(parts=[2, 4])
    def split(x, n, parts):
        return float(x.reshape(parts, n // parts).sum())
    @total.variant(convert=lambda x: x.tolist())
    def listed(values):
        return sum(values)
    @total.variant
    def picky(x):
        warptrend.skip("not today")

    @warptrend.benchmark
    def smallest():
        return np.random.randint(0, 3, 50)
    smallest.reference(lambda x: x.argmin())
    @smallest.comparer
    def same_value(got, want, x):
        assert x[got] == x[want], "another value"
    smallest.variant(lambda x: len(x) - 1 - x[::-1].argmin(), name="last")
    smallest.variant(lambda x: x.argmax(), name="largest")
  `;
  const { of, results } = await runPython(sandbox, source, [
    '--param',
    'n=1e2',
    '--param',
    'flip=true',
  ]);
  for (const variant of ['near', 'split', 'listed', 'last']) assertStatus(of[variant], 'ok');
  assert.deepEqual(
    results.filter(({ variant }) => variant === 'split').map(({ params }) => params),
    [2, 4].map((parts) => ({ flip: true, n: 100, parts })),
  );
  assert.ok(of.listed.phases.conversion > 0);
  assertStatus(of.picky, 'skipped', /^not today$/);
  assertStatus(of.careless, 'crashed', /check case "empty".*ValueError/);
  assertNamed(of, {
    far: /^result\[0\] is/,
    capped: /on the check case "huge"/,
    largest: /the comparer rejects it: AssertionError: another value/,
  });
});

test("an error shows the user's own traceback, and none of ours", async (t) => {
  const sandbox = numpySandbox(t);
  sandbox.write('helper.py', 'def divide(x):\n    return 1 // 0\n');
  const ran = await runPython(sandbox, twiceInPython('return helper.divide(x)', 'import helper'));
  assertStatus(
    ran.of.plain,
    'crashed',
    /^ZeroDivisionError: .*\(helper.py:2 in divide, from bench.py:14 in plain\)$/,
  );
  assert.match(ran.stderr, /Traceback[^]*bench.py", line 14[^]*return 1 \/\/ 0/);
  assert.doesNotMatch(ran.stderr, /_harness/);

  const failures = {
    'import ctypes; ctypes.string_at(0)': ['crashed', /signal 11|exited with status 1/],
    'raise SystemExit(3)': ['crashed', /^SystemExit: 3/],
    'import os; os._exit(7)': ['crashed', /exited with status 7/],
  };
  for (const [body, [status, reason]] of Object.entries(failures)) {
    assertStatus((await runPython(sandbox, twiceInPython(body))).of.plain, status, reason);
  }
  const badReference = await runPython(sandbox, twiceInPython().replace('x + x', 'x.nothing'));
  assertStatus(badReference.of.plain, 'crashed', /reference or generator failed: AttributeError/);
});

test('a hung variant is ended with all that it started, and the next one runs', async (t) => {
  const sandbox = numpySandbox(t);
  const hang = `child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    open("pid", "w").write(str(child.pid)); child.wait()`;
  const next = `@twice.variant
def after(x):
    assert not os.path.exists("/proc/" + open("pid").read())
    return 2 * x`;
  const source = twiceInPython(hang, 'import os, subprocess') + next;
  const { of } = await runPython(sandbox, source, ['--timeout', '8']);
  assertStatus(of.plain, 'timeout');
  assertStatus(of.after, 'ok');
});

test('a file that cannot be used says why', async (t) => {
  const sandbox = numpySandbox(t);
  const cases = [
    [
      'import no_such_package',
      [],
      6,
      RegExp(`no_such_package' for the interpreter ${numpyPython}`),
    ],
    ['def broken(:', [], 6, /bench.py", line 3[^]*SyntaxError/],
    ['print("a script")', [], 2, /neither a @warptrend.benchmark nor.*warptrend exec/],
    [twiceInPython().replace('@twice.reference', ''), [], 2, /twice has no @twice.reference/],
    [twiceInPython(), ['--param', 'n=many'], 2, /n must be a whole number, not "many"/],
    [twiceInPython(), ['--param', 'm=1'], 2, /no axis named m; there are: n/],
    [`${twiceInPython()}twice.tolerance(2)`, [], 2, /so loose that an output of zeros/],
    [`${twiceInPython()}twice.unordered("y")`, [], 2, /no array is named y; there are: x, result/],
    [twiceInPython(), ['--python', 'python0'], 6, /there is no interpreter python0/],
    [twiceInPython(), ['--python', '/bin/false'], 6, /interpreter \/bin\/false does not start/],
    [twiceInPython(), ['--cflag=-O2'], 2, /compiler options/],
  ];
  for (const [source, args, code, message] of cases) {
    writeBenchmark(sandbox, source);
    const outcome = await sandbox.run(['run', 'bench.py', ...BRIEFLY, ...args]);
    assert.match(outcome.stderr + outcome.stdout, message);
    assert.equal(outcome.code, code, outcome.stderr);
  }
});

test('stale bytecode is never run, and none is written', async (t) => {
  const sandbox = numpySandbox(t);
  const helper = sandbox.write('helper.py', 'FACTOR = 3\n');
  const { mtime } = statSync(helper);
  execFileSync(numpyPython, ['-m', 'py_compile', helper]);
  sandbox.write('helper.py', 'FACTOR = 2\n');
  utimesSync(helper, mtime, mtime);
  sandbox.write('other/__init__.py', '');
  const source = twiceInPython('return helper.FACTOR * x', 'import helper, other');
  assertAllOk(await runPython(sandbox, source));
  assert.ok(!existsSync(join(sandbox.dir, 'other/__pycache__')));
});

test('what a file sets for a library is set before that library is imported', async (t) => {
  const sandbox = numpySandbox(t);
  const atStart = 'assert b"OMP_NUM_THREADS=7" in open("/proc/self/environ", "rb").read()';
  const source = twiceInPython(`${atStart}; return 2 * x`);
  const top = 'import os\nos.environ["OMP_NUM_THREADS"] = "7"\nimport numpy as np, warptrend\n';
  assertAllOk(await runFile(sandbox, sandbox.write('bench.py', top + source)));
});

test('a file with another encoding and other line ends runs as any other', async (t) => {
  const sandbox = numpySandbox(t);
  sandbox.write('lib/scale.py', 'FACTOR = 2\r\n');
  const plain = readFileSync(
    writeBenchmark(sandbox, twiceInPython('return scale.FACTOR * x')),
    'utf8',
  );
  const file = sandbox.write(
    'marked.py',
    `\ufefffrom lib \\\n import (  # f(x)\n  scale,\n)\n${plain}`.replaceAll('\n', '\r\n'),
  );
  assert.equal((await sandbox.run(['opt', 'start', file])).code, 0);
});
