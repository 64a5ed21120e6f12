// A GPU that misbehaves gives no number, or a marked one, and costs no other variant its own.
import assert from 'node:assert/strict';

import {
  ALWAYS,
  assertMeasured,
  assertStatus,
  assertVoid,
  gpuBenchmark,
  gpuFixture,
  PLAIN,
  scenarios,
  spinNanoseconds,
} from '../support/gpu.js';

const spin = gpuBenchmark('spin.cu');

scenarios('doubtful records', async (box, scenario) => {
  await scenario('dropped records void the result', { 'drop-records': ALWAYS }, async () => {
    const { code, result } = await box.measure(spin, PLAIN);
    assertVoid(result('plain'), 'disturbed', /dropped/);
    assert.equal(code, 4);
  });

  await scenario('zero timestamps void the result', { 'zero-timestamps': ALWAYS }, async () => {
    assertVoid((await box.measure(spin, PLAIN)).result('plain'), 'disturbed', /zero/);
  });

  await scenario('one dropped record is retried', { 'drop-records': 1 }, async () => {
    assertMeasured(await box.measure(spin, PLAIN));
  });

  await scenario('no GPU work voids the result', {}, async () => {
    const { result } = await box.measure(gpuFixture('idle.cu'));
    assertVoid(result('nothing'), 'wrong', /no GPU work/);
  });

  await scenario('events never stand in for CUPTI unasked', { 'other-profiler': 1 }, async () => {
    const refused = await box.run(['run', spin, '--device', '0', ...PLAIN]);
    assert.equal(refused.code, 6);
    assert.match(refused.stdout + refused.stderr, /another profiler/);

    const asked = await box.measure(spin, [...PLAIN, '--timer', 'events']);
    assertStatus(asked.result('plain'), 'ok');
    assert.match(asked.result('plain').notes.join(), /events miss work on a non-blocking stream/);
  });
});

scenarios('an honest variant is measured', async (box, scenario) => {
  await scenario('on a GPU whose clocks are slow to rise', { waking: 50 }, async () => {
    // Its warm-up, a tenth of this time, outlasts the waking.
    assertMeasured(await box.measure(spin, ['--variant', 'plain', '--max-time', '0.5']));
  });

  await scenario('where no L2 can be set aside', { 'no-persisting-l2': 1 }, async () => {
    assertMeasured(await box.measure(spin, PLAIN));
  });

  await scenario('when the driver launches by itself', { 'internal-launches': 1 }, async () => {
    const { result } = await box.measure(spin, ['--variant', 'driver', '--max-time', '0.02']);
    assertStatus(result('driver'), 'ok');
    assert.equal(result('driver').value, spinNanoseconds(100));
  });
});

scenarios('a fault costs one variant', async (box, scenario) => {
  const THREE = [...PLAIN, '--variant', 'graph', '--variant', 'driver'];
  const statuses = ({ results }) => results.map(({ status }) => status);

  await scenario('a sticky error', { 'sticky-error': 1 }, async () => {
    const outcome = await box.measure(spin, THREE);
    assert.deepEqual(statuses(outcome), ['crashed', 'ok', 'ok']);
    assertVoid(outcome.results[0], 'crashed', /illegal memory access/);
    assert.equal(outcome.code, 6);
  });

  await scenario('a hang', { hang: 1 }, async () => {
    const outcome = await box.measure(spin, [...THREE, '--timeout', '4']);
    assert.deepEqual(statuses(outcome), ['timeout', 'ok', 'ok']);
    assert.equal(outcome.code, 6);

    const [{ pid }] = box.events('hang');
    assert.throws(() => process.kill(Number(pid), 0), { code: 'ESRCH' });
  });
});
