// The command line: its output and exit codes, git, --server, doctor and the data directory.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertAllOk, BRIEFLY, runFile, runSource, twice } from '../support/benchmarks.js';
import { Sandbox } from '../support/harness.js';

const VARIANTS = { plain: 'compute(p);', idle: '', traps: '__builtin_trap();' };

/** Makes the sandbox a repository. Answers git, and a function that commits at a time. */
function repository(sandbox) {
  const env = { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  const git = (...args) =>
    execFileSync('git', [...identity, ...args], { cwd: sandbox.dir, env, encoding: 'utf8' }).trim();
  git('init', '-q', '-b', 'trunk');
  const commit = (time, ...paths) => {
    env.GIT_COMMITTER_DATE = time;
    if (paths.length) git('add', ...paths);
    git('commit', '-q', '--allow-empty', '-m', time);
    return git('rev-parse', 'HEAD');
  };
  return { git, commit };
}

test('the table goes to stdout, and progress to stderr', async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write('twice.c', twice({ variants: VARIANTS, declare: 'WT_WORK(8 * p->n, p->n);' }));
  const { code, stdout, stderr } = await sandbox.run(['run', 'twice.c', ...BRIEFLY]);
  assert.match(stdout, /^\s*params +variant .*median .*GB\/s +vs best CPU +check$/m);
  assert.match(stdout, /n=100 +plain .* [\d.]+ [nµm]s .* 1\.00x +passed$/m);
  assert.match(stdout, /idle .* - +wrong$/m);
  assert.match(stdout, /^idle n=100: wrong: y\[0\] is NaN/m);
  assert.match(stderr, /^\[3\/3\] twice\/traps n=100/m);
  assert.doesNotMatch(stdout, /compiling|\[1\/3\]/);
  assert.equal(code, 6, 'a crash outranks a wrong output');
});

test('bad usage exits 2, with one JSON document that names the cause', async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write('twice.c', twice({ fields: 'const char *m;', declare: 'WT_AXIS_TEXT(m, "a");' }));
  sandbox.write('notes.txt', '');
  const run = (...args) => ['run', 'twice.c', '--device', 'cpu', ...args];
  const misuses = [
    [['measure'], /no command "measure"/],
    [['run', 'absent.c'], /no file absent\.c/],
    [['run', 'absent'], /neither a file nor a bundled benchmark \(.*sum/],
    [['run', 'notes.txt'], /not a \.c, \.cpp, \.cu or \.py file/],
    [['doctor', 'extra'], /usage/],
    [run('--fast'), /--fast/],
    [run('--max-time', 'long'), /--max-time takes a number/],
    [run('--max-time', '0'), /max.time must be a number from/],
    [run('--cache', 'hot'), /cold, warm/],
    [run('--variant', 'plane'), /no CPU variant of twice matches; there are: plain/],
    [run('--param', 'n'), /like n=1024/],
    [run('--param', 'n=1,000'), /write a number without them/],
    [run('--param', 'n=1.5'), /n must be a whole number/],
    [run('--param', 'm=b'), /m must be one of \["a"\]/],
    [run('--param', 'size=1'), /no axis named size; there are: n, m/],
  ];
  for (const [args, cause] of misuses) {
    await t.test(args.join(' '), async () => {
      const { code, error, stderr } = await sandbox.json(args);
      assert.match(error, cause);
      assert.match(stderr, cause);
      assert.equal(code, 2);
    });
  }
});

test('a GPU that is not there is a failure, and the CPU does not stand in', async (t) => {
  const sandbox = new Sandbox(t);
  const file = sandbox.write('twice.c', twice());
  const { code, error, results } = await sandbox.json(['run', file, '--device', '0']);
  assert.deepEqual([code, results], [6, undefined]);
  assert.match(error, /GPU/);

  const unasked = await sandbox.json(['run', file, '--max-time', '0.001']);
  assertAllOk(unasked);
  assert.match(unasked.stderr, /measuring on the CPU only/);
});

test('a run is stored with its environment, unless it only checks', async (t) => {
  const sandbox = new Sandbox(t);
  const daemon = await sandbox.serve();
  const checked = await runSource(sandbox, twice(), ['--check-only']);
  assertAllOk(checked);
  assert.equal(checked.of.plain.value, null);
  assert.deepEqual((await daemon.get('series')).items, []);

  const { of } = await runSource(sandbox, twice(), ['--project', 'vision', '--cflag', '-DX']);
  const { project, purpose, commit, environment } = await daemon.get(`runs/${of.plain.run}`);
  assert.deepEqual([project, purpose, commit], ['vision', 'track', null]);
  assert.match(environment.cflags, /^-O3 .* -DX$/);
  assert.match(environment.compiler, /\d+\.\d+/);
  assert.match(environment.host, /./);
});

test('a run has its commit and branch, and is a trial unless all of it is committed', async (t) => {
  const sandbox = new Sandbox(t);
  const { git, commit } = repository(sandbox);
  const daemon = await sandbox.serve();
  const revision = async (file = 'twice.c') => {
    const run = await daemon.get(`runs/${(await runFile(sandbox, file)).of.plain.run}`);
    return [run.commit, run.branch, run.purpose, run.commit_time];
  };
  sandbox.write('twice.c', twice());
  sandbox.write('other.h', '');
  const time = '2024-05-06T07:08:09Z';
  const head = commit(time, 'twice.c', 'other.h');
  assert.deepEqual(await revision(), [head, 'trunk', 'track', time]);
  assert.deepEqual(await revision(sandbox.write('new.c', twice())), [head, 'trunk', 'trial', time]);
  git('checkout', '-q', '--detach');
  sandbox.write('other.h', '/* edited */');
  assert.deepEqual(await revision(), [head, null, 'trial', time]);
});

