// What `gate --comment` and a channel of issues must do on every forge.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { CiProject } from './ci-jobs.js';
import { unmarked } from './forge-checks.js';
import { eventually } from './harness.js';
import { serveChannels } from './outbox.js';
import { printing } from './programs.js';
import { Watched } from './watched.js';

export function checkComments(type, start) {
  const [failure, error] = type === 'gitlab' ? ['failed', 'failed'] : ['failure', 'error'];

  test(`${type}: a job posts one comment, which follows the newest head`, async (t) => {
    const project = await CiProject.start(t, start);
    const slow = await project.open(150);
    const first = await project.gate(slow);
    assert.equal(first.code, 1, first.stderr);
    assert.deepEqual(await project.headlines(slow), ['slower']);
    assert.equal(await project.states(slow), `pending ${failure}`);
    const status = (await project.forge.statuses(slow.head)).at(-1);
    assert.match(status.description, /^Slower: work\/only \+50\.0%/);
    assert.equal(status.context, 'warptrend');
    assert.match(status.url, type === 'gitea' ? /\/actions\/runs\/7$/ : /\/7001$/);
    const [{ body }] = await project.forge.comments(slow.pull);
    assert.ok(body.includes(`Commit: ${slow.head.slice(0, 7)}. [Details](${status.url}).`), body);

    const quick = await project.push(slow, 90);
    const second = await project.gate(quick);
    assert.deepEqual([second.code, second.comment_url], [0, first.comment_url]);
    assert.equal(await project.states(quick), 'pending success');

    const late = await project.gate(slow);
    assert.match(late.stderr, /has moved on/);
    assert.deepEqual([late.code, await project.headlines(slow)], [1, ['nothing is slower']]);

    await project.gate(quick, { args: ['--name', 'h100'] });
    assert.equal((await project.forge.comments(slow.pull)).length, 2);
    assert.equal((await project.forge.statuses(quick.head)).at(-1).context, 'warptrend/h100');
  });

  test(`${type}: a token, the API, the repository and the number are enough`, async (t) => {
    const project = await CiProject.start(t, start);
    const change = await project.open(150);
    project.git('checkout', '-q', project.base);
    const target = project.commit('true', 'other.sh');
    project.git('merge', '-q', '--no-edit', change.head);
    const merged = project.git('rev-parse', 'HEAD');
    for (const [more, expected] of [
      [{}, project.base],
      [{ merged }, target],
    ]) {
      const job = project.bareJob({ ...change, ...more });
      const { code, base, stderr } = await project.sandbox.json(['gate', '--comment'], job);
      assert.deepEqual([code, base], [1, expected], stderr);
    }
    assert.equal(await project.states(change), `pending ${failure} pending ${failure}`);
    assert.deepEqual(await project.headlines(change), ['slower']);
  });

  test(`${type}: a job that fails leaves no pass standing`, async (t) => {
    const project = await CiProject.start(t, start);
    const change = await project.open(90);
    assert.equal((await project.gate(change)).code, 0);
    assert.equal((await project.gate(change, { args: ['absent.c'] })).code, 2);
    assert.equal(await project.states(change), `pending success pending ${error}`);
    assert.deepEqual(await project.headlines(change), ['the gate failed']);
    assert.match((await project.forge.comments(change.pull))[0].body, /absent\.c/);
  });

  test(`${type}: a merge is held against its own parent, and the head is told`, async (t) => {
    const project = await CiProject.start(t, start);
    const change = await project.open(90);
    project.git('checkout', '-q', project.base);
    const target = project.commit(printing({ added: 500 }), 'other.sh');
    project.git('merge', '-q', '--no-edit', change.head);
    const merged = project.git('rev-parse', 'HEAD');
    const { code, base, comparisons } = await project.gate({ ...change, merged, target });
    assert.deepEqual([code, base, comparisons.length], [0, target, 2]);
    const [{ ref }] = await project.forge.statuses(change.head);
    assert.equal(ref, type === 'gitlab' ? 'refs/merge-requests/1/head' : undefined);
    assert.equal(await project.states(change), 'pending success');
  });

  test(`${type}: measured code does not get the token under any name`, async (t) => {
    const project = await CiProject.start(t, start);
    const seen = join(project.sandbox.dir, 'seen');
    const change = await project.open(90, { before: `env >> ${seen}` });
    const { env } = project.job(change);
    const token = env.GITHUB_TOKEN ?? env.GITEA_TOKEN ?? env.GITLAB_TOKEN;
    const more = { COPY: `Bearer ${token}`, HARMLESS: 'kept' };
    const { code, stdout, stderr } = await project.gate(change, { env: more });
    assert.equal(code, 0, stderr);
    assert.match(readFileSync(seen, 'utf8'), /^HARMLESS=kept$/m);
    assert.ok(!(readFileSync(seen) + stdout + stderr).includes(token));
  });
}

/** A watched repository, and a daemon with a channel for its issues. */
export async function watchWithIssues(t, start) {
  const repo = new Watched(t);
  repo.commit({ load: 100 });
  const forge = await start(t, repo.path);
  repo.sandbox.write('token', forge.token);
  const channel = `  - {name: issues, type: issue, forge: ${forge.type}, url: "${forge.cloneUrl}",
     token_file: token, projects: [repo]}\npublic_url: https://trend.example.org\n`;
  await repo.watch('--every', '1000h');
  const site = { repo, forge, night: () => repo.night() };
  site.serve = async () => (site.daemon = await serveChannels(repo.sandbox, channel));
  /** Once nothing is left to send: for each issue, whether it is open, and its comments. */
  site.settle = async () => {
    await eventually(async () => !(await site.daemon.get('channels')).items[0].pending, 'issues');
    return (await forge.issues()).map(({ isOpen, comments }) => [
      isOpen,
      ...comments.map(unmarked),
    ]);
  };
  await site.serve();
  return site;
}

export function checkIssues(type, start) {
  test(`${type}: a regression's issue is open for as long as the regression`, async (t) => {
    const { repo, forge, daemon, night, settle } = await watchWithIssues(t, start);
    const triage = (state, note) => daemon.post('regressions/1/state', { state, note });
    assert.equal((await repo.sandbox.run(['notify', 'test'])).code, 0);
    assert.deepEqual(await settle(), []);

    const bad = repo.commit({ load: 150 }, { subject: 'Fixes #1, says @maintainer' });
    await night();
    assert.deepEqual(await settle(), [[true]]);
    const [{ title, body }] = await forge.issues();
    assert.match(title, /^load, .*: 50\.0% slower$/);
    assert.match(body, RegExp(`${bad.slice(0, 7)} "Fixes \`#1,\` says \`@maintainer"`));
    assert.match(body, /\[Chart\]\(https:\/\/trend\.example\.org\/#\/regressions\/1\)/);

    await triage('acknowledged');
    assert.deepEqual(await settle(), [[true]]);
    await triage('fixed', 'Done.\n/close');
    const claimed = 'The regression is fixed, says admin. Done.';
    assert.deepEqual(await settle(), [[false, claimed]]);
    await night();
    const [[isOpen, , back]] = await settle();
    assert.ok(isOpen);
    assert.match(back, /^The regression is open again\. It is not at its old level/);

    const good = repo.commit({ load: 100 });
    await night();
    const fixed = `The regression is fixed. Back to its old level at ${good.slice(0, 7)}.`;
    assert.deepEqual(await settle(), [[false, claimed, back, fixed]]);
  });
}
