// A command gets the GPU that it uses, with no flag; one that uses none stays on the CPU.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import {
  ALWAYS,
  assertStatus,
  GPU_UUIDS,
  gpuBenchmark,
  gpuFixture,
  MIG_UUIDS,
  PLAIN,
  scenarios,
} from '../support/gpu.js';
import { eventually } from '../support/harness.js';
import { gitIn } from '../support/programs.js';

const GPU = 'Simulated GPU';
const TRAINING = { tenants: 1, 'tenant-load': 50 };

function assertOn(result, isGpu) {
  assertStatus(result, 'ok');
  assert.equal(result.device === GPU, isGpu, result.device);
}

scenarios('exec', async (box, scenario) => {
  const program = await box.buildProgram(gpuFixture('command.cu'), 'command');
  const exec = async (options, ...words) => {
    const outcome = await box.json(['exec', 'c', ...options, '--', ...words]);
    return { ...outcome, result: outcome.results?.[0] };
  };
  const contexts = () => box.events('context').map(({ gpu, visible }) => `${gpu} as ${visible}`);

  await scenario('is stored under the one GPU that it sees', { 'power-cap': 400 }, async () => {
    const { result } = await exec([], program, 'work');
    assertOn(result, true);
    assert.deepEqual([result.params.devices, contexts()], [1, ['0 as 0']]);
    assert.deepEqual([result.clocks.sm_mhz, result.clocks.power_capped], [400, true]);
  });

  await scenario('also if it ends at once, is killed, or has two processes', {}, async () => {
    assertOn((await exec([], program, 'quick')).result, true);
    assert.equal((await exec([], program, 'die')).result.device, GPU);
    assertOn((await exec([], 'sh', '-c', `${program} work & ${program} work; wait`)).result, true);
  });

  await scenario('stays on the CPU, and waits for nobody, without CUDA', TRAINING, async () => {
    assertOn((await exec(['--wait', '0'], 'true')).result, false);
  });

  await scenario('stays on the CPU if it only counts the devices', {}, async () => {
    assertOn((await exec([], program, 'count')).result, false);
  });

  await scenario('and then waits for the GPU only once', { hold: 1 }, async () => {
    const holder = box.measure(gpuBenchmark('spin.cu'), PLAIN);
    await eventually(() => box.events('held').length > 0, 'the first job');
    const child = box.start(['exec', 'c', '--json', '--repeat', '3', '--', program, 'count']);
    await eventually(() => /waiting for another/.test(child.output.stderr), 'the wait');
    box.set('hold', 0);
    await eventually(() => /running the command again/.test(child.output.stderr), 'its second run');
    box.set('tenants', 1);
    box.set('tenant-load', 50);
    assertOn(JSON.parse((await child.finished).stdout).results[0], false);
    await holder;
  });

  await scenario('gets a MIG instance by its UUID', { mig: 1 }, async () => {
    assertStatus((await exec(['--device', '2'], program, 'quick')).result, 'ok');
    assert.deepEqual(contexts(), [`5 as ${MIG_UUIDS[1]}`]);
  });

  await scenario('sees no GPU with --device cpu', {}, async () => {
    assert.match((await exec(['--device', 'cpu'], program, 'work')).result.reason, /no GPU/);
  });

  await scenario('gets the GPU that its environment names', {}, async () => {
    assertOn((await exec(['--env', 'CUDA_VISIBLE_DEVICES=1'], program, 'quick')).result, true);
    assert.deepEqual(contexts(), ['1 as 1']);
    assert.match((await exec(['--env', 'CUDA_VISIBLE_DEVICES=0,1'], 'true')).error, /several GPUs/);
  });

  await scenario('is stopped if it slips to another GPU', {}, async () => {
    const { code, error } = await exec([], 'env', 'CUDA_VISIBLE_DEVICES=1', program, 'work');
    assert.equal(code, 2);
    assert.match(error, /used the GPU b0b1.* choose the GPU with --device/);
  });

  await scenario('is found by NVML if the probe is kept out', { 'true-pids': 1 }, async () => {
    const { result, stderr } = await exec(
      [],
      'env',
      '-u',
      'CUDA_INJECTION64_PATH',
      program,
      'work',
    );
    assertOn(result, true);
    assert.match(stderr, /running the command again/);
  });

  await scenario(
    "waits for the GPU's lock, and keeps no time that holds the wait",
    {},
    async () => {
      box.set('hold', 1);
      const holder = box.measure(gpuBenchmark('spin.cu'), PLAIN);
      await eventually(() => box.events('held').length > 0, 'the first job');
      const child = box.start(['exec', 'c', '--json', '--', program, 'quick']);
      await eventually(() => /waiting for another/.test(child.output.stderr), 'the wait');
      assert.equal(contexts().length, 1);
      box.set('hold', 0);
      assertStatus((await holder).result('plain'), 'ok');
      const { stdout, stderr } = await child.finished;
      assertOn(JSON.parse(stdout).results[0], true);
      assert.match(stderr, /running the command again/);
    },
  );

  await scenario("holds that lock, and lets go of the CPU's", { hold: 1 }, async () => {
    const command = exec([], program, 'quick');
    await eventually(() => box.events('held').length > 0, "the command's kernel");
    const child = box.start(['run', gpuBenchmark('spin.cu'), '--device', '0', ...PLAIN]);
    await eventually(() => /finish with GPU-a0/.test(child.output.stderr), 'the wait');
    assertOn((await exec([], 'true')).result, false);
    box.set('hold', 0);
    assertOn((await command).result, true);
    assert.equal((await child.finished).code, 0);
  });

  await scenario('never starts on a GPU that someone is working on', TRAINING, async () => {
    const { code, error } = await exec(['--wait', '0'], program, 'work');
    assert.deepEqual([code, contexts()], [6, []]);
    assert.match(error, /stayed busy.*--device cpu/);
  });

  await scenario('runs beside an idle tenant', { tenants: 1, desktop: 10 }, async () => {
    assertOn((await exec(['--wait', '0'], program, 'work')).result, true);
  });

  await scenario('runs again after a passing visitor', { visitor: 1 }, async () => {
    assertOn((await exec([], program, 'work')).result, true);
    assert.equal(contexts().length, 2);
  });

  const HIDDEN = { 'hidden-tenants': 1, tenants: 1, hold: 1 };
  await scenario('notices a neighbour that NVML hides, and then keeps off', HIDDEN, async () => {
    const running = exec(['--wait', '0'], program, 'quick');
    await eventually(() => box.events('held').length > 0, "the command's kernel");
    box.set('tenant-load', 50);
    box.set('hold', 0);
    const { error, stderr } = await running;
    assert.match(stderr, /again: other work was on the GPU/);
    assert.match(error, /stayed busy/);
    assert.equal(contexts().length, 1);
  });

  await scenario('is disturbed by lasting heat', { throttle: ALWAYS }, async () => {
    const { code, result } = await exec([], program, 'work');
    assert.deepEqual([code, result.status], [4, 'disturbed']);
    assert.match(result.reason, /throttled by heat/);
  });
});

