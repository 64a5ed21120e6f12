// A real Gitea on loopback, with the users and methods of tests/support/forge-mock.js.
// `make test-forges` fetches it, and names the programs' directory in FORGES_BIN.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

import { LOGINS } from './forge-mock.js';
import { eventually, root } from './harness.js';

const PASSWORD = 'the-password-of-a-test';
const REVIEWS = { approve: 'APPROVED', object: 'REQUEST_CHANGES', comment: 'COMMENT' };
const run = promisify(execFile);

export const forgeTool = (name) =>
  join(process.env.FORGES_BIN ?? join(root, 'build/conda/forges/bin'), name);

async function findFreePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Its lists have two items to a page, and it asks nothing of the network. */
const settings = (home, port) => `
RUN_USER = ${userInfo().username}
WORK_PATH = ${home}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
JWT_SIGNING_ALGORITHM = HS256
[api]
MAX_RESPONSE_ITEMS = 2
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

export class Gitea {
  /** `t` is a test, or anything else with `after`. */
  static async start(t) {
    const gitea = new Gitea();
    const port = await findFreePort();
    gitea.home = mkdtempSync(join(tmpdir(), 'warptrend-gitea-'));
    gitea.url = `http://127.0.0.1:${port}`;
    gitea.config = ['--config', join(gitea.home, 'app.ini')];
    gitea.env = { PATH: process.env.PATH, HOME: gitea.home, USER: userInfo().username };
    writeFileSync(gitea.config[1], settings(gitea.home, port));
    const server = spawn(forgeTool('gitea'), [...gitea.config, 'web'], { env: gitea.env });
    const closed = once(server, 'exit');
    let log = '';
    for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (log += text));
    t.after(async () => {
      server.kill('SIGKILL');
      await closed;
      rmSync(gitea.home, { recursive: true, force: true, maxRetries: 5 });
    });
    await eventually(() => {
      if (server.exitCode !== null) throw new Error(`gitea ended:\n${log}`);
      return fetch(`${gitea.url}/api/healthz`).then(
        ({ ok }) => ok,
        () => false,
      );
    }, 'Gitea');
    await gitea.addUsers();
    return gitea;
  }

  tokens = {};
  repositories = 0;

  async command(...args) {
    const { stdout } = await run(forgeTool('gitea'), [...this.config, ...args], { env: this.env });
    return stdout.trim();
  }

  async addUsers() {
    const account = ['--username', 'root', '--password', PASSWORD, '--email', 'root@example.org'];
    await this.command('admin', 'user', 'create', '--admin', ...account);
    this.tokens.root = await this.makeToken('root', ['all']);
    for (const username of LOGINS) {
      const user = { username, email: `${username}@example.org`, password: PASSWORD };
      await this.api('root', 'POST', 'admin/users', { ...user, must_change_password: false });
      const scopes =
        username === 'bot' ? ['write:repository', 'write:issue', 'read:user'] : ['all'];
      this.tokens[username] = await this.makeToken(username, scopes);
    }
    await this.api('root', 'POST', 'orgs', { username: 'team' });
  }

  async makeToken(login, scopes) {
    const basic = `Basic ${btoa(`${login}:${PASSWORD}`)}`;
    const token = { name: scopes.join(), scopes };
    return (await this.request(basic, 'POST', `/api/v1/users/${login}/tokens`, token)).sha1;
  }

  async request(authorization, method, path, body, more = {}) {
    const headers = { authorization, 'content-type': 'application/json', ...more };
    const response = await fetch(this.url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return /json/.test(response.headers.get('content-type')) && text ? JSON.parse(text) : text;
  }

  api(login, method, path, body) {
    return this.request(`token ${this.tokens[login]}`, method, `/api/v1/${path}`, body);
  }

  /** A new public repository, whose `main` is that of the working tree `directory`. */
  async repository(directory) {
    const name = `kernels${++this.repositories}`;
    await this.api('root', 'POST', 'orgs/team/repos', { name, default_branch: 'main' });
    const repository = new GiteaRepository(this, name, directory);
    const roles = { bot: 'admin', maintainer: 'write', reader: 'read' };
    for (const [login, permission] of Object.entries(roles)) {
      await repository.api('root', 'PUT', `collaborators/${login}`, { permission });
    }
    await repository.pushTo('maintainer', 'team', 'main', 'main');
    return repository;
  }
}

/** A head is a commit of the working tree. */
class GiteaRepository {
  type = 'gitea';
  pulls = new Map();
  forks = new Set();

