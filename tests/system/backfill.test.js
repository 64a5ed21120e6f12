// `watch backfill` on real repositories.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { eventually } from '../support/harness.js';
import { Watched } from '../support/watched.js';

const DAY_MS = 86400_000;

/** Its benchmark comes with commit `born`. */
async function setUp(t, count, timeOf, born = 0) {
  const repo = new Watched(t);
  const [manifest, run] = ['warptrend.yaml', 'run.sh'].map((name) =>
    readFileSync(join(repo.path, name), 'utf8'),
  );
  const commits = repo.git.history(count, (i) =>
    i < born
      ? { README: `${i}` }
      : {
          'warptrend.yaml': manifest,
          'run.sh': `[ ! -f "$HOME_OF_TEST/hold" ] || sleep 0.3\n${run}`,
          'build.sh': 'cp times built\n',
          times: `a ${timeOf(i)}\nb 100\n`,
        },
  );
  await repo.ok('watch', 'add', repo.path, '--repeat', '1');
  return { repo, commits, backfill: (...args) => repo.ok('watch', 'backfill', 'repo', ...args) };
}

test('old steps are named, dated by their commits, and sent to nobody', async (t) => {
  const { repo, commits, backfill } = await setUp(t, 60, (i) => (i >= 21 && i < 47 ? 110 : 100), 6);
  await repo.night();
  const found = await backfill('--since', commits[0].slice(0, 8), '--commits', '30');
  assert.deepEqual(
    found.steps.map(({ commit, kind, state }) => [commit, kind, state]),
    [
      [commits[21], 'slower', 'fixed'],
      [commits[47], 'improvement', 'confirmed'],
    ],
  );
  assert.deepEqual([found.first, found.last, found.undecided], [commits[6], commits[59], []]);
  assert.ok(found.measured <= 30);

  const daemon = await repo.sandbox.serve();
  const slower = await daemon.get(`regressions/${found.steps[0].id}`);
  assert.equal(Math.round((Date.now() - Date.parse(slower.time)) / DAY_MS), 60 - 21);
  assert.ok(slower.lines.includes('By Test; it changes times.'), slower.lines.join('\n'));
  const { items } = await daemon.get(`series/${slower.worst.series}/points?purpose=track`);
  const order = items.map(({ commit }) => commits.indexOf(commit));
  assert.deepEqual(
    order,
    order.toSorted((a, b) => a - b),
  );
  assert.ok([20, 21, 46, 47].every((number) => order.includes(number)));
  assert.equal((await repo.night()).undecided, 0);
  assert.deepEqual((await daemon.get('messages')).items, []);
  assert.equal((await repo.regressions()).length, 2);
});

test('a night tells of what is newer than it, whether or not a backfill saw that', async (t) => {
  const { repo, backfill } = await setUp(t, 2, () => 100);
  const news = async () =>
    (await repo.night()).regressions.filter((one) => one.new).map(({ commit }) => commit);
  await backfill('--since', 'HEAD~1');
  const unseen = repo.commit({ a: 150, b: 100 });
  assert.deepEqual(await news(), [unseen]);
  const seen = repo.commit({ a: 150, b: 200 });
  assert.equal((await backfill('--since', 'HEAD~1')).steps[0].commit, seen);
  assert.deepEqual(await news(), [seen]);
  assert.deepEqual(await news(), []);
});

test('--since takes commits, tags, dates and ages, and says what else it was given', async (t) => {
  const { repo, commits, backfill } = await setUp(t, 20, () => 100);
  repo.git('tag', 'light', commits[3]);
  repo.git('tag', '-a', '-m', 'A release', 'v1.0', commits[5]);
  repo.git('checkout', '-q', '-b', 'aside', commits[2]);
  repo.git.commit('Elsewhere');
  const date = new Date(Date.now() - 8.5 * DAY_MS).toISOString();
  const starts = {
    light: 3,
    'v1.0~1': 4,
    'HEAD~2': 17,
    'origin/main': 19,
    [date]: 12,
    '1 year ago': 0,
  };
  for (const [since, number] of Object.entries(starts)) {
    assert.equal(
      (await backfill('--since', since, '--commits', '2')).first,
      commits[number],
      since,
    );
  }
  const refusals = [
    [['--since', 'aside'], /aside is not in the history of main/],
    [['--since', 'HEAD~20'], /HEAD~20 is before the first commit of main/],
    [['--since', 'v9'], /--since takes a commit or tag of main/],
    [['--since', '2999-01-01'], /main has no commit since 2999-01-01/],
    [['--since', 'light', '--commits', '1'], /commits must be/],
    [[], /say how far back to go/],
  ];
  for (const [args, message] of refusals) {
    const { code, stderr } = await repo.sandbox.run(['watch', 'backfill', 'repo', ...args]);
    assert.match(stderr, message);
    assert.equal(code, 2, stderr);
  }
});

test('a backfill waits while its device has another job, and then goes on', async (t) => {
  const { repo, commits } = await setUp(t, 400, () => 100);
  const daemon = await repo.sandbox.serve();
  repo.sandbox.write('hold', '');
  const { id } = await daemon.post('jobs', { kind: 'backfill', watch: 'repo', since: commits[0] });
  const hasSaid = async (pattern) => pattern.test(await daemon.log(id));
  await eventually(() => hasSaid(/measuring/), 'its first commit');
  const request = { kind: 'exec', source: { files: { x: '' } }, command: { run: 'sleep 600' } };
  const other = await daemon.post('jobs', request);
  await eventually(() => hasSaid(RegExp(`yielding to job ${other.id}`)), 'it to yield');
  await daemon.job(other.id, ['running']);
  await daemon.post(`jobs/${other.id}/cancel`);
  const job = await daemon.job(id);
  assert.equal(job.verdict?.text, '0 steps in 400 commits, of which 33 were measured', job.error);
});
