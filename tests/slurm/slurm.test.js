// Jobs through a real Slurm, and each way in which an allocation can end.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { GpuSandbox } from '../support/gpu.js';
import { eventually, needsToolkit, root, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { Watched } from '../support/watched.js';
import { startCluster } from './cluster.js';

/** A daemon whose jobs go to one node. */
async function site(box, { env, slurm }, constraint, more = '') {
  Object.assign(box.env, env);
  const settings = `partition: bench, time: "10", constraint: ${constraint}${more}`;
  const config = box.write('site.yaml', `executor: slurm\nfiles: shared\nslurm: {${settings}}\n`);
  const own = {
    box,
    restart: async () => (own.daemon = await box.serve(['--config', config])),
    log: async (id) =>
      (await own.daemon.get(`jobs/${id}/log`)).items.map(({ text }) => text).join('\n'),
    allocations: async (id) =>
      [...(await own.log(id)).matchAll(/Slurm job (\d+)/g)].map(([, n]) => n),

    /** Queues a job that runs until the file `go` of its name exists. */
    async hold(name) {
      const [started, go] = ['started', 'go'].map((mark) => join(box.dir, `${name}.${mark}`));
      const script = `cut -d' ' -f4 /proc/$PPID/stat >> ${started}; until [ -e ${go} ]; do sleep 0.05; done`;
      const source = { files: { 'run.sh': `${script}\n${printing({ v: 5 })}` } };
      const { id } = await own.daemon.post('jobs', {
        kind: 'exec',
        source,
        command: { run: '. ./run.sh' },
      });
      const starts = () =>
        existsSync(started) ? readFileSync(started, 'utf8').split('\n').slice(0, -1) : [];
      return {
        id,
        starts,
        started: (times = 1) => eventually(() => starts().length >= times, `${name} to start`, 60),
        release: () => box.write(`${name}.go`, ''),
        allocation: () =>
          eventually(async () => (await own.allocations(id)).at(-1), 'its Slurm id'),
      };
    },
    show: (allocation) => slurm('scontrol', 'show', 'job', allocation),
  };
  await own.restart();
  return own;
}

async function exerciseKinds(t, cluster) {
  const repo = new Watched(t);
  const own = await site(repo.sandbox, cluster, 'first');
  const { daemon, box } = own;
  const remote = (...words) => box.json([...words, '--server', daemon.url]);

  const { results } = await remote(
    'run',
    'sum',
    '--param',
    'n=999',
    '--variant',
    'simd',
    '--max-time',
    '0.01',
  );
  assert.deepEqual([results[0].status, results[0].samples.length > 0], ['ok', true]);
  const [allocation] = await own.allocations(1);
  assert.match(own.show(allocation), /TimeLimit=00:10:00[^]*Partition=bench[^]*Features=first/);

  const side = (time) => ({
    source: { files: { 'run.sh': printing({ v: time }) } },
    command: { run: 'sh run.sh' },
  });
  const finish = async (path, body) => {
    const job = await daemon.job((await daemon.post(path, body)).id);
    assert.equal(job.state, 'done', job.error);
    assert.equal((await own.allocations(job.id)).length, 1);
    return job.result;
  };
  const compared = await finish('jobs', { kind: 'compare', a: side(2), b: side(4) });
  assert.equal(compared.comparisons[0].verdict, 'slower');

  const run = `! cat ${box.dir}/shared/slurm/*/*/job.json && ! cat ${box.data}/admin.token`;
  const { source } = side(1);
  const peeked = await finish('jobs', { kind: 'exec', source, command: { run } });
  assert.equal(peeked.results[0].status, 'ok');

  await finish('campaigns', { name: 'c', ...side(4), editable: ['run.sh'] });
  await finish('campaigns/c/attempts', { source: side(2).source, message: 'halve it' });
  assert.equal((await daemon.get('campaigns/c')).speedup, 2);

  repo.commit({ a: 1 });
  await daemon.post('watches', { name: 'w', repository: repo.path, repeat: 1 });
  await finish('jobs', { kind: 'watch', watch: 'w' });
  const bad = repo.commit({ a: 2 });
  await finish('jobs', { kind: 'watch', watch: 'w' });
  const [{ commit, state }] = (await daemon.get('regressions')).items;
  assert.deepEqual([commit, state], [bad, 'confirmed']);
  await eventually(() => readdirSync(join(box.dir, 'shared/slurm')).length === 0, 'their removal');
}

async function exerciseEndings(t, cluster) {
  const { slurm } = cluster;
  const own = await site(new Sandbox(t), cluster, 'first');
  const end = async ({ id }) => own.daemon.job(id);

  await t.test('a second job is pending, and a cancellation reaches Slurm', async () => {
    const running = await own.hold('running');
    await running.started();
    const fds = `/proc/${running.starts()[0]}/fd`;
    assert.ok(
      !readdirSync(fds).some(
        (fd) => existsSync(join(fds, fd)) && readlinkSync(join(fds, fd)).includes('.db'),
      ),
    );
    const waiting = await own.hold('waiting');
    await eventually(async () => /pending in Slurm/.test(await own.log(waiting.id)), 'the reason');
    await own.daemon.post(`jobs/${waiting.id}/cancel`);
    assert.equal((await end(waiting)).state, 'cancelled');
    const allocation = await waiting.allocation();
    await eventually(() => /JobState=CANCELLED/.test(own.show(allocation)), 'scancel');

    slurm('scancel', await running.allocation());
    assert.match((await end(running)).error, /cancelled in Slurm/);
  });

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    await t.test(`after ${signal} the next daemon takes up the same allocation`, async () => {
      const job = await own.hold(signal);
      await job.started();
      await job.allocation();
      await own.daemon.stop(signal);
      job.release();
      await own.restart();
      const { state, result } = await end(job);
      assert.deepEqual([state, result.results[0].value, job.starts().length], ['done', 5000, 1]);
      assert.equal((await own.allocations(job.id)).length, 1);
    });
  }

  const mishaps = {
    PREEMPTED: () => slurm('sbatch', '--partition=urgent', '--nodelist=one', '--wrap=true'),
    NODE_FAIL() {
      slurm('scontrol', 'update', 'NodeName=one', 'State=DOWN', 'Reason=test');
      slurm('scontrol', 'update', 'NodeName=one', 'State=RESUME');
    },
  };
  for (const [state, cause] of Object.entries(mishaps)) {
    await t.test(`${state} starts it again`, async () => {
      const job = await own.hold(state);
      await job.started();
      cause();
      await job.started(2);
      job.release();
      assert.equal((await end(job)).state, 'done');
      assert.match(await own.log(job.id), new RegExp(`ended as ${state}; starting again`));
    });
  }
}

