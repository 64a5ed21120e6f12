// What a job says that it has found, and whether it can run again.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'node:test';

import { assertProblem } from '../support/api.js';
import { query } from '../support/database.js';
import { Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { Watched } from '../support/watched.js';

const command = { run: 'sh run.sh' };
const source = (script) => ({ files: { 'run.sh': script } });
const side = (label, script) => ({ label, command, source: source(script) });
const said = ({ verdict }) => `${verdict.word}: ${verdict.text}`;

async function served(box) {
  const daemon = await box.serve();
  const finish = async (body, path = 'jobs') => daemon.job((await daemon.post(path, body)).id);
  const assertRefused = async ({ id }, reason) => {
    assert.equal((await daemon.get(`jobs/${id}`)).can_rerun, false);
    assertProblem(await daemon.request('POST', `jobs/${id}/rerun`), 409, reason);
  };
  return { daemon, finish, assertRefused };
}

test('a job that measures says what it found', async (t) => {
  const { finish } = await served(new Sandbox(t));
  const wrong = `echo '{"benchmark":"work","variant":"w","unit":"us","status":"wrong"}'`;
  for (const [script, expected] of [
    [printing({ a: 2 }), /^ok: work\/a measures 2\.0+ µs$/],
    [printing({ a: 2, b: 3 }), /^ok: all 2 results are ok$/],
    [`${printing({ a: 2, b: 3 })}\n${wrong}`, /^wrong: 1 of 3 results is wrong$/],
  ]) {
    assert.match(said(await finish({ kind: 'exec', ...side('p', script) })), expected);
  }
  assert.equal(said(await finish({ kind: 'exec', ...side('q', 'exit 1') })), 'crashed: q crashed');
  const broken = await finish({ source: { main: 'a.c', files: { 'a.c': 'int = ;' } } });
  assert.deepEqual([broken.state, said(broken)], ['failed', 'build-failed: a did not build']);
  assert.deepEqual([broken.campaign, broken.attempt], [null, null]);

  const a = side('old', printing({ x: 100, y: 100 }));
  for (const [script, expected] of [
    [printing({ x: 50 }), /^faster: new is 2\.00x faster than old \(2\.00 to 2\.00\)$/],
    [printing({ x: 300, y: 300 }), /^slower: new is 3\.00x slower than old .* mean of 2 cases$/],
    [printing({ x: 25, y: 400 }), /^slower: new is slower than old on 1 of 2 cases \(/],
    [printing({ x: 100, y: 100 }), /^same: new is within 1% of old on all 2 cases$/],
    ['exit 1', /^crashed: new crashed$/],
  ]) {
    assert.match(said(await finish({ kind: 'compare', a, b: side('new', script) })), expected);
  }
  const hurried = await finish({ kind: 'compare', a, b: a, max_time: 0.001 });
  assert.match(said(hurried), /^inconclusive: B against A is undecided on all 2 cases/);
  const noise = await finish({ kind: 'noise', a, max_time: 0.001 });
  assert.match(said(noise), /^inconclusive: .* too few rounds/);
});

test('a job offers to run again only if that would work', async (t) => {
  const box = new Sandbox(t);
  const { daemon, finish, assertRefused } = await served(box);
  await assertRefused(await finish({ kind: 'exec', ...side('p', 'true') }), /uploaded/);

  const manifest = box.write('p/warptrend.yaml', 'run: sleep 600\n');
  const { id } = await daemon.post('jobs', { benchmark: dirname(manifest) });
  assert.equal((await daemon.job(id, ['running'])).verdict, null);
  await daemon.post(`jobs/${id}/cancel`);
  const cancelled = await daemon.job(id);
  assert.deepEqual([cancelled.verdict, cancelled.can_rerun], [null, true]);

  box.write('p/warptrend.yaml', 'run: sleep 0\n');
  assert.equal((await finish(undefined, `jobs/${id}/rerun`)).verdict.word, 'ok');
  rmSync(dirname(manifest), { recursive: true });
  await assertRefused({ id }, /cannot run again/);
});

test("a campaign's step names its attempt, as that stands today", async (t) => {
  const { daemon, finish, assertRefused } = await served(new Sandbox(t));
  const timed = (time) => source(printing({ v: time }));
  const step = (job) => `${job.campaign} ${job.attempt} ${said(job)}`;
  const start = await finish(
    { source: timed(8), command, editable: ['*'], name: 'c' },
    'campaigns',
  );
  assert.match(step(start), /^c 0 baseline: the baseline measures 8\.0+ µs$/);
  const attempt = (files) => finish({ source: files, message: 'm' }, 'campaigns/1/attempts');
  const half = await attempt(timed(4));
  assert.match(step(half), /^c 1 improved: attempt 1 has 2\.00x \(.*\) the speed of the baseline$/);
  assert.equal(step(await attempt(source('exit 1'))), 'c 2 wrong: attempt 2 is wrong');
  assert.match(step(await attempt(timed(4))), /^c 1 improved: this source was tried before/);
  const report = await finish({}, 'campaigns/c/report');
  assert.match(step(report), /^c 1 improved: measured directly, attempt 1 has 2\.00x/);

  await assertRefused(start, /uploaded/);
  await assertRefused(half, /uploaded/);
  await assertRefused(report, /nothing left to measure/);
  await attempt(timed(2));
  assert.equal((await daemon.get(`jobs/${report.id}`)).can_rerun, true);
  assert.match(
    step(await finish(undefined, `jobs/${report.id}/rerun`)),
    /^c 3 improved: .* 4\.00x/,
  );
  await daemon.post('campaigns/c/attempts/1/review', { verdict: 'fail' });
  assert.match(step(await daemon.job(half.id)), /^c 1 failed-review: .*; it failed review$/);
});

test('a night tells of what is new, and cannot run again without its watch', async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 100 });
  await repo.watch();
  const slow = repo.commit({ a: 200 }).slice(0, 7);
  await repo.night();
  await repo.night();
  const { daemon, assertRefused } = await served(repo.sandbox);
  assert.equal(said(await daemon.job(2)), `slower: 1 new slowdown, from commit ${slow}`);
  const quiet = await daemon.job(3);
  assert.equal(said(quiet), `ok: no new regression at ${slow}, and 1 open`);
  assert.equal(quiet.can_rerun, true);
  await daemon.post('watches/repo/remove');
  await assertRefused(quiet, /no such watch/);
});

test('a night whose results are gone has no verdict', async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 1 });
  await repo.watch();
  const daemon = await repo.sandbox.serve();
  assert.equal((await daemon.get('jobs/1')).verdict.word, 'ok');
  query(repo.sandbox, 'UPDATE jobs SET result = NULL');
  assert.equal((await daemon.get('jobs/1')).verdict, null);
});