scenarios('the other ways to run a command', async (box, scenario) => {
  const program = await box.buildProgram(gpuFixture('command.cu'), 'command');
  const project = join(box.dir, 'project');
  const write = (words) => box.write('project/bench.sh', `exec ${words}\n`);
  const onGpu = (microseconds) => write(`${program} quick ${microseconds}.000`);
  box.write('project/warptrend.yaml', 'run: sh bench.sh\n');
  onGpu(100);
  gitIn(project).commit('First');

  await scenario('run, whose job moves to the GPU', {}, async () => {
    const daemon = await box.serve();
    assertOn((await box.json(['run', project])).results[0], true);
    assert.equal((await daemon.get('jobs')).items[0].device, GPU_UUIDS[0]);
    await daemon.stop();
  });

  await scenario('compare, which stores each side under what it used', {}, async () => {
    const sides = [`${program} count 200.000`, `${program} quick 100.000`];
    const { comparisons, device, a, b } = await box.json(['compare', '--exec', ...sides]);
    assert.deepEqual([comparisons[0].verdict, device], ['faster', GPU]);
    const daemon = await box.serve();
    const runs = await Promise.all([a, b].map(({ run }) => daemon.get(`runs/${run}`)));
    await daemon.stop();
    assert.deepEqual(
      runs.map((run) => run.device === GPU),
      [false, true],
    );
  });

  await scenario('gate', {}, async () => {
    onGpu(150);
    const { code, comparisons } = await box.json(['gate', '--base', 'main'], { cwd: project });
    assert.deepEqual([code, comparisons[0].verdict], [1, 'slower']);
    assert.ok(box.events('context').every(({ visible }) => visible === '0'));
  });

  await scenario('opt, also when an attempt first turns to the GPU', {}, async () => {
    const opt = (...words) => box.json(['opt', ...words], { cwd: project });
    const start = (name) => opt('start', '.', '--edit', 'bench.sh', '--name', name);
    onGpu(100);
    assert.equal((await start('gpu')).campaign.device, GPU_UUIDS[0]);

    write(`${program} count 100.000`);
    assert.equal((await start('port')).campaign.device, 'cpu');
    onGpu(50);
    const { attempt, error } = await opt('try', '--campaign', 'port', '-m', 'Port it');
    assert.equal(attempt?.outcome, 'improved', error);
  });
});
