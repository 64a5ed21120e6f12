// The configuration file, and the jobs that its schedules queue.
import assert from 'node:assert/strict';
import { copyFileSync, existsSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { twice } from '../support/benchmarks.js';
import { eventually, program, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { httpReceiver } from '../support/receivers.js';

const schedule = (name, every, more = '') => `
  - name: ${name}
    every: ${every}
    benchmarks: [${name}.c]
    ${more}`;

function configure(sandbox, ...schedules) {
  const variants = { plain: 'compute(p);', other: 'compute(p);' };
  for (const name of ['daily', 'often']) sandbox.write(`etc/${name}.c`, twice({ variants }));
  return ['--config', sandbox.write('etc/warptrend.yaml', `schedules:${schedules.join('')}\n`)];
}

const jobsTitled = async (daemon, title) =>
  (await daemon.get('jobs')).items.filter((job) => job.title === title).reverse();

test("a schedule's settings reach its job, which a restart does not repeat", async (t) => {
  const sandbox = new Sandbox(t);
  const settings = ['project: vision', 'devices: [cpu]', 'variants: [pl*]', 'params: [n=7,8]'];
  const daily = schedule('daily', '1d', settings.join('\n    '));
  const first = await sandbox.serve(configure(sandbox, daily));
  const [{ id }] = await eventually(async () => {
    const jobs = await jobsTitled(first, 'daily');
    return jobs.length && jobs;
  }, 'the job');
  const { results } = (await first.job(id)).result;
  assert.deepEqual(
    results.map(({ project, variant, params, status }) => [project, variant, params, status]),
    [7, 8].map((n) => ['vision', 'plain', { n }, 'ok']),
  );
  await first.stop();

  const often = schedule('often', '1s', 'variants: [plain]');
  const second = await sandbox.serve(configure(sandbox, daily, often));
  const [earlier, later] = await eventually(async () => {
    const jobs = await jobsTitled(second, 'often');
    return jobs.length >= 2 && jobs;
  }, 'a second round');
  assert.ok(Date.parse(later.created) >= Date.parse(earlier.finished), 'rounds do not pile up');
  assert.equal((await jobsTitled(second, 'daily')).length, 1);
});

test('a schedule takes a directory with a manifest', async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write('etc/tool/warptrend.yaml', 'run: sh run.sh\nhigher_is_better: off\ntrace: no\n');
  sandbox.write('etc/tool/run.sh', printing({ kept: 12, other: 34 }));
  const text =
    'schedules: [{name: s, every: 1d, benchmarks: [tool], variants: [kept], project: p}]';
  const daemon = await sandbox.serve(['--config', sandbox.write('etc/daemon.yaml', text)]);
  const { id } = await eventually(async () => (await daemon.get('jobs')).items[0], 'the job');
  const { result, error } = await daemon.job(id);
  assert.deepEqual(
    result?.results.map(({ project, variant, value }) => [project, variant, value]),
    [['p', 'kept', 12000]],
    error,
  );
});

test('a scheduled command that has never worked is not passed over in silence', async (t) => {
  const sandbox = new Sandbox(t);
  const receiver = await httpReceiver(t);
  sandbox.write('tool/warptrend.yaml', 'run: echo no such data set >&2 && false\n');
  const schedules = 'schedules: [{name: s, every: 1d, benchmarks: [./tool]}]';
  const config = sandbox.write('daemon.yaml', `${schedules}\nchannels:\n${receiver.channel}`);
  await sandbox.serve(['--config', config]);
  assert.match((await receiver.await('missing')).lines[0], /no such data set/);
});

test('the daemon goes on while the search for a GPU hangs', async (t) => {
  const sandbox = new Sandbox(t);
  const [hang, hanging] = ['hang', 'hanging'].map((name) => `${sandbox.dir}/${name}`);
  const worker = `#!/bin/sh\nwhile [ -e '${hang}' ]; do touch '${hanging}'; sleep 0.05; done\n`;
  sandbox.write('bin/warptrend-worker', worker, { mode: 0o755 });
  sandbox.program = `${sandbox.dir}/bin/warptrend`;
  copyFileSync(program, sandbox.program);
  const daemon = await sandbox.serve(['--config', sandbox.write('daemon.yaml', '')]);
  const reloads = () => daemon.child.output.stderr.split('Reloaded').length - 1;

  sandbox.write('hang', '');
  sandbox.write('daemon.yaml', 'watches: [{name: w, repository: r, devices: ["7"]}]');
  daemon.child.kill('SIGHUP');
  await eventually(() => existsSync(hanging), 'the search');
  daemon.child.kill('SIGHUP');
  await eventually(() => reloads() === 2, 'both reloads');
  assert.equal((await daemon.get('devices')).items[0].id, 'cpu');
  assert.doesNotMatch(daemon.child.output.stderr, /cannot queue/);
  rmSync(hang);
  await eventually(() => /cannot queue w.*no GPU 7/.test(daemon.child.output.stderr), 'its end');
});

test('a bad configuration stops the daemon from starting, and is named', async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write('daily.c', twice());
  sandbox.write('data/notes', '');
  const withDaily = (every, more) => `schedules:${schedule('daily', every, more)}`;
  const mistakes = [
    ['shedules: []', /shedules/],
    ['schedules: [', /./],
    ['listen: nowhere', /nowhere/],
    ['schedules:\n  - name: daily\n    benchmarks: [sum]', /every/],
    [withDaily('1d', 'variant: [a]'), /line 5: .*unknown key "variant"/],
    [withDaily('60'), /line 3: .*"60" is not an interval/],
    [withDaily('0s'), /"0s" is not an interval/],
    [withDaily('1d', 'params: [n]'), /like n=1024/],
    [withDaily('1d', schedule('daily', '1h')), /an earlier entry is named "daily"/],
    [`schedules:${schedule('absent', '1d')}`, /no file .*absent\.c/],
    [withDaily('1d', 'every: 2d'), /line 5: schedules\[0\]: every is given twice/],
    [withDaily('1d', 'devices:\n      - cpu\n      - tpu'), /line 7: schedules\[0\]\.devices\[1\]/],
    [withDaily('1d', 'devices: cpu'), /line 5: .*expected a list/],
    ['\nschedules: [{name: a, every: 1d, benchmarks: [./data]}]', /line 2: .*no command to run/],
    ['\ufeffreads: public\r\nretention:\r\n  days: soon', /line 3: retention.days: .* a number/],
    ['watches:\n- name: w\n  repository: r\n  each_commit: maybe', /line 4: .*true or false/],
    ['channels: [{name: c, password hunter2}]', /unknown key "password…"/],
    ['channels:\n- name: c\n\n  type: slack', /line 2: channels\[0\]\.url: .* needs it/],
    ['reads: public\n---\nreads: private', /line 2: a second document/],
    [undefined, /No such file/],
  ];
  for (const [text, cause] of mistakes) {
    await t.test(cause.source, async () => {
      const path = text ? sandbox.write('warptrend.yaml', text) : 'absent.yaml';
      const listen = /^listen/.test(text) ? [] : ['--listen', '127.0.0.1:0'];
      const { code, error } = await sandbox.json(['serve', ...listen, '--config', path]);
      assert.match(error, cause);
      assert.equal(code, 2);
    });
  }
});
