// `gate --comment` in the jobs of GitHub and GitLab, which are mocks. tests/forges has Gitea.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { checkComments } from '../support/ci-checks.js';
import { CiProject } from '../support/ci-jobs.js';
import { MockGitHub } from '../support/github.js';
import { MockGitLab } from '../support/gitlab.js';
import { eventually } from '../support/harness.js';
import { printing } from '../support/programs.js';

const github = (t) => MockGitHub.start(t);
const gitlab = (t) => MockGitLab.start(t);

checkComments('github', github);
checkComments('gitlab', gitlab);

test('a job that knows only the number says nothing of a head that it has not got', async (t) => {
  const project = await CiProject.start(t, github);
  const change = await project.open(90);
  const job = project.bareJob(change);
  const newer = await project.push(change, 150);
  const { error } = await project.sandbox.json(['gate', '--comment'], job);
  assert.match(error, /not that or a merge of it/);
  assert.deepEqual([await project.states(newer), await project.headlines(newer)], ['', []]);
});

test('a job that is cancelled or killed has taken back the earlier pass', async (t) => {
  const project = await CiProject.start(t, github);
  const [hold, held] = ['hold', 'held'].map((name) => join(project.sandbox.dir, name));
  const before = `if [ -e ${hold} ]; then touch ${held}$SIGNAL; sleep 600; fi`;
  const change = await project.open(90, { before });
  assert.equal((await project.gate(change)).code, 0);
  project.sandbox.write('hold', '');
  for (const [SIGNAL, headline, state] of [
    ['SIGTERM', 'the gate failed', 'error'],
    ['SIGKILL', 'measuring', 'pending'],
  ]) {
    const job = project.job(change, { env: { SIGNAL } });
    const child = project.sandbox.start(['gate', '--comment'], job);
    await eventually(() => existsSync(held + SIGNAL), 'the benchmark');
    child.kill(SIGNAL);
    await child.finished;
    assert.deepEqual(await project.headlines(change), [headline]);
    assert.equal(project.forge.statuses(change.head).at(-1).state, state);
  }
});

test('a checkout of another commit, or a merge of an earlier head, is not measured', async (t) => {
  const project = await CiProject.start(t, github);
  const change = await project.open(150);
  const env = { GITHUB_EVENT_NAME: 'pull_request_target', GITHUB_SHA: project.base };
  const other = await project.gate(change, { cwd: project.checkOut(project.base), env });
  assert.match(other.error, /has checked out \w{7}, which is not that or a merge of it/);

  project.git('checkout', '-q', project.base);
  project.commit('', 'other.sh');
  project.git('merge', '-q', '--no-edit', change.head);
  const merged = project.git('rev-parse', 'HEAD');
  const newer = await project.push(change, 200);
  assert.match((await project.gate({ ...newer, merged })).error, /not that or a merge of it/);
  assert.equal(await project.states(newer), 'pending error');
});

test("a checkout that holds the token is refused only for a fork's code", async (t) => {
  const project = await CiProject.start(t, github);
  const change = await project.open(150);
  const cwd = project.checkOut(change.head);
  const header = `AUTHORIZATION: basic ${btoa(`x-access-token:${project.forge.workflowToken}`)}`;
  execFileSync('git', ['config', `http.${project.forge.url}/.extraheader`, header], { cwd });
  assert.equal((await project.gate(change, { cwd })).code, 1);
  const { error } = await project.gate({ ...change, isFork: true }, { cwd });
  assert.match(error, /persist-credentials: false/);
  assert.equal(await project.states(change), 'pending failure pending error');
});

test("the base is the later of the job's and the checkout's, or the given one", async (t) => {
  const project = await CiProject.start(t, github);
  const later = project.commit(printing({ only: 200 }));
  const change = await project.open(190);
  const find = async (told, known, ...args) => {
    const cwd = project.checkOut(change.head);
    execFileSync('git', ['fetch', '-q', '--unshallow', 'origin', change.head], { cwd });
    execFileSync('git', ['update-ref', 'refs/remotes/origin/main', known], { cwd });
    const job = project.job({ ...change, base: told }, { cwd });
    return (await project.sandbox.json(['gate', ...args], job)).base;
  };
  assert.equal(await find(project.base, later), later);
  assert.equal(await find(later, project.base), later);
  assert.equal(await find(later, change.head), later, 'a job that is run again after the merge');
  assert.equal(await find(later, later, '--base', 'HEAD~2'), project.base);
  assert.deepEqual(project.forge.requests, []);
});

