// A repository on a forge, and the jobs that each CI would run for its pull requests.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

import { Sandbox } from './harness.js';
import { gitIn, printing } from './programs.js';

/** The tests may themselves run in a CI, whose forge must hear nothing of them. */
export const outsideCi = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^(GITHUB|GITEA|FORGEJO|GITLAB|GH|CI)_/.test(name))
    .map((name) => [name, undefined]),
);

function actionsVariables({ forge, sandbox }, { pull, head, base, merged, isFork }) {
  const repo = { full_name: forge.repository };
  const request = {
    number: pull,
    head: { sha: head, repo: isFork ? { full_name: 'stranger/kernels' } : repo },
    base: { sha: base, ref: 'main', repo },
  };
  const event = pull ? { pull_request: request } : {};
  return {
    GITHUB_ACTIONS: 'true',
    GITHUB_SERVER_URL: forge.url,
    GITHUB_API_URL: forge.apiUrl,
    GITHUB_REPOSITORY: forge.repository,
    GITHUB_EVENT_NAME: pull ? 'pull_request' : 'push',
    GITHUB_EVENT_PATH: sandbox.write(`event-${head}.json`, JSON.stringify(event)),
    GITHUB_SHA: merged ?? head,
    GITHUB_RUN_ID: '7001',
    GITHUB_RUN_NUMBER: '7',
  };
}

function gitlabVariables({ forge }, { pull, head, base, merged, target, isFork }) {
  const ofRequest = pull && {
    CI_MERGE_REQUEST_IID: `${pull}`,
    CI_MERGE_REQUEST_PROJECT_PATH: forge.repository,
    CI_MERGE_REQUEST_PROJECT_ID: '1',
    CI_MERGE_REQUEST_SOURCE_PROJECT_ID: isFork ? '2' : '1',
    CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main',
    CI_MERGE_REQUEST_DIFF_BASE_SHA: base,
    CI_MERGE_REQUEST_SOURCE_BRANCH_SHA: merged ? head : '',
    CI_MERGE_REQUEST_TARGET_BRANCH_SHA: merged ? target : '',
  };
  return {
    GITLAB_CI: 'true',
    GITLAB_TOKEN: forge.token,
    CI_API_V4_URL: forge.apiUrl,
    CI_PROJECT_PATH: isFork ? 'stranger/kernels' : forge.repository,
    CI_COMMIT_SHA: merged ?? head,
    CI_PIPELINE_ID: '700',
    CI_JOB_URL: `${forge.url}/${forge.repository}/-/jobs/7001`,
    ...ofRequest,
  };
}

const VARIABLES = {
  github: (project, change) => ({
    ...actionsVariables(project, change),
    GITHUB_TOKEN: project.forge.workflowToken,
  }),
  gitea: (project, change) => ({
    ...actionsVariables(project, change),
    GITEA_ACTIONS: 'true',
    GITEA_TOKEN: project.forge.token,
  }),
  gitlab: gitlabVariables,
};

/** A change is `{pull, head, base}`, and `merged` and `target` once the forge has merged it. */
export class CiProject {
  jobs = 0;

  /** `start(t, directory)` answers a forge. `main` takes 100 µs, and also has `files`. */
  static async start(t, start, files = {}) {
    const project = new CiProject();
    const sandbox = new Sandbox(t, outsideCi);
    const path = join(sandbox.dir, 'repo');
    const all = { 'warptrend.yaml': 'run: sh work.sh; sh other.sh\n', 'other.sh': '', ...files };
    for (const [name, text] of Object.entries(all)) sandbox.write(`repo/${name}`, text);
    Object.assign(project, { sandbox, path, git: gitIn(path) });
    project.git('config', 'uploadpack.allowAnySHA1InWant', 'true');
    project.base = project.commit(printing({ only: 100 }));
    project.git('checkout', '-q', '--detach');
    project.forge = await start(t, path);
    return project;
  }

  commit(script, file = 'work.sh') {
    this.sandbox.write(`repo/${file}`, `${script}\n`);
    return this.git.commit('change');
  }

  async open(time, members = {}) {
    const head = this.commit(`${members.before ?? ''}\n${printing({ only: time })}`);
    const pull = await this.forge.openPull({ head, ...members });
    return { pull, head, base: this.base, ...members };
  }

  async push(change, time) {
    const head = this.commit(printing({ only: time }));
    await this.forge.push(change.pull, head);
    return { ...change, head };
  }

  /** As a runner makes it: one commit, and no branch. */
  checkOut(commit) {
    const cwd = join(this.sandbox.dir, `job${++this.jobs}`);
    execFileSync('git', ['init', '-q', '-b', 'main', cwd]);
    const git = (...args) => execFileSync('git', args, { cwd });
    git('remote', 'add', 'origin', `file://${this.path}`);
    git('fetch', '-q', '--depth=1', 'origin', commit);
    git('checkout', '-q', commit);
    return cwd;
  }

  job(change, { env, cwd = this.checkOut(change.merged ?? change.head) } = {}) {
    return { cwd, env: { ...VARIABLES[this.forge.type](this, change), ...env } };
  }

  /** With the fewest variables that can do. */
  bareJob({ pull, head, merged }) {
    const { type, token, apiUrl, repository } = this.forge;
    const ofGitlab = {
      GITLAB_TOKEN: token,
      CI_API_V4_URL: apiUrl,
      CI_MERGE_REQUEST_PROJECT_ID: '1',
      CI_MERGE_REQUEST_IID: `${pull}`,
    };
    const ofActions = {
      GITHUB_TOKEN: token,
      GITHUB_API_URL: apiUrl,
      GITHUB_REPOSITORY: repository,
      GITHUB_REF: `refs/pull/${pull}/merge`,
    };
    return { cwd: this.checkOut(merged ?? head), env: type === 'gitlab' ? ofGitlab : ofActions };
  }

  gate(change, { args = [], ...more } = {}) {
    return this.sandbox.json(['gate', '--comment', ...args], this.job(change, more));
  }

  /** The heading of each comment, from its colon on. */
  async headlines({ pull }) {
    return (await this.forge.comments(pull)).map(({ body }) => body.match(/^### .*?: (.*)/m)[1]);
  }

  /** GitLab says "failed" for both a failure and an error. */
  async states({ head }) {
    return (await this.forge.statuses(head)).map(({ state }) => state).join(' ');
  }
}
