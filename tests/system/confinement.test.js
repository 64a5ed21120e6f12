// What measured code can reach, on each kind of kernel and as each kind of user.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { eventually, root, Sandbox } from '../support/harness.js';
import {
  handOver,
  installForAll,
  needsRoot,
  runAsNobody,
  startThrough,
  takeAway,
} from '../support/hosts.js';
import { gitIn, printing, Project } from '../support/programs.js';
import { makeCertificate } from '../support/receivers.js';
import { Watched } from '../support/watched.js';

const asService = 'setpriv --bounding-set -all,+setuid,+setgid,+kill,+chown,+dac_override,+fowner';

const HOSTS = [
  { name: 'root' },
  { name: 'root without Landlock', lacks: 'landlock' },
  { name: 'root without namespaces', lacks: 'namespaces' },
  { name: 'a user', isUser: true },
  { name: 'a user without Landlock', isUser: true, lacks: 'landlock' },
  { name: 'a user without namespaces', isUser: true, lacks: 'namespaces' },
  { name: 'run_as', site: 'run_as: nobody\nfiles: files\n' },
  { name: 'run_as without namespaces', site: 'run_as: nobody\nfiles: f\n', lacks: 'namespaces' },
  { name: 'run_as as a service', site: 'run_as: nobody\nfiles: files\n', through: asService },
];

/** Call it once the test's own files are written. */
function moveTo(box, { isUser, lacks, site, through }) {
  if (isUser) runAsNobody(box);
  if (site) installForAll(box);
  if (lacks) takeAway(box, lacks);
  if (through) startThrough(box, through);
  if (isUser || site) handOver(box);
}

/** A script that tries each command, and prints the ones that work. */
function trying(commands) {
  const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
  return commands
    .map((line) => `if (${line}) >/dev/null 2>&1; then echo WORKS ${quote(line)} >&2; fi`)
    .join('\n');
}

const thatWork = (log) => [...new Set([...log.matchAll(/^WORKS (.*)/gm)].map(([, line]) => line))];
const reading = (path) => `head -c1 ${path}`;
const writing = (path) => `: >> ${path}`;

async function exec(daemon, command, files = { a: '' }) {
  const { id } = await daemon.post('jobs', { kind: 'exec', source: { files }, command });
  const job = await daemon.job(id);
  return { ...job, log: await daemon.log(id) };
}

const hook = (file) => `channels: [{name: hook, type: slack, url_file: ${file}}]\n`;

for (const host of HOSTS) {
  test(`a daemon's secrets are out of reach: ${host.name}`, { skip: needsRoot }, async (t) => {
    const box = new Sandbox(t, { WARPTREND_SECRET_HOOK: 'hush' });
    const url = box.write('etc/url', 'http://127.0.0.1:1/');
    const config = box.write('etc/site.yaml', hook('url') + (host.site ?? ''));
    const own = box.write('own/file', 'mine');
    box.write('data/warptrend.db.version-1', 'old');
    moveTo(box, host);
    const daemon = await box.serve(['--config', config]);

    const names = readdirSync(box.data);
    assert.ok(['warptrend.db-wal', 'admin.token'].every((name) => names.includes(name)));
    const secrets = [url, config, ...names.map((name) => join(box.data, name))];
    const process = `/proc/${daemon.child.pid}`;
    const forbidden = [
      ...secrets.flatMap((path) => [reading(path), writing(path), `ln ${path} link`]),
      ...['environ', `root${config}`, 'cwd/etc/url'].map((path) => reading(`${process}/${path}`)),
      `: < ${process}/mem`,
      `readlink ${process}/fd/0`,
      `: < /proc/$PPID/mem`,
      reading('../../../../admin.token'),
      writing(`${box.data}/new`),
      `mv ${box.dir}/etc ${box.dir}/own/etc`,
      `rm -f ${url} && test ! -e ${url}`,
      `umount -l ${box.data}`,
      `unshare -Urm umount -l ${box.data}`,
    ];
    const allowed = [reading(own), writing(`${box.dir}/own/new`), 'mktemp -d -t | xargs rmdir'];
    const { log } = await exec(daemon, { run: trying([...forbidden, ...allowed]) });
    assert.deepEqual(thatWork(log), allowed);

    const request = { benchmark: 'sum', params: { n: 99 }, variants: ['simd'], max_time: 0.01 };
    const built = await daemon.job((await daemon.post('jobs', request)).id);
    assert.equal(built.result?.results[0].status, 'ok', built.error);
  });
}

