// The optimization loop on a command, whose times are known in advance.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Sandbox } from '../support/harness.js';
import { Project } from '../support/programs.js';

async function started(t, ...args) {
  const project = new Project(new Sandbox(t));
  await project.start(...args);
  return project;
}

const read = (...path) => readFileSync(join(...path), 'utf8');

test('every outcome has its exit code, and only a gain is kept', async (t) => {
  const project = await started(t, '--patience', '9');
  assert.equal(
    await project.attempt({ only: 50 }, {}, '--predict', '1.5x', '--tag', 'a'),
    '0 improved',
  );
  const { prediction, speedup, tags, diff, lines_added, lines_removed } = project.last.attempt;
  assert.deepEqual([prediction, speedup, tags, lines_added, lines_removed], [1.5, 2, ['a'], 1, 1]);
  assert.match(diff, /^-.*100\.0000[^]*^\+.*50\.0000/m);

  assert.equal(await project.attempt({ only: 80 }), '1 regressed');
  assert.equal(await project.attempt({ only: 49.9 }), '1 no-effect');
  assert.equal(await project.attempt({ only: 40 }, {}, '--max-time', '0.001'), '4 inconclusive');
  assert.equal(await project.attempt({ only: 1 }, { answer: 41 }), '3 wrong');
  assert.equal(await project.attempt({ only: 1 }, { more: 'if' }), '6 build-failed');
  assert.equal(await project.attempt({ only: 25 }, {}, '--retry'), '0 improved');
  assert.equal(project.last.attempt.number, 6);

  const status = await project.opt('status');
  assert.deepEqual([status.best.number, status.speedup, status.attempts_left], [6, 4, 4]);
  assert.deepEqual(
    status.dead_ends.map(({ outcome }) => outcome),
    ['regressed', 'no-effect', 'inconclusive', 'wrong'],
  );
  const { comparisons } = await project.sandbox.json(['compare', 'work:1', 'work:best']);
  assert.equal(comparisons[0].ratio, 0.5);
});

test('it stops after three without a gain, or at its limit, until it is extended', async (t) => {
  const project = await started(t, '--max-attempts', '7');
  for (const time of [110, 120, 50, 60, 70, 80]) await project.attempt({ only: time });
  assert.equal(project.last.campaign.state, 'stopped');
  assert.match(await project.attempt({ only: 10 }), /^5 .*3 attempts in a row/);
  await project.opt('extend', '--attempts', '1');
  assert.equal(await project.attempt({ only: 10 }), '0 improved');
  assert.equal(await project.attempt({ only: 5 }), '0 improved');
  assert.match(await project.attempt({ only: 2 }), /^5 .*all 8 attempts are used/);
});

test('a win that loses a case is kept only on request, and a dropped case never', async (t) => {
  const project = new Project(new Sandbox(t));
  project.edit({ small: 100, large: 100 });
  await project.start();
  assert.equal(await project.attempt({ small: 110, large: 25 }), '1 regressed');
  assert.match(project.last.attempt.reason, /^mixed: faster on 1 and slower on 1/);
  assert.equal(await project.attempt({ large: 25 }), '3 wrong');
  assert.equal(await project.attempt({ small: 110, large: 25 }, {}, '--keep-mixed'), '0 improved');
});

test('source that was tried is recognised, and costs no attempt', async (t) => {
  const project = await started(t);
  await project.attempt({ only: 50 });
  await project.attempt({ only: 70 });
  for (const [time, answer, number] of [
    [50, '1 improved', 1],
    [70, '1 regressed', 2],
    [100, '1 baseline', 0],
  ]) {
    assert.equal(await project.attempt({ only: time }), answer);
    const { repeated, attempt, campaign } = project.last;
    assert.deepEqual([repeated, attempt.number, campaign.attempts_used], [true, number, 2]);
  }
});

test("tests and the manifest are the baseline's", async (t) => {
  const project = await started(t);
  project.sandbox.write('project/check.sh', 'true\n');
  project.sandbox.write('project/warptrend.yaml', 'run: sh src/work.sh\n');
  assert.equal(await project.attempt({ only: 1 }, { answer: 0 }), '3 wrong');
});

test('a trade-off is kept only when an admin approves it', async (t) => {
  const project = await started(t);
  const proposal = ['--trade-off', 'off by one is fine here'];
  assert.equal(await project.attempt({ only: 50 }, { answer: 41 }, ...proposal), '3 wrong');
  assert.equal(project.last.campaign.best.number, 0);
  const refused = await project.opt('approve', '1');
  assert.deepEqual([refused.code, /admin\.token/.test(refused.error)], [2, true]);

  project.options.env = { WARPTREND_TOKEN: read(project.sandbox.data, 'admin.token').trim() };
  const { best, events } = await project.opt('approve', '1', '--by', 'lead', '-m', 'agreed');
  assert.equal(best.number, 1);
  assert.deepEqual(
    [events[0].kind, events[0].author, events[0].text],
    ['approval', 'lead', 'agreed'],
  );
});

