// Jobs through a real Kubernetes, and each way in which a pod can end.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';

import { eventually, needsToolkit, program, root } from '../support/harness.js';
import { gitIn, printing } from '../support/programs.js';
import { startCluster } from './cluster.js';
import { IMAGE } from './image.js';
import { MARKS, NODE } from './node.js';
import { startSite, taking } from './site.js';

const device = 'cloud:cpu';
const NOWHERE = { node_selector: { 'example.org/absent': 'true' } };

async function finished(job, pods = 1) {
  const { state, error, result } = await job.end();
  assert.equal(state, 'done', `${error}\n${await job.log()}`);
  assert.equal((await job.pods()).length, pods, await job.log());
  return result;
}

async function assertFails(job, pattern) {
  const { state, error } = await job.end();
  assert.equal(state, 'failed', await job.log());
  assert.match(error, pattern);
  assert.doesNotMatch(await job.log(), /starting again/);
}

/** `cause` is given the name of the job's pod, which is kept in sight to show why it ended. */
async function assertStartsAgain(job, cause, reason) {
  const { cluster } = job.site;
  await job.started();
  const pod = await job.pod();
  const setFinalizers = (finalizers) =>
    cluster.kubectl('patch', 'pod', pod, '--patch', JSON.stringify({ metadata: { finalizers } }));
  await setFinalizers(['example.org/test']);
  await cause(pod);
  await job.started(2);
  await setFinalizers(null);
  job.release();
  assert.equal((await finished(job, 2)).results.length, 1);
  assert.match(await job.log(), new RegExp(`ended as ${reason}; starting again`));
}

async function exerciseKinds(t, cluster) {
  const site = await startSite(t, cluster);
  const { box, daemon } = site;

  await t.test('run', async () => {
    const options = ['--param', 'n=999', '--variant', 'simd', '--max-time', '0.01'];
    const where = ['--device', device, '--server', daemon.url];
    const { results, stderr } = await box.json(['run', 'sum', ...options, ...where]);
    assert.deepEqual([results?.[0].status, results?.[0].samples.length > 0], ['ok', true], stderr);
    await finished(site.job(1));
  });

  await t.test('compare', async () => {
    const job = await site.post('jobs', { kind: 'compare', device, a: taking(2), b: taking(4) });
    assert.equal((await finished(job)).comparisons[0].verdict, 'slower');
  });

  await t.test('a campaign goes on in another pod', async () => {
    const start = { name: 'c', device, ...taking(4), editable: ['run.sh'] };
    await finished(await site.post('campaigns', start));
    const attempt = { source: taking(2).source, message: 'halve it' };
    await finished(await site.post('campaigns/c/attempts', attempt));
    assert.equal((await daemon.get('campaigns/c')).speedup, 2);
  });

  await t.test("a watch's night", async () => {
    const repository = dirname(box.write('repo/warptrend.yaml', 'run: sh run.sh\n'));
    box.write('repo/run.sh', printing({ v: 1 }));
    gitIn(repository).commit('first');
    // Adding it queues its first night.
    await daemon.post('watches', { name: 'w', repository, repeat: 1, devices: [device] });
    const findNight = async () => (await daemon.get('jobs')).items.find((j) => j.kind === 'watch');
    await finished(site.job((await eventually(findNight, 'the night')).id));
  });
}

async function exercisePod(t, cluster) {
  // The kubelet would expand what looks like a variable in a command.
  const odd = join(MARKS, 'a $(HOME) $$ b');
  writeFileSync(odd, `#!/bin/sh\nexec ${program} "$@"\n`, { mode: 0o755 });
  const toleration = { key: 'example.org/bench', operator: 'Equal', value: '1' };
  const site = await startSite(t, cluster, {
    node_selector: { 'kubernetes.io/hostname': NODE },
    tolerations: [toleration, { key: 'nvidia.com/gpu', operator: 'Exists' }],
    requests: { cpu: '100m' },
    limits: { memory: '2Gi' },
    deadline: '90m',
    pull_secret: 'registry',
    files: '/cache',
    program: odd,
  });
  const job = await site.hold();
  await job.started();
  const pod = await job.pod();
  const { spec } = await cluster.get('pod', pod);
  assert.deepEqual(spec.nodeSelector, { 'kubernetes.io/hostname': NODE });
  assert.deepEqual(spec.tolerations[0], toleration);
  assert.equal(spec.activeDeadlineSeconds, 5400);
  assert.deepEqual(spec.imagePullSecrets, [{ name: 'registry' }]);
  assert.deepEqual(spec.containers[0].resources, {
    requests: { cpu: '100m', memory: '2Gi' },
    limits: { memory: '2Gi' },
  });

  const inPod = (line) => cluster.kubectl('exec', pod, '--', 'sh', '-c', line);
  assert.equal(await inPod('echo $(id -u) $NVIDIA_VISIBLE_DEVICES'), '65532 void');
  assert.doesNotMatch(await inPod('cat /proc/mounts'), /serviceaccount/);
  assert.match(await inPod('find /cache -name run.sh'), /run\.sh/);
  job.release();
  await finished(job);
}

