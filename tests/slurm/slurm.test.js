// Jobs through a real Slurm, and each way in which an allocation can end. The daemon is a plain
// user's, on a hidden partition, and its environment would have squeue show another.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { GpuSandbox } from '../support/gpu.js';
import { eventually, needsToolkit, root, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { Watched } from '../support/watched.js';
import { startCluster } from './cluster.js';
import { executor, Site } from './site.js';

const IN_PLACE_OF_HOST =
  'executor: slurm\nfiles: shared\nslurm: {partition: bench, time: "10", constraint: first';

const side = (time) => ({
  source: { files: { 'run.sh': printing({ v: time }) } },
  command: { run: 'sh run.sh' },
});

async function exerciseKinds(site, repo, device) {
  const { daemon, box } = site;
  const finish = async (path, body) => {
    const job = await site.finish(path, body);
    assert.equal(job.state, 'done', job.error);
    assert.equal((await site.allocations(job.id)).length, 1);
    return job.result;
  };

  const words = `run sum --param n=999 --variant simd --max-time 0.01 --device ${device}`;
  const { results } = await box.json([...words.split(' '), '--server', daemon.url]);
  assert.deepEqual([results[0].status, results[0].samples.length > 0], ['ok', true]);
  const [allocation] = await site.allocations(1);
  assert.match(site.show(allocation), /TimeLimit=00:10:00[^]*Partition=bench[^]*Features=first/);
  await site.released(allocation);

  const compared = await finish('jobs', { kind: 'compare', a: side(2), b: side(4), device });
  assert.equal(compared.comparisons[0].verdict, 'slower');

  const run = `! cat ${box.data}/admin.token && ! ls ${box.dir}/shared/blobs ~/.cache/warptrend/blobs`;
  const peeked = await finish('jobs', { kind: 'exec', ...side(1), command: { run }, device });
  assert.equal(peeked.results[0].status, 'ok');

  // Bytes of every kind pass through srun, both ways.
  const baseline = side(4);
  baseline.source.files.noise = { base64: randomBytes(3 << 20).toString('base64') };
  baseline.command.build = 'tac noise > built';
  await finish('campaigns', { name: 'c', ...baseline, editable: ['run.sh'], device });
  rmSync(join(site.home, '.cache'), { recursive: true, force: true });
  const { attempt } = await finish('campaigns/c/attempts', {
    source: side(2).source,
    message: 'm',
  });
  assert.deepEqual([attempt.speedup, attempt.comparison.a.rebuilt], [2, false]);

  repo.commit({ a: 1 });
  await daemon.post('watches', { name: 'w', repository: repo.path, repeat: 1, devices: [device] });
  await finish('jobs', { kind: 'watch', watch: 'w' });
  const bad = repo.commit({ a: 2 });
  repo.commit({ a: 2, b: 1 });
  await finish('jobs', { kind: 'watch', watch: 'w' });
  const [{ commit, state }] = (await daemon.get('regressions')).items;
  assert.deepEqual([commit, state], [bad, 'confirmed']);
}

async function exerciseYielding(site, repo, device) {
  const { daemon } = site;
  const gate = join(site.home, 'backfill.go');
  repo.sandbox.write(
    'repo/run.sh',
    `until [ -e ${gate} ]; do sleep 0.05; done\n${printing({ v: 1 })}`,
  );
  const since = repo.commit({ a: 1 });
  repo.commit({ a: 2 });
  const { id } = await daemon.post('jobs', { kind: 'backfill', watch: 'w', since, device });
  await eventually(async () => /running on/.test(await site.log(id)), 'its allocation');
  const urgent = await site.hold('urgent', device);
  writeFileSync(gate, '');
  await urgent.started();
  await site.released((await site.allocations(id))[0]);
  urgent.release();
  const job = await daemon.job(id);
  assert.equal(job.state, 'done', job.error);
  assert.equal((await site.allocations(id)).length, 2);
}

/** A site whose watched repository finds its "machine" where the nodes can. */
async function watchingSite(cluster, repo, configuration) {
  repo.sandbox.env.HOME_OF_TEST = '.';
  repo.sandbox.write('repo/machine', '10');
  return Site.start(cluster, repo.sandbox, configuration);
}

async function exerciseEndings(t, cluster) {
  const { slurm } = cluster;
  const box = cluster.withoutSharing(() => new Sandbox(t));
  const executors = [executor('a', 'first'), executor('bare', 'first', ', program: /nowhere')];
  const site = await Site.start(cluster, box, `executors: [${executors}]`);
  const hold = (name) => site.hold(name, 'a:cpu');

  await t.test('a second job is pending, and a cancellation reaches Slurm', async () => {
    const running = await hold('running');
    await running.started();
    const waiting = await hold('waiting');
    await waiting.logged(/pending in Slurm: (Resources|Priority)/);
    await site.daemon.post(`jobs/${waiting.id}/cancel`);
    assert.equal((await waiting.end()).state, 'cancelled');
    await site.released(await waiting.allocation());

    slurm('scancel', await running.allocation());
    assert.match((await running.end()).error, /cancelled in Slurm/);
  });

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    await t.test(`after ${signal} the next daemon collects what was measured`, async () => {
      const job = await hold(signal);
      await job.started();
      await site.daemon.stop(signal);
      job.release();
      await site.restart();
      const { state, result } = await job.end();
      assert.deepEqual([state, result.results[0].value, job.starts().length], ['done', 5000, 1]);
      assert.equal((await site.allocations(job.id)).length, 1);
    });
  }

  await t.test('a job that recovery fails gives up its allocation', async () => {
    const job = await hold('doomed');
    await job.started();
    for (let deaths = 0; deaths < 3; deaths++) {
      await site.daemon.job(job.id, ['running']);
      await site.daemon.stop('SIGKILL');
      await site.restart();
    }
    assert.match((await job.end()).error, /died 3 times/);
    await site.released(await job.allocation());
    await eventually(() => !existsSync(`/proc/${job.starts()[0]}`), 'its command to end');
  });

  const mishaps = {
    PREEMPTED: () =>
      slurm('sbatch', '--partition=urgent', '--nodelist=one', '--output=/dev/null', '--wrap=true'),
    NODE_FAIL() {
      slurm('scontrol', 'update', 'NodeName=one', 'State=DOWN', 'Reason=test');
      slurm('scontrol', 'update', 'NodeName=one', 'State=RESUME');
    },
  };
  for (const [state, cause] of Object.entries(mishaps)) {
    await t.test(`${state} starts it again`, async () => {
      const job = await hold(state);
      await job.started();
      cause();
      await job.started(2);
      job.release();
      assert.equal((await job.end()).result.results[0].status, 'ok');
      assert.match(await site.log(job.id), new RegExp(`ended as ${state}; starting again`));
    });
  }

  await t.test('a node without warptrend says what to do', async () => {
    const job = await site.finish('jobs', { kind: 'exec', ...side(1), device: 'bare:cpu' });
    assert.match(job.error, /no warptrend.*Put this version at the path in `program`/);
  });
}

