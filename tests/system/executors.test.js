// Executors without an engine: the configuration, a far side that misbehaves, and the holder.
// tests/ssh, tests/slurm and tests/kubernetes have the real things.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { query } from '../support/database.js';
import { eventually, program, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { Watched } from '../support/watched.js';
import { answer, CPU, fileEntry, frames, result, TIMELINE } from '../support/wire.js';

const [, version] = String(execFileSync(program, ['--version'])).split(/\s/);
const greeting = { type: 'greeting', version, wire: 3, host: 'far', devices: [CPU] };
const wishes = { type: 'wishes', hashes: [] };
const done = { type: 'done' };

/** Starts a campaign on a host that sends `stream`, whatever it is told. */
async function startAgainst(box, stream) {
  box.write('bin/ssh', `#!/bin/sh\ncat ${box.write('stream', stream)}; cat >/dev/null\n`, {
    mode: 0o755,
  });
  box.write('project/run.sh', printing({ v: 1 }));
  const words = 'opt start project --edit run.sh --run true --device ssh://far/cpu'.split(' ');
  return box.json(words, { env: { PATH: `${box.dir}/bin:${box.env.PATH}` } });
}

const sound = (more, side) => answer(more, { reads_editable: true, ...side });
const withBuild = (build, ...chunks) => [wishes, sound({ builds: [build] }), ...chunks, done];

test('a sound answer is stored, under the project and the names that are ours', async (t) => {
  const box = new Sandbox(t);
  const elsewhere = result({ key: { ...result().key, project: 'theirs' }, arithmetic: 2 });
  const revision = { commit: 'f'.repeat(40), purpose: 'track' };
  const build = [{ name: 'a%20b' }, fileEntry('a%20b/c', 'built')];
  const step = [
    wishes,
    sound({ builds: [build] }, { results: [elsewhere], revision }),
    'built',
    done,
  ];
  const { campaign, stderr } = await startAgainst(box, `Hello\n${frames([greeting, ...step])}`);
  assert.ok(campaign, stderr);
  assert.deepEqual(
    [campaign.project, campaign.device, campaign.device_name],
    ['default', 'ssh://far/cpu', 'Far CPU'],
  );
  assert.equal(query(box, 'SELECT count(commit_id), count(*) FROM runs'), '0|1');
  assert.equal(query(box, 'SELECT arithmetic FROM results'), 'fp64');
  const [kept] = readdirSync(join(box.data, 'checkpoints'));
  assert.equal(readFileSync(join(box.data, 'checkpoints', kept, 'a b/c'), 'utf8'), 'built');
});

const FAULTS = {
  'a path that leads out': [withBuild([fileEntry('../../out', 'x')], 'x'), /list of files/],
  'an escaped one': [withBuild([fileEntry('%2e%2e/%2e%2e/out', 'x')], 'x'), /list of files/],
  'a file under a link': [
    withBuild([{ name: 'up', link: '../..' }, fileEntry('up/out', 'x')], 'x'),
    /list of files/,
  ],
  'a repository': [withBuild([{ name: '.git' }]), /list of files/],
  'other contents': [withBuild([fileEntry('a', 'x')], 'y'), /has changed/],
  'more than it announced': [withBuild([fileEntry('a', 'x')], 'xx'), /not of the size/],
  'a huge build': [
    withBuild(['a', 'b'].map((name) => ({ ...fileEntry(name, name), size: 2 ** 32 }))),
    /4 GiB/,
  ],
  'a timeline of another name': [
    [wishes, sound({ timelines: [fileEntry(`${TIMELINE}.html`, 'x')] }), 'x', done],
    /no new timeline/,
  ],
  'a wish for another file': [[{ type: 'wishes', hashes: ['admin.token'] }], /not offered/],
  'a run of its own choosing': [[wishes, sound({}, { revision: { id: 'x' } })], /revision/],
  'a status that is none': [[wishes, sound({}, { results: [result({ status: 9 })] })], /status/],
  'a million objects': [[wishes, sound({ more: Array(1e6).fill({}) })], /too many parts/],
  'no device': [[wishes, sound({}, { device: null })], /device is malformed/],
};

for (const [fault, [step, pattern]] of Object.entries(FAULTS)) {
  test(`an answer with ${fault} is refused, and leaves nothing`, async (t) => {
    const box = new Sandbox(t);
    const { code, error } = await startAgainst(box, frames([greeting, ...step]));
    assert.notEqual(code, 0);
    assert.match(error, pattern);
    assert.equal(query(box, 'SELECT count(*) FROM runs'), '0');
    assert.deepEqual(readdirSync(join(box.data, 'checkpoints')), []);
    assert.ok(!existsSync(join(box.data, 'out')));
  });
}

test('a frame past the limit is refused before it is read', async (t) => {
  const { error } = await startAgainst(new Sandbox(t), `${frames([greeting])}Mffffffff`);
  assert.match(error, /too large/);
});

test('a mistake in an executor names its line and its key', async (t) => {
  const box = new Sandbox(t);
  const mistakes = [
    ['{name: a, type: ssh}', /needs `host`/],
    ['{name: a, type: ssh, host: -oProxyCommand=x}', /host: .* is not \[USER@\]HOST/],
    ['{name: a, type: ssh, host: h, gres: "gpu:1"}', /gres: it does not go with the type ssh/],
    ['{name: "a:b", type: slurm}', /name: it is up to 40 letters/],
    ['{name: a, type: slurm}, {name: a, type: slurm}', /named "a" too/],
  ].map(([entries, pattern]) => [`executors: [${entries}]`, pattern]);
  const schedule = (device) =>
    `schedules: [{name: s, every: 1d, benchmarks: [sum], devices: ["${device}"]}]`;
  mistakes.push([schedule('lab:0'), /no executor is named "lab"/]);
  mistakes.push([schedule('ssh://lab/0'), /add it to the configuration/]);
  for (const [text, pattern] of mistakes) {
    const { code, stderr } = await box.run(['serve', '--check', '--config', box.write('c', text)]);
    assert.equal(code, 2);
    assert.match(stderr, pattern);
    assert.match(stderr, /line 1/);
  }
});

test('a job that had stored its run when the daemon died is not run again', async (t) => {
  const box = new Sandbox(t);
  let daemon = await box.serve();
  const request = { kind: 'exec', source: { files: {} }, command: { run: printing({ v: 1 }) } };
  const first = await daemon.job((await daemon.post('jobs', request)).id);
  await daemon.stop();
  query(box, "UPDATE jobs SET state = 'running', finished = NULL");
  daemon = await box.serve();
  assert.deepEqual((await daemon.job(first.id)).result, first.result);
  assert.equal(query(box, 'SELECT count(*) FROM runs'), '1');
});

test('a night that starts again keeps the run that it had stored', async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 1 });
  await repo.watch();
  query(repo.sandbox, "UPDATE jobs SET state = 'running', runner = 0, result = NULL");
  const daemon = await repo.sandbox.serve();
  assert.equal((await daemon.job(1)).state, 'done');
  assert.equal(query(repo.sandbox, 'SELECT count(*) FROM runs WHERE job = 1'), '1');
});

