// What a watch concludes, on a benchmark whose times are known in advance.
import assert from 'node:assert/strict';
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { eventually } from '../support/harness.js';
import { httpReceiver } from '../support/receivers.js';
import { query } from '../support/database.js';
import { Watched } from '../support/watched.js';

test('cases that move at one commit are one regression, and only they run again', async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 100, b: 100, c: 100, still: 100 });
  await repo.watch();
  const good = repo.commit({ a: 100, b: 100, c: 100, still: 100 });
  const first = repo.commit({ a: 150, b: 120, c: 100, still: 100 }, { subject: 'Unroll' });
  const second = repo.commit({ a: 150, b: 120, c: 110, still: 100 });
  repo.sandbox.write('calls', '');
  await repo.night();

  const found = await repo.regressions();
  assert.deepEqual(
    found.map(({ commit, series, ratio }) => [commit, series.length, ratio]),
    [
      [first, 2, 1.5],
      [second, 1, 1.1],
    ],
  );
  assert.equal(found[0].last_good, good);
  const calls = readFileSync(join(repo.sandbox.dir, 'calls'), 'utf8').split('\n').slice(0, -1);
  assert.equal(calls.filter((words) => words === '').length, 2, 'only the night ran everything');

  const { command } = await repo.ok('regressions', `${found[0].id}`);
  const again = await repo.sandbox.run(command.split(' ').slice(1), { cwd: repo.path });
  assert.equal(again.code, 1, again.stderr);
});

test('a range is given where no single commit can be blamed', async (t) => {
  const repo = new Watched(t);
  const start = repo.commit({ creeps: 100, hidden: 100 });
  await repo.watch();
  for (const creeps of [102, 104, 106]) repo.commit({ creeps, hidden: 100 });
  const good = repo.commit({ creeps: 108, hidden: 100 });
  repo.commit({}, { builds: false });
  const bad = repo.commit({ creeps: 108, hidden: 200 });
  const tip = repo.commit({ creeps: 110, hidden: 200 });
  await repo.night();
  assert.deepEqual(
    (await repo.regressions()).map((r) => [r.commit, r.last_good, r.first_bad]),
    [
      [null, good, bad],
      [null, start, tip],
    ],
  );
});

test('a spent budget gives the range too', async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 100 });
  await repo.watch('--budget', '30s');
  // There is ample time to confirm the tip. The search's first build then uses it up.
  const once = 'mkdir "$HOME_OF_TEST/slept" && sleep 30';
  for (let i = 0; i < 16; i++) {
    const build = i < 15 ? `${once}; sh build.sh` : 'sh build.sh';
    repo.sandbox.write('repo/warptrend.yaml', `build: ${build}\nrun: sh run.sh\n`);
    repo.commit({ a: i < 5 ? 100 : 200 });
  }
  await repo.night();
  const [{ id, commit }] = await repo.regressions();
  assert.equal(commit, null);
  assert.match((await repo.ok('regressions', `${id}`)).lines[1], /budget ran out/);
});

test('a slower machine is reported as such, and one bad night not at all', async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 100 });
  await repo.watch();
  for (let i = 0; i < 5; i++) await repo.night();
  repo.commit({ a: 100 });
  const once = 'echo 10 > "$HOME_OF_TEST/machine"';
  const script = readFileSync(join(repo.path, 'run.sh'), 'utf8');
  repo.sandbox.write(
    'repo/run.sh',
    `${script}[ $(wc -l < "$HOME_OF_TEST/calls") != 2 ] || ${once}`,
  );
  repo.commit({ a: 100 });
  repo.sandbox.write('calls', '');
  repo.setMachine(20);
  assert.equal((await repo.night()).results[0].value, 2e6);
  assert.deepEqual(await repo.summary(), []);

  repo.setMachine(15);
  await repo.night();
  await repo.night();
  const [machine, ...others] = await repo.regressions();
  assert.deepEqual(
    [machine.kind, machine.commit, machine.ratio.toFixed(3), others],
    ['machine', null, '1.500', []],
  );
  repo.setMachine(10);
  await repo.night();
  assert.deepEqual(await repo.summary(), ['machine fixed']);
});

test('the reference moves on acceptance and improvement, and drift meets it weekly', async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 1000 });
  await repo.watch();
  repo.commit({ a: 2000 });
  await repo.night();
  await repo.ok('triage', '1', 'accepted', '-m', 'worth it');
  repo.commit({ a: 1500 });
  await repo.night();
  assert.deepEqual(await repo.summary(), ['slower accepted', 'improvement confirmed']);

  // The machine speeds up as the code slows down, so the history shows nothing.
  repo.commit({ a: 3000 });
  repo.setMachine(5);
  await repo.night();
  assert.equal((await repo.summary()).length, 2);
  query(repo.sandbox, 'UPDATE watch_references SET compared = compared - 8 * 86400e6');
  await repo.night();
  const { kind, ratio } = (await repo.regressions())[2];
  assert.deepEqual([kind, ratio], ['slower', 2]);
});