test("a push's job finds the pull request, or else sets only a status", async (t) => {
  const project = await CiProject.start(t, gitlab);
  const head = project.commit(printing({ only: 150 }));
  project.forge.openPull({ head, author: 'stranger', isFork: true, target: 'slow' });
  const change = { head, pull: project.forge.openPull({ head }) };
  assert.equal((await project.gate({ head })).code, 1);
  assert.deepEqual(await project.headlines(change), ['slower']);
  assert.equal(project.forge.requests.find(({ body }) => body.state).body.pipeline_id, 700);

  const alone = { head: project.commit(printing({ only: 90 })) };
  assert.match((await project.gate(alone)).error, /needs --base REF/);
  const { code } = await project.gate(alone, { cwd: project.path, args: ['--base', 'main'] });
  assert.deepEqual([code, await project.states(alone)], [0, 'pending failed pending success']);
  assert.equal(project.forge.notes.length, 1);
});

test("a merge queue's job sets a status on the queue's commit", async (t) => {
  const project = await CiProject.start(t, github);
  const queued = { head: project.commit(printing({ only: 150 })) };
  const event = JSON.stringify({ merge_group: { base_sha: project.base } });
  const env = { GITHUB_EVENT_PATH: project.sandbox.write('queue.json', event) };
  assert.equal((await project.gate(queued, { env })).code, 1);
  assert.equal(await project.states(queued), 'pending failure');
});

test("a fork's job, which may not write, still exits with its verdict", async (t) => {
  const hub = await CiProject.start(t, github);
  const env = { GITHUB_TOKEN: hub.forge.forkToken };
  const readOnly = await hub.gate(await hub.open(90, { isFork: true }), { env });
  assert.equal(readOnly.code, 0);
  assert.match(readOnly.stderr, /a fork's job may not report/);

  const lab = await CiProject.start(t, gitlab);
  const change = await lab.open(150, { isFork: true });
  assert.equal((await lab.gate(change, { env: { GITLAB_TOKEN: '' } })).code, 1);
  assert.deepEqual(lab.forge.requests, []);
});

test('a verdict that the forge refuses is printed, and fails the job', async (t) => {
  const project = await CiProject.start(t, github);
  const change = await project.open(90);
  const refusal = { when: /POST .*statuses/, answer: project.forge.refusals.forbidden };
  project.forge.faults.push(refusal, refusal);
  const { code, error, markdown } = await project.gate(change);
  assert.equal(code, 6);
  assert.match(error, /cannot report to the forge: .*403.*allowed to write statuses/);
  assert.match(markdown, /nothing is slower/);
  assert.deepEqual(await project.headlines(change), ['nothing is slower']);
});

test('what a job lacks is said before anything is measured', async (t) => {
  const project = await CiProject.start(t, github);
  const change = await project.open(90);
  for (const [env, expected, args] of [
    [{ GITHUB_TOKEN: '' }, /needs a token in \$GITHUB_TOKEN: give the step/],
    [
      { GITHUB_ACTIONS: '', GITHUB_API_URL: '' },
      /cannot comment: this is not a job of GitHub Actions/,
    ],
    [{ GITHUB_API_URL: '' }, /has no \$GITHUB_API_URL/],
    [{ GITHUB_REPOSITORY: '' }, /name no repository/],
    [{ GITHUB_EVENT_PATH: project.sandbox.write('bad', '{') }, /\$GITHUB_EVENT_PATH: /],
    [{}, /--name takes/, ['--name', '@all']],
  ]) {
    const { code, error } = await project.gate(change, { env, args });
    assert.match(error, expected);
    assert.equal(code, 2);
  }
  assert.deepEqual(project.forge.requests, []);
});