test('a holder greets who joins it, and ends once nobody has for a while', async (t) => {
  const box = new Sandbox(t);
  const name = `warptrend-test-${process.pid}`;
  const joiner = box.start(['agent', '--join', name]);
  const holder = box.start(['agent', '--hold', name, '--patience', '4']);
  await eventually(() => joiner.output.stdout.includes('"greeting"'), 'the greeting');
  joiner.stdin.end();
  assert.equal((await joiner.finished).code, 0);
  assert.equal((await holder.finished).code, 0);
});

test("measured code cannot join another job's holder", async (t) => {
  const box = new Sandbox(t);
  const name = `warptrend-test-${process.pid}-other`;
  box.start(['agent', '--hold', name]);
  const joiner = box.start(['agent', '--join', name]);
  await eventually(() => joiner.output.stdout.includes('"greeting"'), 'the greeting');
  const line = `WARPTREND_DATA=${box.dir}/none ${program} agent --join ${name} > heard; true`;
  assert.equal((await box.run(['exec', 'n', '--', 'sh', '-c', line])).code, 0);
  assert.equal(readFileSync(join(box.dir, 'heard'), 'utf8'), '');
  assert.ok(box.children.has(joiner), 'the connection that it had is left alone');
});

test("a watch that may run elsewhere is not tied to this machine's interpreter", async (t) => {
  const repo = new Watched(t);
  repo.sandbox.write('repo/k.py', 'import warptrend\n');
  repo.commit({ a: 1 });
  const interpreter = async (name, device) =>
    (await repo.ok('watch', 'add', repo.path, 'k.py', '--name', name, '--device', device)).python;
  assert.match(await interpreter('here', 'cpu'), /^\/.*python/);
  for (const [name, device] of Object.entries({ a: 'all', g: 'gpu', l: 'lab:0' }))
    assert.ok(!(await interpreter(name, device)));
});

test("a host's complaint is shown only to those who may read source", async (t) => {
  const box = new Sandbox(t);
  box.write('bin/ssh', '#!/bin/sh\necho no route >&2; exit 255\n', { mode: 0o755 });
  box.env.PATH = `${box.dir}/bin:${box.env.PATH}`;
  const config = box.write('c', 'source: private\nexecutors: [{name: lab, type: ssh, host: h}]');
  const daemon = await box.serve(['--config', config]);
  const problem = async (token) =>
    (await daemon.request('GET', 'devices', undefined, token)).body.items.at(-1).problem;
  assert.equal(await eventually(() => problem(), 'the survey'), 'cannot reach lab: no route');
  assert.equal(await problem(null), '(shown with a token)');
});

test('a home directory is never sent', async (t) => {
  const box = new Sandbox(t);
  box.write('.ssh/key', 'secret');
  box.write('bin/ssh', `#!/bin/sh\nexec ${program} agent\n`, { mode: 0o755 });
  const env = { HOME: box.dir, XDG_CACHE_HOME: '', PATH: `${box.dir}/bin:${box.env.PATH}` };
  const { code, error } = await box.json('exec n --device ssh://h/cpu -- true'.split(' '), { env });
  assert.deepEqual([code, existsSync(join(box.dir, '.cache/warptrend/blobs'))], [2, false]);
  assert.match(error, /keys in your home directory/);
});