test('a failed review hands the best back, also from what was built on it', async (t) => {
  const project = await started(t);
  for (const time of [80, 60, 40]) await project.attempt({ only: time });
  assert.equal((await project.opt('review', 'fail', '2', '-m', 'racy')).best.number, 1);
  assert.equal((await project.opt('review', 'pass', '3')).best.number, 3);
  assert.equal((await project.opt('review', 'fail')).best.number, 1);
  assert.equal((await project.opt('review', 'maybe')).code, 2);
});

test('restore writes a checkpoint back, and saves what it replaces', async (t) => {
  const project = await started(t);
  const { sandbox } = project;
  const baseline = read(project.options.cwd, 'src/work.sh');
  await project.attempt({ only: 50 });
  const best = read(project.options.cwd, 'src/work.sh');
  const work = sandbox.write('project/src/work.sh', 'unsaved idea');
  const extra = sandbox.write('project/src/extra.sh', 'new file');
  const outside = sandbox.write('project/check.sh', 'my own edit');

  const { saved_in } = await project.opt('restore');
  assert.deepEqual([read(work), existsSync(extra), read(outside)], [best, false, 'my own edit']);
  assert.equal(read(saved_in, 'src/work.sh'), 'unsaved idea');
  assert.equal(read(saved_in, 'src/extra.sh'), 'new file');

  await project.opt('restore', 'baseline', '--to', '../elsewhere');
  assert.deepEqual([read(sandbox.dir, 'elsewhere/src/work.sh'), read(work)], [baseline, best]);
  assert.equal((await project.opt('restore', '9')).code, 2);
});

test('the report measures the best directly, and keeps text as text', async (t) => {
  const project = new Project(new Sandbox(t));
  project.edit({ gpu: 100, cpu: 300 });
  await project.start('--variant', 'gpu', '--reference', 'cpu');
  await project.attempt({ gpu: 50 }, {}, '--predict', '3');
  await project.attempt({ gpu: 90 });
  await project.attempt({ gpu: 20 });
  await project.opt('note', '--dead-end', 'a | b <script>');
  await project.opt('review', 'pass', '-m', 'read it');

  const report = await project.opt('report', '-o', '../report');
  assert.equal(report.baseline[0].speedup_over_cpu, 3);
  assert.ok(Math.abs(report.final.speedup - 5) < 1e-9);
  assert.equal(report.final.cases[0].speedup_over_cpu, 15);
  const numbers = (key) => report[key].map(({ number }) => number);
  assert.deepEqual(['helped', 'did_not_help', 'predictions'].map(numbers), [[1, 3], [2], [1]]);
  assert.equal(JSON.parse(read(project.sandbox.dir, 'report.json')).best, 3);
  const markdown = read(project.sandbox.dir, 'report.md');
  assert.match(markdown, /\*\*5\.00x/);
  assert.match(markdown, /a \\\| b \\<script/);
});

test('with several campaigns in reach, it asks which', async (t) => {
  const project = await started(t);
  project.sandbox.write('other/src/a.sh', 'true');
  const outside = (...args) => project.sandbox.json(['opt', ...args]);
  await outside('start', 'other', '--edit', 'src', '--run', 'sh src/a.sh');
  assert.match((await outside('status')).error, /--campaign.*: (other, work|work, other)$/);
  assert.equal((await outside('status', '-c', 'other')).name, 'other');
  assert.equal((await project.opt('status')).name, 'work');
});

test('an agent elsewhere drives it with the lesser token', async (t) => {
  const server = new Sandbox(t);
  const daemon = await server.serve();
  const token = read(server.data, 'run.token').trim();
  const project = new Project(new Sandbox(t, { WARPTREND_TOKEN: token }));
  const remote = ['--server', daemon.url];
  await project.start(...remote);
  assert.equal(await project.attempt({ only: 50 }, {}, ...remote), '0 improved');
  await project.opt('restore', 'baseline', ...remote);
  assert.match(read(project.options.cwd, 'src/work.sh'), /100\.0000/);
  const approval = await daemon.request('POST', 'campaigns/work/attempts/1/approve', {}, token);
  assert.equal(approval.status, 403);
  assert.equal(existsSync(join(project.sandbox.data, 'warptrend.db')), false);
});

test('an attempt is shown beside the best as it then measured, and a retry keeps its tags', async (t) => {
  const project = new Project(new Sandbox(t));
  const { sandbox } = project;
  const setMachine = (factor) => sandbox.write('machine', `${factor}`);
  const timed = (time) => ({
    more: `echo '{"benchmark":"work","unit":"us","value":'$((${time} * $(cat ${sandbox.dir}/machine)))'.000}'`,
  });
  setMachine(3);
  project.edit({}, timed(100));
  await project.start();
  setMachine(1);
  assert.equal(await project.attempt({}, { answer: 41 }, '--tag', 'tiling'), '3 wrong');
  assert.equal(await project.attempt({}, timed(120), '--retry'), '1 regressed');
  assert.deepEqual(project.last.attempt.tags, ['tiling']);
  const { stdout } = await sandbox.run(['opt', 'status'], project.options);
  assert.match(stdout, /regressed +120\.0 µs +100\.0 µs +0\.83x/);
});