  constructor(gitea, name, directory) {
    Object.assign(this, { gitea, name, directory, url: gitea.url, token: gitea.tokens.bot });
    this.repository = `team/${name}`;
    this.apiUrl = `${gitea.url}/api/v1`;
    this.cloneUrl = `${gitea.url}/${this.repository}.git`;
  }

  api(login, method, path, body) {
    return this.gitea.api(login, method, `repos/${this.repository}/${path}`, body);
  }

  async list(path) {
    const items = [];
    for (let page = 1; ; page++) {
      const more = await this.api('root', 'GET', `${path}&page=${page}`);
      if (more.length === 0) return items;
      items.push(...more);
    }
  }

  async pushTo(login, owner, commit, branch) {
    const url = this.url.replace('//', `//${login}:${this.gitea.tokens[login]}@`);
    const push = [
      'push',
      '-qf',
      `${url}/${owner}/${this.name}.git`,
      `${commit}:refs/heads/${branch}`,
    ];
    await run('git', push, { cwd: this.directory });
    const path = `repos/${owner}/${this.name}`;
    await eventually(async () => !(await this.gitea.api(login, 'GET', path)).empty, 'the push');
  }

  async openPull({
    head,
    author = 'maintainer',
    isFork = false,
    title = 'A change',
    target = 'main',
  }) {
    if (isFork && !this.forks.has(author)) {
      this.forks.add(author);
      await this.api(author, 'POST', 'forks', {});
    }
    const branch = `change${this.pulls.size}`;
    const place = isFork ? [author, author] : ['maintainer', 'team'];
    await this.pushTo(...place, head, branch);
    const request = { title, base: target, head: isFork ? `${author}:${branch}` : branch };
    const { number } = await this.api(author, 'POST', 'pulls', request);
    this.pulls.set(number, { place, branch });
    return number;
  }

  /** Returns when the pull request's ref has followed. */
  async push(number, head) {
    const { place, branch } = this.pulls.get(number);
    await this.pushTo(...place, head, branch);
    await eventually(async () => {
      const [ref] = await this.api('root', 'GET', `git/refs/pull/${number}/head`);
      return ref.object.sha === head;
    }, 'the new head');
  }

  /** Answers a function that waits for a job of Actions, and answers its context. */
  async addRunner(label) {
    const call = (name, body, headers) =>
      this.gitea.request('', 'POST', `/api/actions/runner.v1.RunnerService/${name}`, body, headers);
    const { token } = await this.api('root', 'POST', 'actions/runners/registration-token');
    const { runner } = await call('Register', { name: label, token, labels: [label] });
    const identity = { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token };
    const take = async () => (await call('FetchTask', {}, identity)).task?.context;
    return () => eventually(take, 'a job');
  }

  closePull(number) {
    return this.api('maintainer', 'PATCH', `pulls/${number}`, { state: 'closed' });
  }

  async comment(number, author, body) {
    return (await this.api(author, 'POST', `issues/${number}/comments`, { body })).id;
  }

  async editComment(id, body) {
    await sleep(1100); // Gitea's times are whole seconds
    await this.api('root', 'PATCH', `issues/comments/${id}`, { body });
  }

  deleteComment(id) {
    return this.api('root', 'DELETE', `issues/comments/${id}`);
  }

  async review(number, author, verdict) {
    const review = { event: REVIEWS[verdict], body: 'Read.' };
    return (await this.api(author, 'POST', `pulls/${number}/reviews`, review)).id;
  }

  dismissReview(number, id) {
    return this.api('root', 'POST', `pulls/${number}/reviews/${id}/dismissals`, { message: 'No.' });
  }

  async comments(number) {
    const comments = await this.api('root', 'GET', `issues/${number}/comments`);
    return comments.map(({ id, user, body }) => ({ id, author: user.login, body }));
  }

  async statuses(commit) {
    const statuses = await this.list(`statuses/${commit}?sort=highestindex`);
    return statuses
      .sort((left, right) => left.id - right.id)
      .map((status) => ({ ...status, state: status.status, url: status.target_url }));
  }

  async issues() {
    const issues = (await this.list('issues?state=all&type=issues')).sort((a, b) => a.id - b.id);
    for (const issue of issues) {
      Object.assign(issue, {
        isOpen: issue.state === 'open',
        comments: await this.comments(issue.number),
      });
    }
    return issues;
  }
}
