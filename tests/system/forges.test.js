// GitHub and GitLab, as mocks. tests/forges has the real Gitea.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { checkForge, connect, startCalls, unmarked } from '../support/forge-checks.js';
import { MockGitHub } from '../support/github.js';
import { MockGitLab } from '../support/gitlab.js';

const starter = (Mock) => async (t) => Object.assign(await Mock.start(t), { largestPage: 2 });
const starters = { github: starter(MockGitHub), gitlab: starter(MockGitLab) };

for (const [type, start] of Object.entries(starters)) {
  checkForge(type, start);

  test(`${type}: a short rate limit is waited out, and a long one is kept to`, async (t) => {
    const { forge, call } = await connect(t, start);
    forge.faults.push({ when: /GET/, answer: forge.rateLimit(1) });
    assert.deepEqual(await call('pulls'), []);
    forge.faults.push({ when: /GET/, answer: forge.rateLimit(3000) });
    await assert.rejects(call('pulls'), /^Error: 503 .*status (403: API rate limit|429)/);
    await assert.rejects(call('pulls'), /^Error: 503 .*a rate limit lasts for \d+ s more/);
    assert.equal(forge.requests.length, 3);
  });

  test(`${type}: a deleted fork is still a fork`, async (t) => {
    const { call, open } = await connect(t, start);
    await open({ isFork: 'deleted' });
    await open({ head: '--upload-pack=x' });
    const pulls = await call('pulls');
    assert.deepEqual(pulls, [{ ...pulls[0], isFork: true }]);
  });
}

test('an approval that GitHub has moved to a later commit does not count', async (t) => {
  const { forge, call, commit, open } = await connect(t, starters.github);
  for (const way of ['rebase', 'merge']) {
    const change = await open({ author: 'stranger', isFork: true });
    forge.review(change.pull, 'maintainer', 'approve');
    forge.updateBranch(change.pull, commit(), way);
    assert.equal(await call('voucher', change), null);
    forge.review(change.pull, 'maintainer', 'approve');
    assert.equal(await call('voucher', change), way === 'rebase' ? 'maintainer' : null);
  }
});

test("a status starts no pipeline that would stand in for a merged result's", async (t) => {
  const { forge, call, open } = await connect(t, starters.gitlab);
  for (const ending of ['head', 'merge', 'train']) {
    const change = await open();
    const refs = `refs/merge-requests/${change.pull}`;
    forge.find('pull', change.pull).pipeline = { ref: `${refs}/${ending}` };
    await call('status', { ...change, state: 1, description: 'Nothing is slower' });
    const [{ ref }] = forge.statuses(change.commit);
    assert.equal(ref, ending === 'head' ? undefined : `${refs}/head`);
  }
});

test('who can write is never guessed when the forge does not say', async (t) => {
  const { forge, call, open } = await connect(t, starters.github);
  const change = await open();
  forge.faults.push({ when: /permission/, answer: forge.refusals.forbidden });
  await assert.rejects(call('voucher', change), /^Error: 403 /);
  const namesake = { permission: 'admin', user: { id: 7, login: 'maintainer' } };
  forge.faults.push({ when: /permission/, answer: [200, namesake] });
  assert.equal(await call('voucher', change), null);
});

test('a comment whose answer is lost is not added twice', async (t) => {
  const { forge, call, open } = await connect(t, starters.github);
  const change = await open();
  forge.faults.push({ when: /POST/, arrives: true, answer: [502, '<h1>Bad gateway</h1>'] });
  await call('comment', { ...change, markdown: 'once' });
  assert.deepEqual(forge.comments(change.pull).map(unmarked), ['once']);
});

test("a workflow's token, which cannot ask who it is, finds its own comment", async (t) => {
  const { forge, call, open } = await connect(t, starters.github);
  const change = await open();
  await call('comment', { ...change, markdown: "a person's" });
  await call('new', { type: 'github', cloneUrl: forge.cloneUrl, token: forge.workflowToken });
  for (const markdown of ['first', 'second']) await call('comment', { ...change, markdown });
  assert.deepEqual(forge.comments(change.pull).map(unmarked), ["a person's", 'second']);
});

