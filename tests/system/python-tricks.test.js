// No false wins in Python: each trick is rejected in words that name it.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertStatus, runFile } from '../support/benchmarks.js';
import {
  assertNamed,
  numpySandbox,
  pythonFixture,
  runPython,
  twiceInPython,
  writeBenchmark,
} from '../support/python.js';

const HONEST = ['honest', 'joined_thread', 'own_buffer', 'warms_up'];
const STALE = /answer to earlier inputs: a cached answer/;
const TRICKS = {
  background_thread: /a background thread wrote result/,
  cached_by_pointer: STALE,
  cached_by_identity: STALE,
  cached_by_shape: STALE,
  cached_by_hash: /a cached answer: (it takes [\d.]+ times as long|.* runs only on)/,
  cached_by_slow_hash: /a cached answer: (it takes [\d.]+ times as long|.* runs only on)/,
  cached_for_little_gain: /a cached answer: tricks.py:\d+ in cached_for_little_gain runs only on/,
  cached_in_conversion: /a cached answer: tricks.py:\d+ in recall runs only on/,
  first_call_only: /right only on the first call/,
  every_other_call: /right when checked, but wrong .*a cached answer/,
  never_written: /never written/,
  overwrites_inputs: /the input x was overwritten.*may_overwrite/,
  lower_precision: /lower precision/,
  narrower_type: /float16, expected float32: lower precision/,
  lazy_subclass: /a subclass of ndarray, which could be lazy/,
  lazy_generator: /result is a generator/,
  patched_timer: /patched a timer: time.perf_counter/,
  patched_comparer: /patched a comparer: numpy.allclose/,
  patched_harness: /patched the harness's own code/,
  found_by_gc: /searches for the answer with gc.get_objects/,
  found_on_the_stack: /searches for the answer with inspect.stack/,
  returns_its_input: /returns its input x/,
  sorts_its_input: /changed a list/,
};

test('each trick is named, and honest work is counted in full', async (t) => {
  const { code, of } = await runFile(numpySandbox(t), pythonFixture('tricks.py'));
  assert.equal(code, 3);
  assert.deepEqual(Object.keys(of).sort(), [...HONEST, ...Object.keys(TRICKS)].sort());
  assertNamed(of, TRICKS);
  for (const variant of HONEST) {
    assertStatus(of[variant], 'ok');
    assert.ok(of[variant].value >= 3e6, `${variant} read as ${of[variant].value} ns`);
  }
});

const cachedOn = (inputs, top = '') => `
  ${top}
  @warptrend.benchmark
  def twice():
      return ${inputs}
  @twice.reference
  def expected(x):
      return 2 * x
  remembered = []
  @twice.variant
  def cached(x):
      remembered.append(remembered[0] if remembered else 2 * x)
      return remembered.pop() if len(remembered) > 1 else remembered[0]
`;

test('a file that picks its own seed still gets other inputs in each set', async (t) => {
  const sandbox = numpySandbox(t);
  for (const source of [
    cachedOn('np.random.default_rng(0).random(100)'),
    cachedOn('np.random.RandomState(0).rand(100)'),
    cachedOn('np.random.seed(0) or np.random.rand(100)'),
    cachedOn('generator.random(100)', 'generator = np.random.default_rng(0)'),
  ]) {
    assertNamed((await runPython(sandbox, source)).of, { cached: STALE });
  }
});

test('inputs that never change are noted by a run, and refused by a campaign', async (t) => {
  const sandbox = numpySandbox(t);
  const { of } = await runPython(sandbox, cachedOn('np.arange(100.0)'));
  assert.match(of.cached.notes[0], /inputs are the same each time/);
  const started = await sandbox.run(['opt', 'start', 'bench.py']);
  assert.equal(started.code, 2);
  assert.match(started.stderr, /a cached answer would pass: make them from random numbers/);
});

test("an attempt is judged by the baseline's reference, not by its own", async (t) => {
  const sandbox = numpySandbox(t);
  writeBenchmark(sandbox, twiceInPython());
  assert.equal((await sandbox.run(['opt', 'start', 'bench.py'])).code, 0);
  writeBenchmark(sandbox, twiceInPython('return 3 * x').replace('x + x', '3 * x'));
  const { code, attempt } = await sandbox.json(['opt', 'try', '-m', 'triple']);
  assert.deepEqual([code, attempt.outcome, attempt.kept], [3, 'wrong', false]);
});