async function exerciseSilence(t, cluster) {
  const box = new Sandbox(t);
  const site = await Site.start(cluster, box, `executors: [${executor('a', 'first')}]`);
  const muted = join(site.home, 'muted');
  const squeue = `#!/bin/sh\n[ -e ${muted} ] && echo no answer >&2 && exit 1\nexec /usr/bin/squeue "$@"\n`;
  box.write('bin/squeue', squeue, { mode: 0o755 });
  box.env.PATH = `${box.dir}/bin:${box.env.PATH}`;
  const job = await site.hold('old', 'a:cpu');
  await job.started();
  await site.daemon.stop();
  writeFileSync(muted, '');
  await site.restart();

  await job.logged(/waiting for Slurm: no answer/);
  const late = await site.finish('jobs', { kind: 'exec', ...side(1), device: 'a:cpu' });
  assert.deepEqual([late.state, late.error], ['failed', 'no answer']);
  rmSync(muted);
  job.release();
  assert.deepEqual([(await job.end()).state, job.starts().length], ['done', 1]);
}

async function exerciseGpus(t, cluster) {
  const gres = ', gres: "gpu:1"';
  const box = new GpuSandbox(t);
  // The two nodes are one machine, whose locks they would share.
  const apart = `, options: ["--export=ALL,WARPTREND_LOCK_DIR=${box.dir}"]`;
  const executors = [executor('h100', 'first', gres), executor('a100', 'second', gres + apart)];
  const configuration = `${IN_PLACE_OF_HOST}${gres}}\nexecutors: [${executors}]`;
  const site = await Site.start(cluster, box, configuration, { asRoot: true });
  assert.deepEqual(
    (await site.daemon.get('devices')).items.map(({ id }) => id),
    ['cpu', 'GPU-slurm', 'h100:cpu', 'h100:gpu', 'a100:cpu', 'a100:gpu'],
  );
  const request = { benchmark: join(root, 'examples/saxpy.cu'), params: { n: 64 }, max_time: 0.01 };
  for (const device of [undefined, 'a100:gpu']) {
    const job = await site.finish('jobs', { ...request, device });
    const [first] = job.result?.results ?? [job.error];
    assert.deepEqual(
      [job.device, first.device, first.status],
      [device ?? 'GPU-slurm', 'Simulated GPU', 'ok'],
    );
    assert.match(site.show((await site.allocations(job.id))[0]), /TresPerNode=gres.gpu:1/);
  }

  const both = [await site.hold('one', 'h100:gpu'), await site.hold('two', 'a100:gpu')];
  for (const job of both) await job.started();
  for (const job of both) job.release();
  for (const job of both) assert.equal((await job.end()).state, 'done');
}

