// How a watch's settings, devices and branch bear on its pull requests.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';

import { twice } from '../support/benchmarks.js';
import { query } from '../support/database.js';
import { MockGitHub } from '../support/github.js';
import { GPU_UUIDS, GpuSandbox } from '../support/gpu.js';
import { needsToolkit, program } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { FORK, Gated, HOLD } from '../support/pulls.js';

const start = (t, options) => Gated.start(t, () => MockGitHub.start(t), options);

test('several devices make one comment and one status', { skip: needsToolkit }, async (t) => {
  const gated = await start(t, { sandbox: new GpuSandbox(t) });
  const { forge } = gated;
  const onSecond = (lines) => `if [ "$CUDA_VISIBLE_DEVICES" = 1 ]; then\n${lines}\nfi`;
  const head = gated.change('slow', 100, onSecond(`${HOLD}\n${printing({ v: 150 })}\nexit`));
  const number = forge.openPull({ head });
  await gated.serve({ watch: { devices: ['0', '1'] } });
  await gated.comment(number, /: measuring on 1 of 2 devices[^]*: nothing is slower/);
  assert.equal((await gated.status(head)).state, 'pending');
  gated.release();
  const { body } = await gated.comment(number, /: slower on 1 of 2 devices/);
  assert.match(body, /\+50\.0% .* slower \|[^]*: nothing is slower/);
  const slower = (await gated.jobs()).find(({ device }) => device === GPU_UUIDS[1]);
  const { state, url } = await gated.status(head);
  assert.deepEqual([state, url.split('/').at(-1)], ['failure', `${slower.id}`]);

  const fine = gated.change('fine', 100);
  forge.push(number, fine);
  await gated.comment(number, /: passed on 2 of 2 devices/);
  assert.equal(new Set(forge.statuses(fine).map(({ context }) => context)).size, 1);
  assert.deepEqual(await gated.states(), ['done', 'done', 'done', 'done']);
});

test('a gate on another machine leaves no checkout there', async (t) => {
  const gated = await start(t);
  const { sandbox } = gated;
  const far = join(sandbox.dir, 'far');
  sandbox.write('bin/ssh', `#!/bin/sh\nXDG_CACHE_HOME=${far} exec ${program} agent\n`, {
    mode: 0o755,
  });
  sandbox.env.PATH = `${sandbox.dir}/bin:${sandbox.env.PATH}`;
  const head = gated.commit({ 'run.sh': printing({ v: 150 }), 'only-in-change': '' });
  const number = gated.forge.openPull({ head });
  const executors = [{ name: 'lab', type: 'ssh', host: 'far' }];
  await gated.serve({ executors, watch: { devices: ['lab:cpu'] } });
  await gated.comment(number, /: slower/);
  await gated.leftovers();
  const find = (name) => String(spawnSync('find', [far, '-name', name]).stdout);
  await gated.ask(() => find('only-in-change') === '', 'the far side to clean up');
  assert.notEqual(find('run.sh'), '', "the night's checkout stays");
});

test('a device that is absent is no pass', async (t) => {
  const gated = await start(t);
  const head = gated.change('fine', 100);
  const number = gated.forge.openPull({ head });
  await gated.serve({ watch: { devices: ['cpu', 'GPU-absent'] } });
  await gated.comment(number, /GPU.?-absent.*The device is not available[^]*: nothing is slower/);
  assert.equal((await gated.status(head)).state, 'error');
});

test('the base is where the change left the branch, whose later benchmarks wait', async (t) => {
  const gated = await start(t);
  const head = gated.change('same', 100);
  const faster = gated.change('faster', 50);
  gated.git('branch', '-f', 'main', gated.commit({ 'later.c': twice() }, faster));
  const number = gated.forge.openPull({ head });
  await gated.serve({ watch: { benchmarks: ['.', 'later.c'] } });
  const { body } = await gated.comment(number, /against/);
  assert.match(body, new RegExp(`against ${gated.base.slice(0, 7)}: nothing is slower`));
  assert.match(body, /later\\?\.c.? is newer than this change/);
});

test('cases that only the change defines are checked, and named', async (t) => {
  const gated = await start(t, { base: { 'twice.c': twice() } });
  const larger = (options) => twice(options).replace('WT_AXIS(n, 100)', 'WT_AXIS(n, 100, 200)');
  const wrong = larger({ variants: { plain: 'compute(p); p->y[0] += p->n > 100;' } });
  const number = gated.forge.openPull({ head: gated.commit({ 'twice.c': wrong }) });
  await gated.serve({ watch: { benchmarks: ['twice.c'], threshold: '90%' } });
  await gated.comment(number, /: wrong output[^]*n=200 .* wrong \|/);
  gated.forge.push(number, gated.commit({ 'twice.c': larger() }));
  await gated.comment(number, /- New: twice.plain n=200\n/);
});

