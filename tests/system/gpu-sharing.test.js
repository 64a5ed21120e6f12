// The machines that teams really have: shared, power-capped, or split into MIG instances.
import assert from 'node:assert/strict';

import {
  ALWAYS,
  assertMeasured,
  assertStatus,
  assertVoid,
  GPU_UUIDS,
  gpuBenchmark,
  MIG_UUIDS,
  PLAIN,
  scenarios,
  spinNanoseconds,
} from '../support/gpu.js';
import { eventually } from '../support/harness.js';

const spin = gpuBenchmark('spin.cu');
const NOW = [...PLAIN, '--wait', '0'];
const TRAINING = { tenants: 1, 'tenant-load': 50 };

scenarios('a tenant that is idle disturbs nothing', async (box, scenario) => {
  for (const [name, settings] of Object.entries({
    'a notebook': { tenants: 2 },
    'a desktop': { desktop: 15 },
    'an MPS server': { mps: 1 },
    'one whose own load NVML does not give': { tenants: 1, 'no-process-load': 1 },
  })) {
    await scenario(name, settings, async () => {
      assertMeasured(await box.measure(spin, NOW));
      assert.equal(box.events('context').length, 1, 'it is measured once');
    });
  }

  const ECHO = { 'load-echo': 3600000, tenants: 1 };
  await scenario("nor does the load of our own job's last process", ECHO, async () => {
    const { results } = await box.measure(spin, [...NOW, '--variant', 'graph']);
    assert.deepEqual(
      results.map(({ status }) => status),
      ['ok', 'ok'],
    );
  });
});

scenarios('a GPU that someone is working on', async (box, scenario) => {
  for (const [name, settings] of Object.entries({
    'is waited for': TRAINING,
    'in exclusive mode is waited for': { tenants: 1, exclusive: 1 },
  })) {
    await scenario(`${name}, without a context on it`, settings, async () => {
      const child = box.start(['run', spin, '--device', '0', '--json', ...PLAIN]);
      await eventually(() => /waiting up to/.test(child.output.stderr), 'a message about waiting');
      assert.deepEqual(box.events('context'), []);

      box.set('tenant-load', 0);
      box.set('tenants', 0);
      const { code, stdout, stderr } = await child.finished;
      assert.equal(code, 0, stderr);
      assert.equal(JSON.parse(stdout).results[0].value, spinNanoseconds(100));
    });
  }

  for (const [name, settings, reason] of [
    ['by a job', TRAINING, /stayed busy for 0 s: process \d+ is using 50%/],
    ['by a game', { desktop: 80 }, /is using 80%/],
    ['from another container', { ...TRAINING, 'hidden-tenants': 1 }, /other work is using 50%/],
  ]) {
    await scenario(`is skipped if it stays in use ${name}`, settings, async () => {
      assertVoid((await box.measure(spin, NOW)).result('plain'), 'skipped', reason);
      assert.deepEqual(box.events('context'), []);
    });
  }

  await scenario('gives a marked result if it is measured anyway', TRAINING, async () => {
    const { result } = await box.measure(spin, [...PLAIN, '--allow-busy']);
    assertStatus(result('plain'), 'disturbed');
  });

  await scenario('is named by doctor', TRAINING, async () => {
    const { checks } = await box.json(['doctor']);
    assert.match(checks.find(({ name }) => name === 'tenants').detail, /GPU 0 is in use: process/);
  });
});