test('pages that have not changed cost no request of the limit, and hide no new one', async (t) => {
  const { forge, call, commit } = await connect(t, (test) => MockGitHub.start(test));
  const head = commit();
  const poll = async (added) => {
    for (let i = 0; i < added; i++) forge.openPull({ head });
    forge.requests = [];
    const { length } = await call('pulls');
    return `${length}: ${forge.requests.map(({ status }) => status)}`;
  };
  assert.equal(await poll(100), '100: 200');
  assert.equal(await poll(1), '101: 200,200');
  assert.equal(await poll(0), '101: 304,304');
  assert.equal(await poll(1), '102: 304,200');
});

test('the token follows no link or redirection, and no error repeats it', async (t) => {
  const { forge, call, open } = await connect(t, starters.github);
  const other = await MockGitHub.start(t);
  for (let i = 0; i < 3; i++) await open();
  forge.linkOrigin = other.url;
  assert.equal((await call('pulls')).length, 3);
  for (const [answer, expected] of [
    [[301, {}, { location: `${other.apiUrl}/user` }], /a redirection, which is not followed/],
    [[400, { message: `bad header: Bearer ${forge.token}` }], /status 400: bad header: Bearer …$/],
    [[200, '<html>Sign in</html>'], /not JSON/],
    [[200, { message: 'hello' }], /no list/],
  ]) {
    forge.faults.push({ when: /GET/, answer });
    await assert.rejects(call('pulls'), expected);
  }
  assert.deepEqual(other.requests, []);
  await assert.rejects(call('new', { cloneUrl: forge.cloneUrl, token: 'a\r\nb: c' }), /one word/);
});

test("a clone URL gives the API's address only where that is certain", async (t) => {
  const call = startCalls(t); // this call makes no request
  const own = 'https://git.example.org';
  for (const [cloneUrl, type, apiUrl, expected] of [
    ['https://github.com/o/n.git', null, null, 'https://api.github.com o/n'],
    ['git@GitHub.com:o/n', null, null, 'https://api.github.com o/n'],
    ['ssh://git@gitlab.com/a/b/c.git/', null, null, 'https://gitlab.com/api/v4 a/b/c'],
    ['https://me:pw@codeberg.org/o/.n', null, null, 'https://codeberg.org/api/v1 o/.n'],
    [`${own}/o/n`, 'GitHub', null, `${own}/api/v3 o/n`],
    [`${own}:8443/gitea/o/n.git`, 'gitea', null, `${own}:8443/gitea/api/v1 o/n`],
    [`${own}/lab/a/b/c`, 'gitlab', `${own}/lab/api/v4/`, `${own}/lab/api/v4 a/b/c`],
    ['git@alias:lab/n', 'gitlab', `${own}/lab/api/v4`, `${own}/lab/api/v4 lab/n`],
    [`${own}/o/n`, null, null, /which forge/],
    ['https://github.com.example.org/o/n', null, null, /which forge/],
    ['https://github.com@git.example.org/o/n', null, null, /which forge/],
    [`${own}/o/n`, 'sourcehut', null, /must be one of/],
    ['http://git.example.org/o/n', 'gitea', null, /give api_url/],
    ['git@git.example.org:o/n', 'gitea', null, /give api_url/],
    ['/srv/o/n.git', 'github', null, /give api_url/],
    ['/srv/n.git', 'github', own, /like owner\/name/],
    ['git@github.com:o/n/more', null, null, /like owner\/name/],
    ['https://github.com/o/n%3Fx', null, null, /like owner\/name/],
    [`${own}/o/n`, 'gitea', 'https://me:pw@git.example.org', /no login/],
  ]) {
    const found = await call('address', { cloneUrl, type, apiUrl }).catch(String);
    if (typeof expected === 'string') assert.equal(found, expected);
    else assert.match(found, expected, cloneUrl);
  }
});
