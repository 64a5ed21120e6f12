// A channel of issues on GitHub and GitLab, which are mocks. tests/forges has Gitea.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { checkIssues, watchWithIssues } from '../support/ci-checks.js';
import { MockGitHub } from '../support/github.js';
import { MockGitLab } from '../support/gitlab.js';
import { eventually, Sandbox } from '../support/harness.js';
import { causeAlert } from '../support/outbox.js';

const github = (t) => MockGitHub.start(t);

checkIssues('github', github);
checkIssues('gitlab', (t) => MockGitLab.start(t));

test('lost answers and a restart make no second issue or comment', async (t) => {
  const site = await watchWithIssues(t, github);
  const { repo, forge } = site;
  const lost = { when: /POST .*issues/, arrives: true, answer: [502, 'Bad gateway'] };
  forge.faults.push(lost);
  repo.commit({ load: 150 });
  await site.night();
  await eventually(() => forge.issues().length, 'the issue');
  await site.daemon.stop('SIGKILL');
  await site.serve();
  assert.deepEqual(await site.settle(), [[true]]);

  forge.faults.push(lost, { ...lost, when: /PATCH/ });
  await site.daemon.post('regressions/1/state', { state: 'accepted', author: 'ada' });
  assert.deepEqual(await site.settle(), [[false, 'The regression is accepted, says ada.']]);
  assert.equal(forge.issues()[0].reason, 'not_planned');
});

test('an issue that a person has closed stays closed while its regression is open', async (t) => {
  const { repo, forge, daemon, night, settle } = await watchWithIssues(t, github);
  repo.commit({ load: 150 });
  await night();
  await settle();
  forge.find('issue', 1).isOpen = false;
  await daemon.post('regressions/1/state', { state: 'acknowledged' });
  await night();
  assert.deepEqual(await settle(), [[false]]);
});

test('a regression that ends while its issue is being opened closes it', async (t) => {
  const { repo, forge, daemon, night, settle } = await watchWithIssues(t, github);
  const meanwhile = () => daemon.post('regressions/1/state', { state: 'dismissed' });
  forge.faults.push({ when: /POST .*issues/, arrives: true, meanwhile });
  repo.commit({ load: 150 });
  await night();
  assert.deepEqual(await settle(), [[false, 'The regression is dismissed, says admin.']]);
});

test('an issue closes when its regression is removed with the results', async (t) => {
  const { repo, night, settle } = await watchWithIssues(t, github);
  repo.commit({ load: 150 });
  await night();
  assert.deepEqual(await settle(), [[true]]);
  const { code, stderr } = await repo.sandbox.run(['remove', 'project', 'repo', '--yes']);
  assert.equal(code, 0, stderr);
  assert.deepEqual(await settle(), [[false, 'The regression is removed.']]);
});

test("a failure's issue closes after three good nights, and pushed results open none", async (t) => {
  const { repo, daemon, night, settle } = await watchWithIssues(t, github);
  repo.commit({ load: 100 }, { builds: false });
  await night();
  assert.deepEqual(await settle(), [[true]]);
  repo.commit({ load: 100 });
  for (const isOpen of [true, true, false]) {
    await night();
    assert.equal((await settle())[0][0], isOpen);
  }
  assert.deepEqual((await causeAlert(daemon, 'sum', 'repo')).deliveries, []);
});

test('a mistake in the channel is named, and its token is not', async (t) => {
  const sandbox = new Sandbox(t);
  const { cloneUrl: url, token } = await github(t);
  const sound = { name: 'issues', type: 'issue', forge: 'github', url, token, projects: ['p'] };
  for (const [change, expected] of [
    [{ projects: undefined }, /projects.* needs it/],
    [{ token: undefined }, /token.* needs it/],
    [{ forge: undefined }, /give `forge`/],
    [{ kinds: ['digest'] }, /not one of: regression, failure/],
    [{ token: 'revoked-token' }, /^issues +failed .*401: Bad credentials/m],
  ]) {
    const config = sandbox.write('c.yaml', JSON.stringify({ channels: [{ ...sound, ...change }] }));
    const { stdout, stderr } = await sandbox.run(['notify', 'test', '--config', config]);
    assert.match(stdout + stderr, expected);
    assert.doesNotMatch(stdout + stderr, /token-of-bot|revoked-token/);
  }
});
