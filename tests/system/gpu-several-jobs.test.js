// Variants on several GPUs among other jobs: locks, watches, alerts and studies.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertStatus, assertVoid, GPU_UUIDS, gpuBenchmark, GpuSandbox } from '../support/gpu.js';
import { eventually, needsToolkit, program, Sandbox } from '../support/harness.js';
import { gitIn } from '../support/programs.js';

const SEVERAL = gpuBenchmark('several.cu');
const FAR = ['--variant', 'far', '--max-time', '0.02'];

const lockOf = (box, gpu, kind = 'lock') =>
  join(box.env.WARPTREND_LOCK_DIR, `warptrend-${GPU_UUIDS[gpu]}.${kind}`);
const isFree = (path) => spawnSync('flock', ['--nonblock', path, 'true']).status === 0;

/** Holds a lock as another job would, until the function that it answers is called. */
async function hold(t, path) {
  const holder = spawn('flock', [path, '-c', 'echo held; cat']);
  t.after(() => holder.stdin.end());
  await once(holder.stdout, 'data');
  return async () => {
    holder.stdin.end();
    await once(holder, 'close');
  };
}

const waitsFor = (child, gpu) =>
  eventually(() => child.output.stderr.includes(`finish with ${GPU_UUIDS[gpu]}`), 'a wait', 120);

test('the locks of several GPUs', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const start = (order) =>
    box.start(['run', SEVERAL, '--device', '0', '--data', `data-${order}`, '--json', ...FAR], {
      env: { CUDA_VISIBLE_DEVICES: order },
    });
  async function assertMeasured(child) {
    const { code, stdout, stderr } = await child.finished;
    assert.equal(code, 0, stderr);
    assertStatus(JSON.parse(stdout).results[0], 'ok');
  }

  await t.test('a job that waits for the earlier one does not hold the later', async (t) => {
    const release = await hold(t, lockOf(box, 0));
    const backward = start('1,0');
    await waitsFor(backward, 0);
    assert.ok(isFree(lockOf(box, 1)) && isFree(lockOf(box, 1, 'next')));
    await release();
    await assertMeasured(backward);
  });

  await t.test(
    'jobs that number them in opposite orders both finish',
    { timeout: 120_000 },
    async (t) => {
      // Each is stopped until the other too has come as far as it can, with a GPU of its own.
      const releaseTurn = await hold(t, lockOf(box, 1, 'next'));
      const forward = start('0,1');
      await waitsFor(forward, 1);
      assert.ok(!isFree(lockOf(box, 0)));
      t.after(() => forward.kill('SIGKILL'));
      forward.kill('SIGSTOP');
      const isStopped = () => /\) T /.test(readFileSync(`/proc/${forward.pid}/stat`, 'utf8'));
      await eventually(isStopped, 'it to stop');
      await releaseTurn();
      const backward = start('1,0');
      await waitsFor(backward, 0);
      forward.kill('SIGCONT');
      await Promise.all([assertMeasured(forward), assertMeasured(backward)]);
    },
  );

  await t.test('both are held while it runs, and none afterwards', async () => {
    box.set('hold', 1);
    const child = start('1,0');
    await eventually(() => box.events('held').length > 0, 'a kernel', 120);
    const whileRunning = [0, 1].map((gpu) => isFree(lockOf(box, gpu)));
    box.set('hold', 0);
    await assertMeasured(child);
    assert.deepEqual(whileRunning, [false, false]);
    assert.ok(isFree(lockOf(box, 0)) && isFree(lockOf(box, 1)));
  });

  await t.test('a variant on one GPU does not wait for the other', async (t) => {
    await hold(t, lockOf(box, 1));
    const { result } = await box.measure(SEVERAL, ['--variant', 'alone', '--max-time', '0.02']);
    assertStatus(result('alone'), 'ok');
  });
});

test('a watch of a variant on two GPUs', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  box.write('repo/pair.cu', `#include "${SEVERAL}"\n`);
  const git = gitIn(join(box.dir, 'repo'));
  git.commit('First');
  const add = (name, ...options) =>
    box.json([
      'watch',
      'add',
      'repo',
      'pair.cu',
      '--name',
      name,
      '--project',
      name,
      '--repeat',
      '1',
      '--variant',
      'far',
      ...options,
    ]);
  const night = async (name, env = {}) =>
    (await box.json(['watch', 'run', name], { env })).results[0];

  await t.test('keeps to its devices', async () => {
    await add('first', '--device', '0');
    assertVoid(await night('first'), 'skipped', /^too few GPUs/);
    await add('both', '--device', '0', '--device', GPU_UUIDS[1]);
    assertStatus(await night('both'), 'ok');
  });

  await t.test('raises nothing when one has gone, and the study keeps its time', async () => {
    git.commit('Second');
    const result = await night('both', { CUDA_VISIBLE_DEVICES: '0' });
    assertVoid(result, 'skipped', /^too few GPUs/);
    assert.deepEqual((await box.json(['regressions', '--all', '--kind', 'all'])).items, []);
    const { scaling } = await box.json(['study', 'several', '--project', 'both']);
    assert.deepEqual(
      scaling.map(({ gpus, speedup, use }) => [gpus, speedup, use]),
      [[2, null, true]],
    );
  });
});

