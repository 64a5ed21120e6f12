// What a pull request cannot see or change.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';

import { twice } from '../support/benchmarks.js';
import { query } from '../support/database.js';
import { MockGitHub } from '../support/github.js';
import { Sandbox } from '../support/harness.js';
import { needsRoot, takeAway } from '../support/hosts.js';
import { printing } from '../support/programs.js';
import { FORK, Gated } from '../support/pulls.js';

const start = (t, options) => Gated.start(t, () => MockGitHub.start(t), options);

test('the token reaches no build, no answer and no stored file', async (t) => {
  const gated = await start(t);
  const { forge, sandbox } = gated;
  const look = `{ env; cat ${sandbox.dir}/secrets/* ${sandbox.data}/admin.token; } >"$MARKS/seen" 2>&1`;
  const ways = [
    {},
    { token_file: undefined, token: forge.token },
    { token_file: undefined, token_env: 'WARPTREND_SECRET_FORGE' },
  ];
  Object.assign(sandbox.env, { WARPTREND_SECRET_FORGE: forge.token, GH_TOKEN: forge.token });
  for (const [index, pulls] of ways.entries()) {
    const number = forge.openPull({ head: gated.commit({ 'build.sh': `${look}; : ${index}` }) });
    gated.configure({ pulls });
    if (index > 0) sandbox.write('secrets/token', 'unused');
    sandbox.write('marks/seen', '');
    const daemon = await gated.serve();
    await gated.comment(number, /against/);
    const seen = readFileSync(join(sandbox.env.MARKS, 'seen'), 'utf8');
    assert.match(seen, /^MARKS=/m);
    const paths = [
      'watches',
      'overview',
      'pull-requests',
      `jobs/${(await gated.jobs())[index].id}`,
    ];
    const answers = await Promise.all(paths.map((path) => daemon.request('GET', path)));
    const shown = JSON.stringify([seen, answers, await daemon.stop()]);
    assert.ok(!shown.includes(forge.token) && !seen.includes(daemon.token), shown);
    assert.equal(spawnSync('grep', ['-r', forge.token, sandbox.data]).status, 1);
  }
});

test("a URL's credentials are in no command line, which other jobs could read", async (t) => {
  const sandbox = new Sandbox(t);
  const sent = [];
  let commands;
  const server = createServer(({ headers }, response) => {
    commands = spawnSync('ps', ['-eww', '-o', 'args'], { encoding: 'utf8' }).stdout.split('\n');
    if (headers.authorization) sent.push(atob(headers.authorization.slice('Basic '.length)));
    response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const place = `127.0.0.1:${server.address().port}/kernels.git`;
  const daemon = await sandbox.serve();
  const credentials = { 'ci:hush%2F%22$x': 'ci:hush/"$x', hush: 'hush:' };
  for (const [index, [given, meant]] of Object.entries(credentials).entries()) {
    const name = `w${index}`;
    await daemon.post('watches', { name, repository: `http://${given}@${place}` });
    await daemon.job((await daemon.post('jobs', { kind: 'watch', watch: name })).id);
    assert.ok(sent.includes(meant), sent.join());
    const ours = commands.filter((command) => command.includes(place));
    assert.ok(ours.length > 0);
    assert.doesNotMatch(ours.join('\n'), /hush/);
  }
});

for (const lacks of ['landlock', 'namespaces']) {
  test(
    `a change can write neither to its base nor to a clone: no ${lacks}`,
    { skip: needsRoot },
    async (t) => {
      const gated = await start(t);
      const { sandbox } = gated;
      takeAway(sandbox, lacks);
      const places = [
        '../base/run.sh',
        '../objects.git/x',
        `${sandbox.data}/watches/w/gates/x`,
        'own',
      ];
      const tries = places.map((path) => `(echo >> ${path}) && echo ${path} >> "$MARKS/built"`);
      const head = gated.commit({
        'build.sh': `${tries.join('\n')}\n`,
        'run.sh': printing({ v: 150 }),
      });
      const number = gated.forge.openPull({ head });
      await gated.serve();
      await gated.comment(number, /: slower/);
      assert.deepEqual(gated.marks('built'), ['base', 'own']);
    },
  );
}

test('the API starts no gate of a commit that waits, and adds no gating watch', async (t) => {
  const gated = await start(t);
  const number = gated.forge.openPull({ head: gated.change('unread', 100), ...FORK });
  const daemon = await gated.serve();
  await gated.comment(number, /: waiting/);
  const [{ id }] = (await gated.listed()).pull_requests;
  const job = await daemon.request('POST', 'jobs', { kind: 'gate', pull_head: id });
  assert.equal(job.status, 409);
  assert.match(JSON.stringify(job.body), /no maintainer has approved/);
  const watch = { name: 'other', repository: gated.path, pull_requests: {} };
  assert.equal((await daemon.request('POST', 'watches', watch)).status, 400);
  assert.ok(!gated.marks('built').includes('unread'));
});

test("a stranger's pull request of a gated commit leaves its status alone", async (t) => {
  const gated = await start(t);
  const { forge } = gated;
  const head = gated.change('fine', 100);
  await gated.serve();
  await gated.comment(forge.openPull({ head }), /: nothing is slower/);
  const copy = forge.openPull({ head, ...FORK });
  await gated.comment(copy, /: waiting/);
  forge.closePull(copy);
  await gated.comment(copy, /was closed/);
  await gated.polled();
  assert.deepEqual(
    forge.statuses(head).map(({ state }) => state),
    ['pending', 'success'],
  );
});

test('a change cannot ease the check, drop a benchmark or hide a broken build', async (t) => {
  const gated = await start(t, { base: { 'twice.c': twice() } });
  const { forge } = gated;
  const easy = twice().replace('2 * p->x[i]', '3 * p->x[i]');
  const changes = [
    [{ 'twice.c': easy }, /: wrong output/],
    [{ 'twice.c': null }, /: some cases are missing[^]*`allow_missing`/],
    [{ 'twice.c': `${twice()} trade_secret` }, /: something did not build or run/],
  ];
  const daemon = await gated.serve({ watch: { benchmarks: ['twice.c'] } });
  for (const [files, expected] of changes) {
    const head = gated.commit(files);
    await gated.comment(forge.openPull({ head }), expected);
    assert.equal((await gated.status(head)).state, 'failure');
  }
  const job = await daemon.get(`jobs/${(await gated.jobs())[2].id}`);
  assert.equal(job.verdict.word, 'broken');
  assert.doesNotMatch(JSON.stringify(job), /trade_secret/);
  assert.deepEqual((await daemon.get('regressions?kind=all')).items, []);
  assert.deepEqual((await daemon.get('messages')).items, []);
  assert.equal(
    query(gated.sandbox, 'SELECT DISTINCT commit_id FROM runs WHERE is_tracked'),
    gated.base,
  );
});