test('points follow ancestry, not the time of a commit or of its run', async (t) => {
  const sandbox = new Sandbox(t);
  const { git, commit } = repository(sandbox);
  sandbox.write('twice.c', twice());
  const commits = [
    commit('2024-03-01T00:00:00Z', 'twice.c'),
    commit('2024-01-01T00:00:00Z'),
    commit('2024-01-01T00:00:00Z'),
  ];
  for (const index of [2, 0, 1]) {
    git('checkout', '-q', commits[index]);
    assertAllOk(await runFile(sandbox, 'twice.c'));
  }
  const daemon = await sandbox.serve();
  const [series] = (await daemon.get('series')).items;
  const { items } = await daemon.get(`series/${series.id}/points`);
  assert.deepEqual(
    items.map((point) => point.commit),
    commits,
  );
  assert.equal(series.latest.commit, commits[2]);
});

test('--server uploads what a file needs, and runs it there', async (t) => {
  const daemon = await new Sandbox(t, { WHERE: 'server' }).serve();
  const client = new Sandbox(t, { WHERE: 'client', WARPTREND_TOKEN: daemon.token });
  const top = `// warptrend: includes = ../include
    // warptrend: sources = ../util/half.c
    // warptrend: cflags = -I../flagged -I ../spaced
    #include <stdlib.h>
    #include <outer.h>
    #include "optional.h"
    #include "flagged.h"
    #include "spaced.h"`;
  const variants = { plain: 'compute(p);', tells: 'wt_skip(run, "%s %d", getenv("WHERE"), SUM);' };
  client.write('bench/twice.c', twice({ top, variants }));
  client.write('include/outer.h', '#include "deep/inner.h"\n');
  client.write('include/deep/inner.h', Buffer.from('/* \xe9 */ int half(int);\n', 'latin1'));
  client.write('util/half.c', 'int half(int n) { return n / 2; }');
  client.write('options/optional.h', '#define SUM (half(40) + FLAGGED + SPACED)\n');
  client.write('flagged/flagged.h', '#define FLAGGED 1\n');
  client.write('spaced/spaced.h', '#define SPACED 2\n');
  const head = repository(client).commit('2024-05-06T07:08:09Z', '.');
  const remote = ['--server', daemon.url, '-I', 'options'];

  const { code, of, stderr } = await runFile(client, 'bench/twice.c', remote);
  assert.equal(code, 0, stderr);
  assert.equal(of.tells.reason, 'server 23');
  const run = await daemon.get(`runs/${of.plain.run}`);
  assert.deepEqual([run.commit, run.branch, run.purpose], [head, 'trunk', 'track']);
  assert.ok(!readdirSync(client.dir).includes('data'), 'nothing is stored on the client');

  client.write('util/half.c', '#error not yet\n');
  const broken = await runFile(client, 'bench/twice.c', remote);
  assert.equal(broken.code, 6);
  assert.match(broken.stderr, /^\.\.\/util\/half\.c:1:\d+: error: .*not yet/m);

  const refused = await runFile(client, 'bench/twice.c', remote, { env: { WARPTREND_TOKEN: 'x' } });
  assert.equal(refused.code, 2);
  assert.match(refused.error, /set WARPTREND_TOKEN/);

  await daemon.stop();
  const unreached = await runFile(client, 'bench/twice.c', remote);
  assert.equal(unreached.code, 6);
  assert.match(unreached.error, /cannot reach/);
});

test('doctor fails for a missing compiler, but not for a missing GPU', async (t) => {
  const sandbox = new Sandbox(t, { CUDA_HOME: '', NVCC: '' });
  const byName = ({ checks }) => Object.fromEntries(checks.map((check) => [check.name, check]));
  const healthy = await sandbox.json(['doctor']);
  assert.equal(healthy.code, 0, healthy.stdout);
  const { cpu, compiler, toolkit, driver, gpu } = byName(healthy);
  assert.deepEqual(
    [cpu, compiler, toolkit, driver, gpu].map(({ status }) => status),
    ['ok', 'ok', 'unavailable', 'unavailable', 'unavailable'],
  );
  assert.match(toolkit.fix, /install the CUDA toolkit/);

  const env = { CC: 'absent-cc', WARPTREND_LOCK_DIR: join(sandbox.dir, 'absent') };
  const { code, stdout } = await sandbox.run(['doctor'], { env });
  assert.equal(code, 6);
  assert.match(stdout, /^compiler +problem .*absent-cc.*\n +to fix: +install gcc, or set CC$/m);
  assert.match(stdout, /^cpu +problem .*WARPTREND_LOCK_DIR/m);
});

test('a database from a newer version is refused, and left as it is', async (t) => {
  const sandbox = new Sandbox(t);
  assertAllOk(await runSource(sandbox, twice()));
  const path = join(sandbox.data, 'warptrend.db');
  const newer = readFileSync(path);
  const userVersionOffset = 60;
  newer.writeUInt32BE(999, userVersionOffset);
  writeFileSync(path, newer);
  const files = readdirSync(sandbox.data);

  for (const args of [
    ['run', 'twice.c'],
    ['serve', '--listen', '127.0.0.1:0'],
  ]) {
    const { code, error } = await sandbox.json(args);
    assert.equal(code, 6);
    assert.match(error, /version 999, from a newer warptrend/);
  }
  assert.ok(readFileSync(path).equals(newer));
  assert.deepEqual(readdirSync(sandbox.data), files);
});