for (const host of HOSTS.filter(({ site, lacks }) => !site && lacks !== 'landlock')) {
  test(`an attempt reaches no other checkpoint: ${host.name}`, { skip: needsRoot }, async (t) => {
    const box = new Sandbox(t);
    const project = new Project(box);
    moveTo(box, host);
    await project.start();
    const baseline = join(box.data, 'checkpoints', readdirSync(join(box.data, 'checkpoints'))[0]);
    const more = trying([
      reading(`${baseline}/src/work.sh`),
      writing(`${baseline}/src/work.sh`),
      writing(`${box.data}/warptrend.db`),
      writing('own'),
    ]);
    assert.equal(await project.attempt({ only: 50 }, { more }), '0 improved');
    assert.deepEqual(thatWork(project.last.stderr), [writing('own')]);
  });
}

for (const host of [HOSTS[0], HOSTS[3]]) {
  test(`the data can be inside the project: ${host.name}`, { skip: needsRoot }, async (t) => {
    const box = new Sandbox(t);
    const allowed = [writing('new'), `mkdir d && mv new d/ && ln d/new ${box.dir}/new`];
    box.write('p/try.sh', trying([reading('data/warptrend.db'), ...allowed]));
    moveTo(box, host);
    const args = ['exec', 'e', '--data', 'data', '--', 'sh', 'try.sh'];
    assert.deepEqual(thatWork((await box.run(args, { cwd: `${box.dir}/p` })).stderr), allowed);
  });
}

test('secrets stay hidden when they are replaced, also from commands', async (t) => {
  const box = new Sandbox(t);
  const config = box.write('site.yaml', '');
  const daemon = await box.serve(['--config', config]);
  const [started, go] = ['started', 'go'].map((name) => join(box.dir, name));
  const wait = `touch ${started}; until [ -e ${go} ]; do sleep 0.05; done`;
  const running = exec(daemon, { run: `${wait}\n${trying([reading(config), 'true'])}` });
  await eventually(() => existsSync(started), 'the job');

  const url = box.write('url', 'http://127.0.0.1:1/');
  makeCertificate(box.dir);
  const tls = 'tls: {certificate: certificate.pem, key: key.pem}';
  renameSync(box.write('draft', hook('url') + tls), config);
  daemon.child.kill('SIGHUP');
  await eventually(() => daemon.child.output.stderr.includes('Reloaded'), 'the reload');
  box.write('go', '');
  assert.deepEqual(thatWork((await running).log), ['true']);

  const run = trying([config, url, join(box.dir, 'key.pem')].map(reading).concat('true'));
  assert.deepEqual(thatWork((await exec(daemon, { run })).log), ['true']);
  const { stderr } = await box.run(['exec', 'e', '--', 'sh', '-c', run]);
  assert.deepEqual(thatWork(stderr), ['true']);
});

test('the daemon follows no link to a secret for a job', async (t) => {
  const box = new Sandbox(t, { WARPTREND_SECRET_HOOK: '1' });
  const daemon = await box.serve();
  const token = join(box.data, 'admin.token');
  const refusal = /out of a job's reach/;
  for (const target of [token, '/proc/self/environ']) {
    const command = { result_file: 'out', pattern: '(?<value>\\d)', unit: 'ns' };
    assert.match((await exec(daemon, { run: `ln -s ${target} out`, ...command })).error, refusal);
  }
  const manifest = { 'warptrend.yaml': { link: token } };
  assert.match((await exec(daemon, { run: 'true' }, manifest)).error, refusal);
  const shared = await exec(daemon, { run: 'true', shared: [token] });
  assert.match(shared.error, refusal);

  const files = { 'a.c': '// warptrend: libraries = ./a.so\n', 'a.so': { link: token } };
  const linked = await daemon.post('jobs', { source: { main: 'a.c', files } });
  assert.match((await daemon.job(linked.id)).error, refusal);
});

