// The configuration file, and the jobs that its schedules queue.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { twice } from '../support/benchmarks.js';
import { eventually, Sandbox } from '../support/harness.js';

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

test('a bad configuration stops the daemon from starting, and is named', async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write('daily.c', twice());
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