test('a gate that has nothing to measure says why, and is no pass', async (t) => {
  const gated = await start(t, { base: { 'twice.c': twice() } });
  const head = gated.commit({ 'twice.c': twice({ variants: { plain: 'p->y[0] = 1;' } }) });
  const number = gated.forge.openPull({ head });
  await gated.serve({ watch: { benchmarks: ['twice.c'], variants: ['on_gpu'] } });
  await gated.comment(number, /: nothing was measured[^]*no CPU variant of .* matches/);
  assert.equal((await gated.status(head)).state, 'failure');
});

test("the watch's threshold and allow_missing apply", async (t) => {
  const gated = await start(t, { base: { 'run.sh': printing({ v: 100, gone: 1 }) } });
  const number = gated.forge.openPull({ head: gated.change('a-little', 105) });
  await gated.serve({ watch: { threshold: '10%' }, pulls: { allow_missing: true } });
  await gated.comment(number, /: nothing is slower[^]*- Removed: work.gone/);
});

test('only pull requests into the watched branch are gated', async (t) => {
  const gated = await start(t);
  const { forge } = gated;
  const elsewhere = forge.openPull({ head: gated.change('other', 100), target: 'release' });
  const head = gated.change('fine', 100);
  const number = forge.openPull({ head });
  await gated.serve();
  await gated.comment(number, /: nothing is slower/);
  forge.find('pull', number).target = 'release';
  await gated.comment(number, /: no verdict, because the target is not the watched branch/);
  assert.equal((await gated.status(head)).state, 'error');
  assert.deepEqual([forge.comments(elsewhere), gated.marks('built')], [[], ['base', 'fine']]);
});

test('a gate goes before a night, unless that has waited for an hour', async (t) => {
  const gated = await start(t);
  const { forge, sandbox } = gated;
  const open = async (...change) => {
    const number = forge.openPull({ head: gated.change(...change) });
    await gated.comment(number, /: measuring/);
  };
  const daemon = await gated.serve();
  await gated.polled();
  await gated.leftovers();
  await open('held', 100, HOLD);
  await gated.holding();
  const { id } = await daemon.post('jobs', { kind: 'watch', watch: 'w' });
  query(sandbox, `UPDATE jobs SET priority = 0 WHERE id = ${id}`);
  await open('early', 100);
  query(sandbox, `UPDATE jobs SET created = created - 3600000000 WHERE id = ${id}`);
  await open('late', 100);
  gated.release();
  await gated.leftovers();
  const order = query(sandbox, `SELECT id - ${id} FROM jobs WHERE id >= ${id} ORDER BY started`);
  assert.deepEqual(order.split('\n'), ['1', '0', '2']);
});

test('a reload starts and stops the gating', async (t) => {
  const gated = await start(t);
  gated.forge.openPull({ head: gated.change('held', 100, HOLD) });
  const daemon = await gated.serve({ pulls: false });
  gated.configure();
  daemon.child.kill('SIGHUP');
  await gated.holding();
  gated.configure({ pulls: false });
  daemon.child.kill('SIGHUP');
  assert.deepEqual(await gated.leftovers(), []);
  assert.deepEqual([await gated.states(), await gated.listed()], [['cancelled'], undefined]);
});

test('a poll asks about five of those that wait, and misses no approval', async (t) => {
  const gated = await start(t);
  const { forge } = gated;
  const head = gated.change('fine', 100);
  forge.largestPage = 10;
  for (let i = 1; i < 20; i++) forge.openPull({ head: `${i}`.padStart(40, 'a'), ...FORK });
  const last = forge.openPull({ head, ...FORK });
  await gated.serve();
  await gated.comment(last, /: waiting/);
  await gated.polled();
  forge.requests.length = 0;
  await gated.polled();
  const asked = forge.requests.map(({ path, query }) => `${path}?${query.get('page')}`);
  const polls = asked.join(' ').split(/\S*pulls\?1/);
  const costs = polls.map((poll) => poll.match(/\d+\/comments/g)?.length ?? 0);
  assert.equal(Math.max(...costs), 5);
  forge.comment(last, 'maintainer', `/warptrend run ${head}`);
  await gated.comment(last, /: nothing is slower/);
});

test('mistakes in pull_requests are named by their line', async (t) => {
  const gated = await start(t);
  const mistakes = [
    [{ token_file: undefined }, /pull_requests.*needs a token/],
    [{ token_file: 'absent' }, /pull_requests\.token_file.*no such file/],
    [{ token: 'twice' }, /only one of token, token_file and token_env/],
    [{ token_file: undefined, token_env: 'GITHUB_TOKEN' }, /must start with WARPTREND_SECRET_/],
    [{ every: 'often' }, /pull_requests\.every.*not an interval/],
    [{ forge: 'sourcehut' }, /pull_requests\.forge/],
    [{ api_url: undefined }, /pull_requests.*api_url/],
  ];
  for (const [pulls, expected] of mistakes) {
    const config = gated.configure({ pulls });
    const { code, stderr } = await gated.sandbox.run(['serve', '--check', '--config', config]);
    assert.equal(code, 2, stderr);
    assert.match(stderr, expected);
    assert.match(stderr, /(:|line )\d+\b/);
  }
  assert.deepEqual(gated.forge.requests, []);
});