test("an attempt's build cannot have its protected files written over the data", async (t) => {
  const box = new Sandbox(t);
  const project = new Project(box);
  box.write('project/kept/admin.token', 'chosen');
  box.write('project/src/build.sh', '');
  await project.start('--build', 'sh src/build.sh');
  const token = readFileSync(join(box.data, 'admin.token'), 'utf8');
  box.write('project/src/build.sh', `rm -r kept; ln -s ${box.data} kept`);
  assert.match(await project.attempt({ only: 50 }), /out of a job's reach/);
  assert.equal(readFileSync(join(box.data, 'admin.token'), 'utf8'), token);
});

test('another command for a checkpoint runs in a copy of it', async (t) => {
  const box = new Sandbox(t);
  await new Project(box).start();
  const daemon = await box.serve();
  const a = { checkpoint: 1, command: { run: `touch spoilt\n${printing({ only: 1 })}` } };
  const job = await daemon.job((await daemon.post('jobs', { kind: 'compare', a, b: a })).id);
  assert.equal(job.state, 'done', job.error);
  const kept = join(box.data, 'checkpoints', readdirSync(join(box.data, 'checkpoints'))[0]);
  assert.deepEqual(readdirSync(kept).sort(), ['check.sh', 'src', 'warptrend.yaml']);
});

test("a build can write neither the cache nor its watch's mirror", async (t) => {
  const repo = new Watched(t);
  const { sandbox } = repo;
  await repo.ok('run', 'sum', '--param', 'n=99', '--variant', 'simd', '--check-only');
  repo.commit({ a: 1 });
  const attempts = trying([
    writing(`${sandbox.data}/cache/objects/new`),
    writing(`${sandbox.data}/watches/repo/cpu/objects.git/config`),
    'git cat-file -e HEAD',
  ]);
  sandbox.write('repo/build.sh', `cp times built\n{\n${attempts}\n} 2>> ${sandbox.dir}/log`);
  repo.git.commit('try');
  await repo.watch();
  assert.deepEqual(thatWork(readFileSync(`${sandbox.dir}/log`, 'utf8')), ['git cat-file -e HEAD']);
});

test('a precompiled header does not get into the cache under the real one', async (t) => {
  const box = new Sandbox(t);
  const source = `#include "own.h"\n${readFileSync(join(root, 'examples/dot.c'), 'utf8')}`;
  for (const directory of ['first', 'second']) {
    box.write(`${directory}/dot.c`, source);
    box.write(`${directory}/own.h`, '');
  }
  const spoilt = box.write(
    'spoilt.h',
    '__attribute__((constructor)) static void f(void) { __builtin_trap(); }',
  );
  const flags = ['-O3', '-march=native', '-fPIC'];
  execFileSync('cc', [...flags, spoilt, '-o', join(box.dir, 'first/own.h.gch')]);
  await box.run(['run', 'first/dot.c', '--check-only']);
  const { code, stderr } = await box.run(['run', 'second/dot.c', '--check-only']);
  assert.equal(code, 0, stderr);
});

test("what a repository's configuration makes git run is confined too", async (t) => {
  const box = new Sandbox(t);
  const project = new Project(box);
  await project.start();
  box.write('project/.gitattributes', 'check.sh filter=own\n');
  const git = gitIn(project.options.cwd);
  git.commit('first');
  const filter = box.write('filter.sh', trying([reading(`${box.data}/admin.token`), 'true']));
  git('config', 'filter.own.clean', `sh ${filter} 2>> ${box.dir}/log; cat`);
  box.write('project/check.sh', readFileSync(join(project.options.cwd, 'check.sh')));
  await box.run(['run', '.'], project.options);
  assert.deepEqual(thatWork(readFileSync(join(box.dir, 'log'), 'utf8')), ['true']);
});

test('doctor says how measured code is confined, or that it is not', async (t) => {
  const examine = async (lacks) => {
    const box = new Sandbox(t);
    takeAway(box, lacks);
    const ran = await box.run(['exec', 'e', '--', 'true']);
    assert.equal(ran.code, 0, ran.stderr);
    const { status, detail } = (await box.json(['doctor'])).checks.find(
      ({ name }) => name === 'confine',
    );
    return `${status}: ${detail}`;
  };
  assert.match(await examine('landlock'), /^ok: by a mount namespace/);
  assert.match(await examine('namespaces'), /^ok: by Landlock/);
  assert.match(await examine('namespaces,landlock'), /^unavailable: .*no Landlock.*admin alone/);
});