scenarios('what happens during the samples', async (box, scenario) => {
  for (const [fault, reason] of [
    ['visitor', /another process/],
    ['throttle', /throttled by heat/],
  ]) {
    await scenario(`a passing ${fault} is retried`, { [fault]: 1 }, async () => {
      assertMeasured(await box.measure(spin, PLAIN));
      assert.deepEqual([box.events('struck').length, box.events('context').length], [1, 2]);
    });

    await scenario(`a lasting ${fault} marks the result`, { [fault]: ALWAYS }, async () => {
      const { code, result } = await box.measure(spin, PLAIN);
      assertStatus(result('plain'), 'disturbed');
      assert.match(result('plain').reason, reason);
      assert.equal(result('plain').value, spinNanoseconds(100));
      assert.equal(code, 4);
    });
  }

  await scenario(
    'an idle tenant that wakes marks the result',
    { tenants: 1, hold: 1 },
    async () => {
      const measuring = box.measure(spin, [...PLAIN, '--allow-busy']);
      await eventually(() => box.events('held').length > 0, 'the first kernel');
      box.set('tenant-load', 5);
      box.set('hold', 0);
      assert.match((await measuring).result('plain').reason, /another process/);
    },
  );

  await scenario('so does load that NVML misses', { 'unreported-load': 50 }, async () => {
    assert.match((await box.measure(spin, PLAIN)).result('plain').reason, /another process/);
  });

  const HIDDEN = { 'hidden-tenants': 1, tenants: 1, hold: 1 };
  await scenario('a neighbour that NVML hides is then waited for', HIDDEN, async () => {
    const measuring = box.measure(spin, NOW);
    await eventually(() => box.events('held').length > 0, 'the first kernel');
    box.set('tenant-load', 50);
    box.set('hold', 0);
    assertVoid((await measuring).result('plain'), 'skipped', /other work is using/);
    assert.equal(box.events('context').length, 1);
  });

  await scenario('without NVML the result says what went unseen', { 'no-nvml': 1 }, async () => {
    const outcome = await box.measure(spin, PLAIN);
    assertMeasured(outcome);
    assert.match(outcome.result('plain').notes.join(), /without NVML, throttling/);
  });
});

scenarios('clocks', async (box, scenario) => {
  await scenario("a power cap is the card's speed", { 'power-cap': 400 }, async () => {
    const outcome = await box.measure(spin, PLAIN);
    assertMeasured(outcome);
    assert.deepEqual(outcome.result('plain').clocks, {
      sm_mhz: 400,
      min_sm_mhz: 400,
      max_sm_mhz: 400,
      memory_mhz: 2000,
      power_capped: true,
    });
  });

  await scenario('the power brake is not', { 'clock-reasons': 0x80 }, async () => {
    assert.match((await box.measure(spin, PLAIN)).result('plain').reason, /power brake/);
  });
});

scenarios('MIG instances', async (box, scenario) => {
  const listed = async (env) => {
    const daemon = await box.serve([], { env });
    const { items } = await daemon.get('devices');
    await daemon.stop();
    return items.slice(1).map(({ index, id, name }) => [index, id, name]);
  };

  await scenario('are devices beside the whole cards', { mig: 1 }, async () => {
    assert.deepEqual(await listed({ CUDA_VISIBLE_DEVICES: undefined }), [
      [0, GPU_UUIDS[0], 'Simulated GPU'],
      [1, MIG_UUIDS[0], 'Simulated GPU MIG 1g.10gb'],
      [2, MIG_UUIDS[1], 'Simulated GPU MIG 3g.40gb'],
    ]);
    assert.deepEqual(await listed({ CUDA_VISIBLE_DEVICES: MIG_UUIDS[1] }), [
      [0, MIG_UUIDS[1], 'Simulated GPU MIG 3g.40gb'],
    ]);
  });

  await scenario('work side by side, each with its lock and series', { mig: 1 }, async () => {
    box.set('hold', 1);
    const running = MIG_UUIDS.map((uuid) => box.json(['run', spin, '--device', uuid, ...PLAIN]));
    await eventually(() => box.events('held').length === 2, 'a kernel on each instance at once');
    box.set('hold', 0);
    const results = (await Promise.all(running)).map((outcome) => outcome.results[0]);
    for (const result of results) assertStatus(result, 'ok');
    assert.notEqual(results[0].series, results[1].series);
    assert.equal(results[0].clocks.sm_mhz, 1000, "the clock is their card's");
    const seen = box.events('context').map(({ visible }) => visible);
    assert.deepEqual(seen.sort(), MIG_UUIDS);
  });

  await scenario('are busy with any tenant, whose load nobody can tell', { mig: 1 }, async () => {
    box.set('tenants', 1);
    const { results } = await box.json(['run', spin, '--device', MIG_UUIDS[0], ...NOW]);
    assertVoid(results[0], 'skipped', /cannot tell work from idling/);
  });
});