async function preempt(cluster) {
  await cluster.kubectl('create', 'priorityclass', 'urgent', '--value=1000');
  const resources = { limits: { 'nvidia.com/gpu': 1 } };
  const spec = {
    priorityClassName: 'urgent',
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    containers: [{ name: 'rival', image: IMAGE, command: ['true'], resources }],
  };
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'rival' }, spec };
  await cluster.create(pod, '--namespace=default');
}

async function exerciseGpu(t, cluster) {
  const site = await startSite(t, cluster, { runtime_class: 'nvidia' });

  await t.test('a job waits for the only GPU, and measures on it', async () => {
    const holder = await site.hold('cloud:gpu');
    await holder.started();
    const [{ resources, env }] = (await cluster.get('pod', await holder.pod())).spec.containers;
    assert.deepEqual(resources.limits, { 'nvidia.com/gpu': '1' });
    assert.ok(!env.some(({ name }) => name === 'NVIDIA_VISIBLE_DEVICES'));

    const job = await site.post('jobs', {
      device: 'cloud:gpu',
      benchmark: join(root, 'examples/saxpy.cu'),
      params: { n: 64 },
      max_time: 0.01,
    });
    await job.logs(/pending in Kubernetes: Unschedulable: .*Insufficient nvidia\.com\/gpu/);
    holder.release();
    await finished(holder);
    const [result] = (await finished(job)).results;
    assert.deepEqual([result.device, result.status], ['Simulated GPU', 'ok'], result.reason);
  });

  await t.test('preemption starts it again', async () => {
    const job = await site.hold('cloud:gpu');
    await assertStartsAgain(job, () => preempt(cluster), 'PreemptionByScheduler');
  });
}

async function exerciseEndings(t, cluster) {
  const site = await startSite(t, cluster);

  await t.test('eviction starts it again', async () => {
    const evict = (name) =>
      cluster.create(
        { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } },
        `--raw=/api/v1/namespaces/warptrend/pods/${name}/eviction`,
      );
    await assertStartsAgain(await site.hold(), evict, 'EvictionByEvictionAPI');
  });

  await t.test('so does a pod that is gone without a trace', async () => {
    const job = await site.hold();
    await job.started();
    await cluster.kubectl('delete', 'pod', await job.pod(), '--force');
    await job.started(2);
    job.release();
    await finished(job, 2);
  });

  await t.test('a cancellation removes the pod', async () => {
    const job = await site.hold();
    await job.started();
    await site.daemon.post(`jobs/${job.id}/cancel`);
    assert.equal((await job.end()).state, 'cancelled');
  });

  await t.test('the deadline fails it', async () => {
    const job = await site.hold();
    await job.started();
    await cluster.kubectl(
      'patch',
      'pod',
      await job.pod(),
      '-p={"spec":{"activeDeadlineSeconds":1}}',
    );
    await assertFails(job, /reached its deadline/);
  });

  await t.test('after SIGKILL the next daemon takes up the same pod', async () => {
    const job = await site.hold();
    await job.started();
    await site.daemon.stop('SIGKILL');
    await site.restart();
    job.release();
    assert.equal((await finished(job)).results.length, 1);
  });
}

async function exercisePending(t, cluster) {
  const site = await startSite(t, cluster, NOWHERE);
  const job = await site.hold();
  await job.logs(/pending in Kubernetes: Unschedulable: .*didn't match Pod's node affinity/);
  await site.daemon.stop('SIGKILL');
  await site.restart();
  await site.daemon.post(`jobs/${job.id}/cancel`);
  assert.equal((await job.end()).state, 'cancelled');
  assert.equal((await job.pods()).length, 1);
}

