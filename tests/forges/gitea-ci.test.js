// `gate --comment` and a channel of issues, on a real Gitea.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';

import { checkComments, checkIssues } from '../support/ci-checks.js';
import { CiProject } from '../support/ci-jobs.js';
import { Gitea } from '../support/gitea.js';
import { root } from '../support/harness.js';

const gitea = await Gitea.start({ after });
const start = (t, directory) => gitea.repository(directory);

checkComments('gitea', start);
checkIssues('gitea', start);

test("the example workflow's job reports with the token and event that Gitea gives it", async (t) => {
  const workflow = readFileSync(join(root, 'examples/ci/gitea.yml'));
  const project = await CiProject.start(t, start, { '.gitea/workflows/performance.yml': workflow });
  const takeJob = await project.forge.addRunner('self-hosted');
  const runJob = async (change) => {
    const { event, token, sha, run_number: number } = await takeJob();
    const env = {
      GITEA_TOKEN: token,
      GITHUB_SHA: sha,
      GITHUB_RUN_NUMBER: number,
      GITHUB_EVENT_PATH: project.sandbox.write('event.json', JSON.stringify(event)),
    };
    return project.gate(change, { env });
  };
  const gate = async (change) => {
    const { code, stderr } = await runJob(change);
    const status = (await project.forge.statuses(change.head)).at(-1);
    assert.equal((await fetch(status.url)).status, 200);
    assert.doesNotMatch(stderr, /forge/);
    return [code, status.context, status.state, ...(await project.headlines(change))];
  };
  const slow = await project.open(150);
  assert.deepEqual(await gate(slow), [1, 'warptrend', 'failure', 'slower']);
  const quick = await project.push(slow, 90);
  assert.deepEqual(await gate(quick), [0, 'warptrend', 'success', 'nothing is slower']);

  const ofFork = await runJob(await project.open(80, { isFork: true }));
  assert.equal(ofFork.code, 0, ofFork.stderr);
  assert.match(ofFork.stderr, /a fork's job may not/);
});
