// A watch on a real repository, whose benchmark does real work on the CPU.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { twice } from '../support/benchmarks.js';
import { Sandbox } from '../support/harness.js';
import { gitIn } from '../support/programs.js';
import { httpReceiver } from '../support/receivers.js';

// A chain of multiplications, which the file `load` makes longer as a slow machine would:
// by far more than the noise of a host that is busy with other tests.
function source(steps, load, revision) {
  return twice({
    top: `#include <unistd.h>\n// revision ${revision}`,
    variants: {
      plain: `static int factor;
        if (!factor) factor = access("${load}", F_OK) == 0 ? 100 : 1;
        volatile unsigned long x = 1;
        for (int i = 0; i < ${steps} * factor; i++) x = x * x / 3 + 1;
        compute(p);`,
    },
  });
}

async function setUp(t) {
  const sandbox = new Sandbox(t);
  const receiver = await httpReceiver(t);
  sandbox.write('repo/README', '');
  const git = gitIn(join(sandbox.dir, 'repo'));
  const commits = [];
  const commit = (steps) => {
    sandbox.write('repo/twice.c', source(steps, join(sandbox.dir, 'load'), commits.length));
    commits.push(git.commit(`Commit ${commits.length}`));
  };
  commit(5000);
  const config = sandbox.write(
    'config.yaml',
    `public_url: https://trend.example/
watches:
  - {name: kernels, repository: repo, benchmarks: [twice.c], threshold: 40%, repeat: 1}
channels:\n${receiver.channel}`,
  );
  const daemon = await sandbox.serve(['--config', config]);
  const night = async () => {
    const { id } = await daemon.post('jobs', { kind: 'watch', watch: 'kernels' });
    const job = await daemon.job(id);
    assert.equal(job.state, 'done', job.error);
  };
  await night();
  const regressions = async () => (await daemon.get('regressions?kind=all')).items;
  return { sandbox, receiver, daemon, commits, commit, night, regressions };
}

test('of 30 commits the slower one is named once, and its fix closes it', async (t) => {
  const { receiver, daemon, commits, commit, night, regressions } = await setUp(t);
  const steps = (i) => (i === 9 ? 'broken(' : i >= 12 && i < 26 ? 25000 : 5000);
  for (let i = 1; i < 30; i++) {
    commit(steps(i));
    if ([3, 19, 23].includes(i)) await night();
  }
  const [found, ...others] = await regressions();
  assert.deepEqual([found.commit, found.state, others], [commits[12], 'confirmed', []]);
  const { evidence } = await daemon.get(`regressions/${found.id}`);
  assert.equal(evidence.bisection.find((step) => step.commit === commits[9]).verdict, 'skipped');

  const alert = await receiver.await('regression');
  assert.match(alert.title, /^twice\/plain n=100, .*% slower$/);
  assert.match(alert.lines[1], RegExp(`First bad commit ${commits[12].slice(0, 7)} "Commit 12"`));
  assert.match(alert.command, /^warptrend compare twice.c@\w+ twice.c@\w+ --variant plain --param/);
  assert.equal(alert.links[0].url, `https://trend.example/#/regressions/${found.id}`);

  await night();
  assert.deepEqual(
    (await regressions()).map(({ id, state }) => [id, state]),
    [[found.id, 'fixed']],
  );
  await receiver.await('fixed');
  assert.deepEqual(
    receiver.messages().map(({ kind }) => kind),
    ['regression', 'fixed'],
  );
});

test('with the machine slowed and the code the same, no commit is blamed', async (t) => {
  const { sandbox, commit, night, regressions } = await setUp(t);
  for (let i = 0; i < 5; i++) await night();
  // A busy host may have made a machine change of its own already.
  const earlier = new Set((await regressions()).map(({ id }) => id));
  const news = async () => (await regressions()).filter(({ id }) => !earlier.has(id));
  sandbox.write('load', '');
  commit(5000);
  // A night whose comparison stays undecided leaves the question to the next.
  for (let i = 0; i < 3 && (await news()).length === 0; i++) await night();

  const found = await news();
  assert.deepEqual(
    found.map(({ kind, commit }) => [kind, commit]),
    [['machine', null]],
  );
  assert.ok(found[0].ratio > 10, `only ${found[0].ratio} times slower`);
  const blames = (await regressions()).filter(({ kind }) => kind !== 'machine');
  assert.deepEqual(blames, []);
});
