// In a real daemon, a message waits for a watch's other device, but not for ever.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';

import { query } from '../support/database.js';
import { GPU_UUIDS, GpuSandbox } from '../support/gpu.js';
import { eventually, needsToolkit } from '../support/harness.js';
import { Watched } from '../support/watched.js';

const [GPU] = GPU_UUIDS;

test('a message waits for the night on another device', { skip: needsToolkit }, async (t) => {
  const repo = new Watched(t);
  const box = new GpuSandbox(t, { HOME_OF_TEST: repo.sandbox.dir, CUDA_VISIBLE_DEVICES: '0' });
  let time = 100;
  repo.commit({ a: time });
  let daemon = await box.serve();
  const devices = ['cpu', GPU];
  await daemon.post('watches', {
    name: 'w',
    repository: repo.path,
    repeat: 1,
    every: '9d',
    devices,
  });
  await eventually(async () => {
    const { states } = await daemon.get('watches/w');
    return states.filter(({ state }) => state === 'done').length === 2;
  }, 'the first nights');

  const start = async (device) =>
    (await daemon.post('jobs', { kind: 'watch', watch: 'w', device })).id;
  const messages = async () => (await daemon.get('messages')).items;

  /** Has the CPU find a slowdown. Answers a function that waits for its message. */
  async function slowDown() {
    const before = (await messages()).length;
    assert.equal((await daemon.job(await start('cpu'))).state, 'done');
    assert.equal((await messages()).length, before);
    return async () => {
      await eventually(async () => (await messages()).length > before, 'the message');
      const all = await messages();
      assert.equal(all.length, before + 1);
      return all[0];
    };
  }

  /** Commits a slowdown, and keeps the GPU busy. Answers a function that frees it. */
  async function occupyGpu() {
    repo.commit({ a: (time *= 2) });
    const holder = spawn('flock', [join(box.dir, `warptrend-${GPU}.lock`), '-c', 'echo held; cat']);
    t.after(() => holder.stdin.end());
    await once(holder.stdout, 'data');
    return () => holder.stdin.end();
  }

  await t.test('across a restart, and then tells of both', async () => {
    const free = await occupyGpu();
    await start(GPU);
    const told = await slowDown();
    await daemon.stop();
    daemon = await box.serve();
    free();
    const { lines, data, command } = await told();
    // The two are equally slow, so either may lead.
    const [first, second] = data.devices.map(({ device }) => device);
    assert.ok([first, second].includes('Simulated GPU'));
    assert.equal(lines[3], `It shows on ${first} (100.0% slower), ${second} (100.0% slower).`);
    assert.equal(command.split(' --device ')[1], first === 'Simulated GPU' ? GPU : 'cpu');
    const regression = await daemon.get(`regressions/${data.id}`);
    assert.deepEqual([regression.lines, regression.devices], [lines, data.devices]);
  });

  let stuck;
  await t.test('until its time is up, though nothing else happens', async () => {
    await occupyGpu();
    stuck = await start(GPU);
    const told = await slowDown();
    await daemon.stop();
    query(box, `UPDATE held_alerts SET until = ${(Date.now() + 5000) * 1000}`);
    daemon = await box.serve();
    const { device, verdict, job } = (await told()).data.devices[1];
    assert.deepEqual([device, verdict, job], ['Simulated GPU', 'unknown', stuck]);
  });

  await t.test('or until it is cancelled, even before it has started', async () => {
    await daemon.post(`jobs/${stuck}/cancel`);
    await daemon.job(stuck);
    const source = { files: { 'run.sh': 'true' } };
    const command = { run: 'sh run.sh' };
    const blocker = await daemon.post('jobs', { kind: 'exec', source, command, device: GPU });
    await daemon.job(blocker.id, ['running']);
    repo.commit({ a: (time *= 2) });
    const queued = await start(GPU);
    const told = await slowDown();
    await daemon.post(`jobs/${queued}/cancel`);
    assert.equal(
      (await told()).lines[4],
      `It is not known for Simulated GPU (its night was cancelled: job ${queued}).`,
    );
  });
});