test('Slurm', async (t) => {
  const cluster = await startCluster(t);

  // Slurm looks at time limits only twice a minute, so this waits on the other node meanwhile.
  const late = await site(new Sandbox(t), cluster, 'second');
  const overdue = await late.hold('overdue');
  await overdue.started();
  cluster.slurm('scontrol', 'update', `JobId=${await overdue.allocation()}`, 'EndTime=now+1');

  await t.test('every kind of job runs in one allocation', (t) => exerciseKinds(t, cluster));
  await t.test('endings', (t) => exerciseEndings(t, cluster));
  await t.test('a time limit fails the job', async () => {
    assert.match((await late.daemon.job(overdue.id)).error, /time limit/);
  });

  await t.test('a GPU job asks for the GRES', { skip: needsToolkit }, async (t) => {
    const own = await site(new GpuSandbox(t), cluster, 'second', ', gres: "gpu:1"');
    const request = {
      benchmark: join(root, 'examples/saxpy.cu'),
      params: { n: 64 },
      max_time: 0.01,
    };
    const { id, result, error } = await own.daemon.job((await own.daemon.post('jobs', request)).id);
    assert.deepEqual(
      [error, result.results[0].device, result.results[0].status],
      [null, 'Simulated GPU', 'ok'],
    );
    assert.match(own.show((await own.allocations(id))[0]), /TresPerNode=gres.gpu:1/);
  });
});