test('Slurm', async (t) => {
  const cluster = await startCluster(t);

  // Slurm looks at time limits only twice a minute, so this waits on the other node meanwhile.
  const late = await Site.start(cluster, new Sandbox(t), `executors: [${executor('b', 'second')}]`);
  const overdue = await late.hold('overdue', 'b:cpu');
  await overdue.started();
  cluster.slurm('scontrol', 'update', `JobId=${await overdue.allocation()}`, 'EndTime=now+1');

  await t.test('every kind of job runs in one allocation, with no shared files', async (t) => {
    const repo = cluster.withoutSharing(() => new Watched(t));
    const site = await watchingSite(cluster, repo, `executors: [${executor('a', 'first')}]`);
    await exerciseKinds(site, repo, 'a:cpu');
    await t.test('but a backfill gives its own up to yield', () =>
      exerciseYielding(site, repo, 'a:cpu'),
    );
  });
  await t.test('`executor: slurm` takes every job, and works in the shared files', async (t) => {
    const repo = new Watched(t);
    const site = await watchingSite(cluster, repo, `${IN_PLACE_OF_HOST}}`);
    await exerciseKinds(site, repo, 'cpu');
    const command = { build: 'true', run: 'test -d .git' };
    const job = await site.finish('jobs', { kind: 'exec', benchmark: repo.path, command });
    assert.equal(job.result.results[0].status, 'ok');
  });
  await t.test('endings', (t) => exerciseEndings(t, cluster));
  await t.test('a silent controller is waited for by old jobs', (t) => exerciseSilence(t, cluster));
  await t.test('a time limit fails the job', async () => {
    assert.match((await overdue.end()).error, /time limit/);
  });
  await t.test('GPU jobs ask for the GRES, side by side', { skip: needsToolkit }, (t) =>
    exerciseGpus(t, cluster),
  );
});
