// A GPU that misbehaves gives no number, or a marked one, and costs no other variant its own.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  assertStatus,
  gpuBenchmark,
  gpuFixture,
  GpuSandbox,
  spinNanoseconds,
} from '../support/gpu.js';
import { eventually, needsToolkit } from '../support/harness.js';

const ALWAYS = -1;
const spin = gpuBenchmark('spin.cu');
const PLAIN = ['--variant', 'plain', '--max-time', '0.02'];

/** Runs `body` with a way to make subtests that share builds, each on a machine with `settings`. */
function scenarios(title, body) {
  test(title, { skip: needsToolkit }, async (t) => {
    const box = new GpuSandbox(t);
    await body(box, (name, settings, check) =>
      t.test(name, () => {
        box.resetMachine();
        for (const [setting, value] of Object.entries(settings)) box.set(setting, value);
        return check();
      }),
    );
  });
}

function assertVoid(result, status, reason) {
  assertStatus(result, status);
  assert.match(result.reason, reason);
  assert.equal(result.value, null);
}

function assertMeasured({ code, stderr, result }) {
  assertStatus(result('plain'), 'ok');
  assert.equal(result('plain').value, spinNanoseconds(100));
  assert.equal(code, 0, stderr);
}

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

scenarios('a shared or throttled GPU', async (box, scenario) => {
  await scenario('a busy GPU is waited for, without a context on it', { tenants: 1 }, async () => {
    const child = box.start(['run', spin, '--device', '0', '--json', ...PLAIN]);
    await eventually(() => /wait/i.test(child.output.stderr), 'the message about waiting');
    assert.deepEqual(box.events('context'), []);

    box.set('tenants', 0);
    const { code, stdout, stderr } = await child.finished;
    assert.equal(code, 0, stderr);
    assert.equal(JSON.parse(stdout).results[0].value, spinNanoseconds(100));
  });

  await scenario('one that stays busy is skipped', { tenants: 2 }, async () => {
    const { result } = await box.measure(spin, [...PLAIN, '--wait', '0']);
    assertVoid(result('plain'), 'skipped', /2 other processes/);
    assert.deepEqual(box.events('context'), []);
  });

  await scenario('measuring on it anyway marks the result', { tenants: 1 }, async () => {
    const { result } = await box.measure(spin, [...PLAIN, '--allow-busy']);
    assertStatus(result('plain'), 'disturbed');
  });

  for (const [fault, reason] of [
    ['visitor', /another process/],
    ['throttle', /throttled by heat/],
  ]) {
    await scenario(`a passing ${fault} is retried`, { [fault]: 1 }, async () => {
      assertMeasured(await box.measure(spin, PLAIN));
      assert.equal(box.events('struck').length, 1);
    });

    await scenario(`a lasting ${fault} marks the result`, { [fault]: ALWAYS }, async () => {
      const { code, result } = await box.measure(spin, PLAIN);
      assertStatus(result('plain'), 'disturbed');
      assert.match(result('plain').reason, reason);
      assert.equal(result('plain').value, spinNanoseconds(100));
      assert.equal(code, 4);
    });
  }

  await scenario('a power cap disturbs only far below the peak', { 'power-cap': 950 }, async () => {
    assertMeasured(await box.measure(spin, PLAIN));

    box.set('power-cap', 500);
    assert.match((await box.measure(spin, PLAIN)).result('plain').reason, /power cap/);
  });

  // NVML gives the first while a clock changes, and the second costs nothing at the rated clock.
  const SLOWDOWN = 0x8;
  const WARM = 0x20;
  const HARMLESS = { 'clock-reasons': SLOWDOWN | WARM };
  await scenario('other reasons disturb only when the clock is down', HARMLESS, async () => {
    assertMeasured(await box.measure(spin, PLAIN));

    box.set('power-cap', 950);
    assert.match((await box.measure(spin, PLAIN)).result('plain').reason, /heat/);

    box.set('clock-reasons', SLOWDOWN);
    box.set('power-cap', 500);
    assert.match((await box.measure(spin, PLAIN)).result('plain').reason, /hardware slowdown/);
  });

  await scenario('without NVML the result says what went unseen', { 'no-nvml': 1 }, async () => {
    const outcome = await box.measure(spin, PLAIN);
    assertMeasured(outcome);
    assert.match(outcome.stdout, /another tenant would go unseen/);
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
