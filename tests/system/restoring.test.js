// A backup, restored at another path and on another machine, whose campaigns and watches go on.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { query } from '../support/database.js';
import { GPU_UUIDS, GpuSandbox } from '../support/gpu.js';
import { needsToolkit, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { Watched } from '../support/watched.js';

/** A build that remembers where it was made, as one with a run path does. */
const REMEMBERING = 'cp times.sh built.sh; echo ". \\"$PWD/built.sh\\"" > run.sh';
const source = (time) => ({ files: { 'times.sh': printing({ v: time }) } });
const finish = async (daemon, path, body) => daemon.job((await daemon.post(path, body)).id);

async function startCampaign(daemon, device) {
  const command = { build: REMEMBERING, run: 'sh run.sh' };
  const request = { name: 'c', device, source: source(8), command, editable: ['times.sh'] };
  assert.equal((await finish(daemon, 'campaigns', request)).state, 'done');
}

async function assertImproves(daemon) {
  const job = await finish(daemon, 'campaigns/c/attempts', { source: source(4), message: 'half' });
  assert.equal(job.result?.attempt.speedup, 2, job.error);
  return daemon.log(job.id);
}

async function assertBlames(daemon, repo, device) {
  repo.commit({ a: 1 }, { subject: 'harmless' });
  const culprit = repo.commit({ a: 2 });
  const night = await finish(daemon, 'jobs', { kind: 'watch', watch: 'w', device });
  const { items } = await daemon.get('regressions?kind=all');
  assert.deepEqual(
    items.map(({ kind, state, commit }) => [kind, state, commit]),
    [['slower', 'confirmed', culprit]],
    night.error,
  );
}

/** The old directory is gone afterwards. */
async function move(box, daemon, to, options) {
  await daemon.stop();
  const [file, old] = [join(box.dir, 'backup.tar'), box.data];
  assert.equal((await box.run(['backup', file])).code, 0);
  rmSync(old, { recursive: true });
  box.data = box.env.WARPTREND_DATA = to;
  const restored = await box.run(['restore', file], options);
  assert.equal(restored.code, 0, restored.stderr);
  return restored.stderr;
}

test('campaigns and watches go on at another path', async (t) => {
  const repo = new Watched(t);
  const box = repo.sandbox;
  const manifest = 'build: sh build.sh; echo "cd \\"$PWD\\"; . ./run.sh" > go.sh\nrun: sh go.sh\n';
  box.write('repo/warptrend.yaml', manifest);
  repo.commit({ a: 1 });
  const before = await box.serve();
  await startCampaign(before, 'cpu');
  await before.post('watches', { name: 'w', repository: repo.path, repeat: 1 });
  await finish(before, 'jobs', { kind: 'watch', watch: 'w' });

  await move(box, before, join(box.dir, 'some where/else'));
  const after = await box.serve();
  assert.match(await assertImproves(after), /rebuilt/);
  await assertBlames(after, repo);
});

test('builds are used as they are at the same path, on the same machine', async (t) => {
  const box = new Sandbox(t);
  const before = await box.serve();
  await startCampaign(before, 'cpu');
  await move(box, before, box.data);
  assert.doesNotMatch(await assertImproves(await box.serve()), /rebuilt/);
});

test("another machine's card takes over", { skip: needsToolkit }, async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 1 });
  const box = new GpuSandbox(t, { HOME_OF_TEST: repo.sandbox.dir, CUDA_VISIBLE_DEVICES: '0' });
  const before = await box.serve();
  await startCampaign(before, '0');
  await before.post('watches', { name: 'w', repository: repo.path, repeat: 1, devices: ['0'] });
  await finish(before, 'jobs', { kind: 'watch', watch: 'w', device: '0' });

  box.env.CUDA_VISIBLE_DEVICES = '1';
  const said = await move(box, before, join(box.dir, 'new'));
  assert.match(said, new RegExp(`${GPU_UUIDS[1]} .* takes the place of ${GPU_UUIDS[0]}`));
  assert.equal(query(box, 'SELECT device FROM scheduled'), GPU_UUIDS[1]);
  const after = await box.serve();
  await assertImproves(after);
  await assertBlames(after, repo, '0');
});