test('a schedule keeps to its devices, here and on a host', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  // In place of ssh, it runs what follows the host's name on this machine.
  const ssh = '#!/bin/sh\nuntil [ "$1" = far ]; do shift; done\nshift\nexec sh -c "$*"\n';
  box.write('bin/ssh', ssh, { mode: 0o755 });
  box.env.PATH = `${box.dir}/bin:${box.env.PATH}`;
  box.write('pair.cu', readFileSync(SEVERAL, 'utf8'));
  box.write('spin.cuh', readFileSync(gpuBenchmark('spin.cuh'), 'utf8'));
  const schedule = (name, devices) =>
    `  - {name: ${name}, project: ${name}, every: 1d, benchmarks: [pair.cu], variants: [far], devices: ${devices}}`;
  const config = [
    `executors: [{name: lab, type: ssh, host: far, program: ${program}, files: ${box.dir}/far}]`,
    'schedules:',
    schedule('apart', '["0", "lab:1"]'),
    schedule('both', '["lab:0", "lab:1"]'),
  ];
  const daemon = await box.serve(['--config', box.write('site.yaml', config.join('\n'))]);
  const jobs = await eventually(async () => {
    const { items } = await daemon.get('jobs');
    return items.length === 4 && items;
  }, 'the jobs');
  const ended = await Promise.all(jobs.map(({ id }) => daemon.job(id)));
  const outcomes = ended.map(({ result, error }) => {
    assert.ok(result, error);
    return `${result.results[0].project} ${result.results[0].status}`;
  });
  assert.deepEqual(outcomes.sort(), ['apart skipped', 'apart skipped', 'both ok', 'both ok']);
});

test('a study keeps the counts of GPUs apart', async (t) => {
  const box = new Sandbox(t);
  const MEGABYTE = 1e6;
  const result = (benchmark, variant, params, value, work) => ({
    benchmark,
    variant,
    params,
    value,
    unit: 'ns',
    method: 'cupti/cold',
    ...work,
  });
  // One GPU moves 1,000 bytes a nanosecond. Times for 1, 2 and 4 of them:
  const times = { 1: [2000, 9000, 9500], 10: [10000, 9950, 12000], 100: [100000, 62500, 62000] };
  const scans = Object.entries(times).flatMap(([n, [one, two, four]]) => {
    const work = { bytes: n * MEGABYTE, flops: 1 };
    return [
      result('scan', 'plain', { n: Number(n) }, one, work),
      result('scan', 'sharded', { n: Number(n), gpus: 2 }, two, work),
      result('scan', 'sharded', { n: Number(n), gpus: 4 }, four, work),
    ];
  });
  const ceilings = [
    result('ceilings', 'plain', { limit: 'read' }, 1000, { bytes: MEGABYTE }),
    result('ceilings', 'plain', { limit: 'fma' }, 1000, { flops: 1e7 }),
  ];
  const run = {
    device: 'NVIDIA X',
    time: new Date().toISOString(),
    results: [...scans, ...ceilings],
  };
  const imported = await box.run(['import', box.write('run.json', JSON.stringify(run))]);
  assert.equal(imported.code, 0, imported.stderr);
  const { scaling, portability, roofline } = await box.json(['study', 'scan']);

  const used = scaling.filter(({ use }) => use);
  assert.deepEqual(
    used.map(({ params, gpus, speedup, efficiency }) => [params.n, gpus, speedup, efficiency]),
    [
      [1, 1, 1, 1],
      [10, 1, 1, 1],
      [100, 2, 1.6, 0.8],
    ],
  );
  assert.deepEqual(
    portability.dispatch.map(({ device, params, gpus, variant }) => [
      device,
      params.n,
      gpus,
      variant,
    ]),
    [
      ['NVIDIA X', 1, undefined, 'plain'],
      ['NVIDIA X', 10, undefined, 'plain'],
      ['NVIDIA X', 100, undefined, 'plain'],
      ['NVIDIA X', 100, 2, 'sharded'],
    ],
  );
  assert.equal(portability.variants.find(({ variant }) => variant === 'plain').harmonic_mean, 1);

  const pair = roofline.find(({ device }) => device === '2 × NVIDIA X');
  assert.equal(pair.ceilings.bandwidth, 2000);
  assert.equal(pair.variants.find(({ params }) => params.n === 100).share, 0.8);
  assert.match(
    (await box.run(['study', 'scan'])).stdout,
    /n=100 +sharded gpus=2 .* 1\.60x +80% +use this/,
  );
});
