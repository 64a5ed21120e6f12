// A daemon whose devices are on two other hosts.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { query } from '../support/database.js';
import { eventually, needsToolkit, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { twiceInPython, useNumPy, writeBenchmark } from '../support/python.js';
import { Watched } from '../support/watched.js';
import { Held } from './held.js';
import { copyInstallation, Network } from './network.js';
import { cutConnection } from './processes.js';
import { Site } from './site.js';

const listDevices = async ({ daemon }) => (await daemon.get('devices')).items;

/** What the repository of `Watched` needs of a machine. */
function prepare(box) {
  box.env.HOME_OF_TEST = box.dir;
  box.write('machine', '10');
}

test('two executors', async (t) => {
  const repo = new Watched(t);
  const near = repo.sandbox;
  const network = await Network.start(t, near);
  const lab = await network.add('lab', { hasGpus: !needsToolkit });
  const shed = await network.add('shed', { prepare });
  const site = await Site.start(near, [lab, shed]);
  const { daemon } = site;

  await t.test('add their devices to the list', async () => {
    const gpus = needsToolkit ? [] : ['lab:0', 'lab:1'];
    const devices = await eventually(async () => {
      const far = (await listDevices(site)).filter(({ executor }) => executor);
      return far.length === gpus.length + 2 && far;
    }, 'their devices');
    assert.deepEqual(devices.map(({ id }) => id).sort(), [...gpus, 'lab:cpu', 'shed:cpu']);
    for (const { id, executor, problem, name } of devices) {
      assert.deepEqual([executor, problem ?? null], [id.split(':')[0], null]);
      assert.equal(name === 'Simulated GPU', gpus.includes(id));
    }
  });

  await t.test('take a command that names a device', { skip: needsToolkit }, async () => {
    const one = ['--variant', 'shuffle', '--param', 'n=999', '--max-time', '0.01'];
    const words = ['run', 'sum', ...one, '--device', 'lab:1', '--server', daemon.url];
    const { code, results, stderr } = await near.json(words);
    assert.equal(code, 0, stderr);
    assert.deepEqual([results[0].device, results[0].status], ['Simulated GPU', 'ok']);
  });

  await t.test('work side by side', async () => {
    const both = [lab, shed].map((host) => new Held(host, 'together'));
    const queue = ({ script, host }) => site.queueScript(script, `${host.name}:cpu`);
    const jobs = await Promise.all(both.map(queue));
    for (const held of both) await held.started();
    for (const held of both) held.release();
    for (const job of jobs) await site.finish(job);
  });

  await t.test('are the only hosts that the API can name', async () => {
    const requests = [
      ['jobs', { benchmark: 'sum', device: 'ssh://lab/cpu' }],
      ['jobs', { benchmark: 'sum', device: 'barn:cpu' }],
      ['watches', { name: 'refused', repository: repo.path, devices: ['ssh://lab/cpu'] }],
    ];
    for (const [path, body] of requests) {
      const { status, body: problem } = await daemon.request('POST', path, body);
      assert.ok(status >= 400 && status < 500, `${status} for ${JSON.stringify(body)}`);
      assert.match(problem.detail, /executor/);
    }
  });

  await t.test('bisect for a watch', async () => {
    repo.commit({ a: 1 });
    await site.addWatch({ name: 'w', repository: repo.path, repeat: 1, devices: ['shed:cpu'] });
    const commits = [1, 2, 2].map((a) => repo.commit({ a }));
    assert.equal((await site.night('w')).device, 'shed:cpu');
    const { items } = await daemon.get('regressions?kind=all');
    assert.deepEqual(
      items.map(({ commit, state, ratio }) => [commit, state, ratio]),
      [[commits[1], 'confirmed', 2]],
    );
  });

  await t.test('fail a job while a host is down, and not once it is back', async () => {
    const attempt = async () =>
      site.daemon.job((await site.queueScript(printing({ v: 1 }), 'shed:cpu')).id);
    await shed.halt();
    await daemon.stop();
    await site.serve();
    const isDown = ({ id, problem }) => id === 'shed:cpu' && /Connection refused/.test(problem);
    await eventually(async () => (await listDevices(site)).some(isDown), 'the problem');
    const failed = await attempt();
    assert.deepEqual([failed.state, failed.error_status >= 500], ['failed', true]);
    assert.match(failed.error, /shed.*Connection refused/s);
    await shed.boot();
    assert.equal((await attempt()).state, 'done');
  });
});

test("an executor's settings say how to log in, and where things are", async (t) => {
  const near = new Sandbox(t);
  const network = await Network.start(t, near);
  function prepare(box) {
    copyInstallation(join(box.dir, "it's here"));
    useNumPy(box, 'python');
    delete box.env.WARPTREND_PYTHON;
  }
  const { home, port } = await network.add('lab', { hasWarptrend: false, isKnown: false, prepare });
  const executor = {
    name: 'own',
    type: 'ssh',
    host: `far@127.0.0.1:${port}`,
    options: ['-o', 'StrictHostKeyChecking=accept-new'],
    program: "~/it's here/warptrend",
    files: `${home}/my files`,
    python: `${home}/python`,
  };
  const site = new Site(near, near.write('site.yaml', JSON.stringify({ executors: [executor] })));
  await site.serve();
  const benchmark = writeBenchmark(near, twiceInPython());
  const request = { benchmark, device: 'own:cpu', max_time: 0.001 };
  const { result } = await site.finish(await site.daemon.post('jobs', request));
  assert.equal(result.results[0].status, 'ok', result.results[0].reason);
  assert.deepEqual([executor.files, join(home, '.cache/warptrend')].map(existsSync), [true, false]);
});

test('a job in flight', async (t) => {
  const near = new Sandbox(t);
  const network = await Network.start(t, near);
  const lab = await network.add('lab');
  const site = await Site.start(near, [lab]);
  await listDevices(site);
  const storedRuns = (id) => Number(query(near, `SELECT count(*) FROM runs WHERE job = ${id}`));

  /** Answers once the processes that it had at the mishap have gone. */
  async function interrupt(name, mishap) {
    await lab.idle();
    const held = new Held(lab, name);
    const { id } = await site.queueScript(held.script, 'lab:cpu');
    await held.started();
    const [stray] = held.survivors();
    await mishap(id);
    await eventually(() => !held.survivors().includes(stray), 'its processes to end');
    return { held, id };
  }

  async function assertRepeated({ held, id }) {
    await held.started(2);
    held.release();
    const { result } = await site.finish({ id });
    assert.deepEqual(
      [result.results.map(({ samples }) => samples), held.starts(), storedRuns(id)],
      [[[5000]], 2, 1],
    );
  }

  const cuts = {
    ssh: () => cutConnection(site.daemon.child),
    sshd: () => lab.kill(/^sshd: far@/),
    agent: () => lab.kill(/warptrend agent$/),
  };
  for (const [victim, cut] of Object.entries(cuts)) {
    await t.test(`repeats its step if ${victim} is killed, and stores one run`, async () => {
      const job = await interrupt(victim, () => assert.ok(cut()));
      await assertRepeated(job);
      assert.match(await site.log(job.id), /the connection to lab was lost; connecting again/);
    });
  }

  await t.test('waits for a host that restarts', async () => {
    const job = await interrupt('restart', async (id) => {
      await lab.halt();
      await eventually(async () => /was lost/.test(await site.log(id)), 'the loss');
      await lab.boot();
    });
    await assertRepeated(job);
  });

  await t.test('is cancelled there too', async () => {
    const { held, id } = await interrupt('cancel', (id) => site.daemon.post(`jobs/${id}/cancel`));
    const { state } = await site.daemon.job(id);
    assert.deepEqual([state, held.starts(), storedRuns(id)], ['cancelled', 1, 0]);
  });

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    await t.test(`ends with the daemon's ${signal}, and starts over with the next`, async () => {
      const job = await interrupt(signal, () => site.daemon.stop(signal));
      await lab.idle();
      await site.serve();
      await assertRepeated(job);
    });
  }
});
