// A daemon that others can reach shows its charts, and nobody's source, diffs or logs.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertProblem } from '../support/api.js';
import { eventually, root, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { httpReceiver } from '../support/receivers.js';
import { tuneJob } from '../support/tunings.js';
import { Watched } from '../support/watched.js';

const SECRET = 'trade_secret';
const SHOWS = new RegExp(`${SECRET}|${btoa(SECRET)}`);

/** Puts the secret into sources, diffs, compilers' errors and programs' output. */
async function spill(daemon, repo) {
  const finish = async (path, body) => daemon.job((await daemon.post(path, body)).id);
  const failing = `echo ${SECRET} >&2; exit 1`;
  const source = (time, more) => ({
    files: {
      'run.sh': `# ${SECRET} ${time}\necho ${SECRET} >&2\n${printing({ v: time })}`,
      ...more,
    },
  });
  const command = { build: 'sh build.sh', test: 'sh test.sh', run: 'sh run.sh' };
  const fine = { 'build.sh': `echo ${SECRET}`, 'test.sh': 'true' };
  await finish('campaigns', { name: 'c', source: source(8, fine), command, editable: ['*'] });
  await finish('campaigns/c/attempts', { source: source(4, fine), message: 'faster' });
  await finish('jobs', { kind: 'exec', source: source(8, fine), command });
  const inexact = source(1, { ...fine, 'test.sh': failing });
  await finish('campaigns/c/attempts', { source: inexact, message: 'near', trade_off: 'fine' });
  await daemon.post('campaigns/c/extend', { attempts: 9 });
  for (const name of ['build.sh', 'test.sh', 'run.sh']) {
    const broken = source(2, { ...fine, [name]: failing });
    await finish('campaigns/c/attempts', { source: broken, message: 'broken' });
    await finish('jobs', { kind: 'exec', source: broken, command });
    const sides = { a: { source: source(8, fine), command }, b: { source: broken, command } };
    await finish('jobs', { kind: 'compare', ...sides });
  }
  await finish('campaigns/c/report', {});
  await finish('jobs', { source: { main: 'a.c', files: { 'a.c': `int ${SECRET} = ;` } } });
  await finish('jobs', tuneJob(SECRET));

  repo.commit({ a: 1 });
  await daemon.post('watches', { name: 'w', repository: repo.path, repeat: 1 });
  await finish('jobs', { kind: 'watch', watch: 'w' });
  repo.sandbox.write('repo/run.sh', failing);
  repo.git.commit('change');
  await finish('jobs', { kind: 'watch', watch: 'w' });
}

async function* addresses(daemon) {
  const { paths } = JSON.parse(readFileSync(join(root, 'schema/openapi.json')));
  const numbers = Array.from({ length: 25 }, (_, i) => i);
  for (const [path, { get }] of Object.entries(paths)) {
    if (!get || path.endsWith('/events')) continue;
    const named = path
      .replace('campaigns/{id}', 'campaigns/c')
      .replace('watches/{id}', 'watches/w');
    yield* new Set(numbers.map((number) => named.replace(/\{\w+\}/, number)));
  }
  const series = (await daemon.get('series')).items;
  yield `points?purpose=all&series=${series.map(({ id }) => id)}`;
  yield* series.map(({ project, benchmark }) => `study?project=${project}&benchmark=${benchmark}`);
  yield* numbers.map((run) => `compare?a=run:1&b=run:${run}`);
  yield* ['export?format=csv', 'export?project=w', 'export?since=2020-01-01', 'series?format=csv'];
  yield 'regressions?kind=all';
}

test('no route shows source or a log without a token, and verdicts stay public', async (t) => {
  const repo = new Watched(t);
  const receiver = await httpReceiver(t);
  receiver.answer = () => [500];
  const settings = `public_url: https://trend.example.org\nchannels:\n${receiver.channel}`;
  const daemon = await repo.sandbox.serve(['--config', repo.sandbox.write('site.yaml', settings)]);
  await spill(daemon, repo);
  const { token } = await daemon.post('tokens', { name: 'reader', role: 'read' });
  const shownWithToken = [];
  for await (const address of addresses(daemon)) {
    const text = async (as) =>
      JSON.stringify((await daemon.request('GET', address, undefined, as)).body);
    assert.doesNotMatch(await text(null), SHOWS, address);
    if (SHOWS.test(await text(token))) shownWithToken.push(address);
  }
  const parts = '/log /source /export /points /regressions/ /messages /tunings/1 /tried';
  for (const part of parts.split(' ')) {
    assert.ok(shownWithToken.join(' ').includes(part), `nothing was at stake in ${part}`);
  }
  const { best } = await daemon.get('campaigns/c');
  assert.deepEqual([best.speedup, best.reason], [2, 'faster on 1 of 1 cases']);
  assertProblem(await daemon.request('GET', 'export', undefined, null), 401, /CSV or a filtered/);
});

test('source needs a token wherever more than this host can ask', async (t) => {
  const box = new Sandbox(t);
  const status = async (daemon, headers) =>
    (await fetch(`${daemon.url}/api/v1/jobs/1/log`, { headers })).status;
  const config = box.write('site.yaml', '');
  const local = await box.serve(['--config', config]);
  assert.equal(await status(local), 404);
  assert.equal(await status(local, { 'x-forwarded-for': '192.0.2.1' }), 401);
  box.write('site.yaml', 'public_url: https://trend.example.org');
  local.child.kill('SIGHUP');
  await eventually(async () => (await status(local)) === 401, 'the reload');
  await local.stop();

  for (const [settings, expected] of [
    ['listen: 0.0.0.0:0', 401],
    ['listen: 0.0.0.0:0\nsource: public', 404],
    ['listen: 127.0.0.1:0\nsource: private', 401],
    ['listen: 127.0.0.1:0\nhosts: [trend.example.org]', 401],
  ]) {
    const child = box.start(['serve', '--config', box.write('site.yaml', settings)]);
    const [, port] = await eventually(() => child.output.stderr.match(/:(\d+)\//), 'the daemon');
    assert.equal(await status({ url: `http://127.0.0.1:${port}` }), expected, settings);
    child.kill();
    await child.finished;
  }
});