test('a case that is absent or does not build alerts, and closes when it is back', async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 100, b: 100 });
  await repo.watch();
  repo.commit({}, { builds: false });
  await repo.night();
  const [broken] = await repo.regressions();
  assert.deepEqual([broken.worst.status, broken.series.length], ['build-failed', 2]);
  repo.commit({ a: 100, b: 100 });
  await repo.night();
  repo.commit({ a: 100 });
  await repo.night();
  await repo.night();
  assert.deepEqual(await repo.summary(), ['failure fixed', 'failure confirmed']);
  assert.match((await repo.regressions())[1].worst.reason, /absent/);
});

test('each commit is measured, and a force-push and a lost remote are survived', async (t) => {
  const repo = new Watched(t);
  const receiver = await httpReceiver(t);
  const commits = [repo.commit({ a: 100 })];
  const config = repo.sandbox.write('config.yaml', `channels:\n${receiver.channel}`);
  const daemon = await repo.sandbox.serve(['--config', config]);
  const measured = (commit) =>
    eventually(async () => {
      const [state] = (await daemon.get('watches/repo')).states;
      return state?.commit === commit && state.state === 'done';
    }, commit);
  await repo.ok('watch', 'add', repo.path, '--each-commit', '--every', '1s', '--repeat', '1');
  await measured(commits[0]);
  commits.push(repo.commit({ a: 100 }), repo.commit({ a: 100 }));
  await measured(commits[2]);
  const { items } = await daemon.get('series/1/points');
  assert.deepEqual(
    items.map(({ commit }) => commit),
    commits,
  );

  repo.git('reset', '--hard', '-q', commits[0]);
  const rewritten = repo.commit({ a: 300 }, { subject: 'rewritten' });
  assert.equal((await receiver.await('regression')).data.commit, rewritten);
  assert.match((await daemon.get('annotations')).items[0].text, /force-pushed/);

  renameSync(repo.path, `${repo.path}-gone`);
  assert.match((await receiver.await('missing')).lines[0], /cannot fetch main/);
});

test('missed nights run once, and a restart repeats none', async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 100 });
  await repo.ok('watch', 'add', repo.path, '--at', '02:30', '--repeat', '1');
  const jobsAfterStart = async (count) => {
    const daemon = await repo.sandbox.serve();
    await eventually(async () => (await daemon.get('jobs?state=done')).items.length >= count, 'it');
    const { items } = await daemon.get('jobs');
    await daemon.stop();
    return items.length;
  };
  assert.equal(await jobsAfterStart(1), 1);
  assert.equal(await jobsAfterStart(1), 1);
  query(repo.sandbox, 'UPDATE jobs SET created = created - 5 * 86400e6');
  assert.equal(await jobsAfterStart(2), 2);
});

test('the configuration is checked by line and reloaded, and shows no password', async (t) => {
  const { sandbox } = new Watched(t);
  const watch = (at) => `watches:\n  - name: w\n    repository: repo\n    at: "${at}"\n`;
  const config = sandbox.write('config.yaml', watch('25:00'));
  const checked = await sandbox.run(['serve', '--check', '--config', config]);
  assert.equal(checked.code, 2);
  assert.match(checked.stderr, /(:|line )4\b.*watches\[0\]\.at/);

  sandbox.write('config.yaml', '');
  const daemon = await sandbox.serve(['--config', config]);
  sandbox.write('config.yaml', watch('03:00'));
  daemon.child.kill('SIGHUP');
  await eventually(async () => (await daemon.get('watches')).items[0]?.at === '03:00', 'reload');
  assert.equal((await daemon.request('POST', 'watches/w/remove')).status, 409);

  const repository = `${daemon.url.replace('//', '//me:hunter2@')}/no.git`;
  const added = await daemon.post('watches', { name: 'private', repository });
  assert.equal(added.repository, `${daemon.url}/no.git`);
  const outside = { name: 'x', repository: 'repo', benchmarks: ['../x'] };
  assert.equal((await daemon.request('POST', 'watches', outside)).status, 400);
});

test('gate compares the working tree with the merge base', async (t) => {
  const repo = new Watched(t);
  repo.commit({ 'a|b': 100, gone: 100 });
  repo.git('branch', 'feature');
  repo.commit({ 'a|b': 10, gone: 100 });
  repo.git('checkout', '-q', 'feature');
  const gate = (...args) =>
    repo.sandbox.run(['gate', '--base', 'main', ...args], { cwd: repo.path });
  assert.equal((await gate()).code, 0);

  repo.sandbox.write('repo/times', 'a|b 125\nfresh 1\n');
  const { code, stdout } = await gate('--allow-missing');
  assert.equal(code, 1);
  assert.match(stdout, /^\| a\\\|b \| 1\.000 ms \| 1\.250 ms \| \+25\.0% .* slower \|$/m);
  assert.match(stdout, /- Removed: gone\n- New: fresh\n/);
  repo.sandbox.write('repo/build.sh', 'exit 1');
  assert.equal((await gate()).code, 6);
});