async function exerciseLeftovers(t, cluster) {
  const site = await startSite(t, cluster, NOWHERE);
  const job = await site.hold();
  const { metadata, spec } = await cluster.get('pod', await job.pod());
  await site.daemon.post(`jobs/${job.id}/cancel`);
  await job.end();
  await site.daemon.stop();

  // Pods are listed by name, so the daemon has passed the first when it removes the second.
  const left = { foreign: { 'warptrend/allocation': 'warptrend-1-other' }, own: metadata.labels };
  for (const [name, labels] of Object.entries(left)) {
    await cluster.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name, labels }, spec });
  }
  await site.restart();
  await cluster.gone(['own']);
  assert.match(await cluster.kubectl('delete', 'pod', 'foreign'), /deleted/);
}

async function exerciseQuota(t, cluster) {
  // It counts only pods that ask for CPU or memory, which those of the tests beside it do not.
  await cluster.kubectl('create', 'quota', 'few', '--hard=pods=0', '--scopes=NotBestEffort');
  await cluster.kubectl('wait', 'quota/few', '--for=jsonpath={.status.used.pods}', '--timeout=2m');
  const site = await startSite(t, cluster, { requests: { cpu: '10m' } });
  const job = await site.hold();
  await job.logs(/pending in Kubernetes: exceeded quota: few/);
  await cluster.kubectl('delete', 'quota', 'few');
  job.release();
  await finished(job);
}

async function exerciseMistakes(t, cluster) {
  const hog = join(MARKS, 'hog');
  // Twice, since containerd can miss an OOM kill that comes together with the container's end.
  writeFileSync(hog, '#!/bin/sh\ntail /dev/zero\nexec tail /dev/zero\n', { mode: 0o755 });
  const mistakes = {
    'an image that has no name': [{ image: 'NO NAME' }, /cannot start: InvalidImageName/],
    'an image without warptrend': [{ program: '/absent' }, /deploy\/Containerfile/],
    'too little memory': [{ program: hog, limits: { memory: '64Mi' } }, /OOMKilled/],
    'a namespace without the Role': [{ namespace: 'default' }, /pods is forbidden/],
    'a quantity that is none': [{ requests: { cpu: 'plenty' } }, /quantities must match/],
  };
  for (const [name, [settings, pattern]] of Object.entries(mistakes)) {
    await t.test(name, async (t) => {
      const site = await startSite(t, cluster, settings);
      await assertFails(await site.hold(), pattern);
    });
  }
}

async function exerciseAbsentImage(t, cluster) {
  const site = await startSite(t, cluster, { image: '127.0.0.1:5000/absent:1' });
  const job = await site.hold();
  await job.logs(/pending in Kubernetes: (ErrImagePull|ImagePullBackOff)/);
  await assertFails(job, /cannot start: .*127\.0\.0\.1:5000\/absent/);
}

async function exerciseAbsentDaemon(t, cluster) {
  const site = await startSite(t, cluster);
  const job = await site.hold();
  await job.started();
  const pod = await job.pod();
  await site.daemon.stop('SIGKILL');
  await cluster.kubectl(
    'wait',
    'pod',
    pod,
    '--for=jsonpath={.status.phase}=Succeeded',
    '--timeout=3m',
  );
  await site.restart();
  job.release();
  await finished(job, 2);
}

async function exerciseLostNode(t, cluster) {
  const site = await startSite(t, cluster);
  const job = await site.hold();
  async function loseNode() {
    await cluster.stop('kubelet');
    await cluster.restartControllers('3s');
    await job.logs(/starting again/);
    await cluster.restartControllers();
    await cluster.startKubelet();
  }
  await assertStartsAgain(job, loseNode, 'NodeNotReady');
}

test('Kubernetes', { concurrency: true }, async (t) => {
  const cluster = await startCluster(t);
  const check = (name, exercise, options = {}) =>
    t.test(name, options, (t) => exercise(t, cluster));

  async function checkPods() {
    await check('every kind of job runs in a pod of its own', exerciseKinds);
    await check('the pod is as configured, and has no rights', exercisePod);
    await check('a pending pod says why, and outlasts no job', exercisePending);
    await check('a daemon removes what it had left, and nothing else', exerciseLeftovers);
    await check('a full quota is waited for', exerciseQuota);
    await check('mistakes fail the job, and say what they are', exerciseMistakes);
  }
  async function checkEndings() {
    await check('endings', exerciseEndings);
    await check('GPU jobs', exerciseGpu, { skip: needsToolkit });
  }
  // They mostly wait, the last two for a minute.
  await Promise.all([
    checkPods(),
    checkEndings(),
    check('an image that cannot be pulled fails the job', exerciseAbsentImage),
    check('a pod ends by itself when its daemon has gone', exerciseAbsentDaemon),
  ]);
  await check('a lost node starts it again', exerciseLostNode);
  assert.equal(await cluster.kubectl('get', 'pods'), '');
});
