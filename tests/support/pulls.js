// A daemon that gates the pull requests of a repository, whose benchmark prints what it is told.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { eventually, Sandbox } from './harness.js';
import { gitIn, printing } from './programs.js';

export const PUBLIC_URL = 'https://perf.example.org';
export const FORK = { author: 'stranger', isFork: true };

/** For a change's `more`: its benchmark does not end until `release`. */
export const HOLD = `echo >> "$MARKS/holding"
until [ -e "$MARKS/released" ]; do sleep 0.05; done`;

const files = (name, time, more = '') => ({
  'build.sh': `echo ${name} >> "$MARKS/built"\n`,
  'run.sh': `echo ${name} >> "$MARKS/ran"\n${more}\n${printing({ v: time })}\n`,
});

export class Gated {
  /** `start(t, directory)` answers a forge, as for tests/support/forge-checks.js. */
  static async start(t, start, { sandbox = new Sandbox(t), base = {} } = {}) {
    const gated = new Gated();
    Object.assign(gated, { sandbox, path: join(sandbox.dir, 'repo') });
    sandbox.env.MARKS = join(sandbox.dir, 'marks');
    for (const name of ['built', 'ran', 'holding']) sandbox.write(`marks/${name}`, '');
    const manifest = 'build: sh build.sh\nrun: sh run.sh\n';
    gated.write({ 'warptrend.yaml': manifest, ...files('base', 100), ...base });
    gated.git = gitIn(gated.path);
    gated.base = gated.git.commit('base');
    gated.forge = await start(t, gated.path);
    return gated;
  }

  write(texts) {
    for (const [name, text] of Object.entries(texts)) {
      if (text === null) rmSync(join(this.path, name));
      else this.sandbox.write(`repo/${name}`, text);
    }
  }

  /** A commit of these files on top of `parent`, which is on no branch. */
  commit(texts, parent = this.base) {
    this.git('checkout', '-q', '--detach', parent);
    this.write(texts);
    return this.git.commit('change');
  }

  /** A commit that takes `time`, of the base's 100, and leaves its name in the marks. */
  change(name, time, more) {
    return this.commit(files(name, time, more));
  }

  /** The mocks serve no git, so the watch fetches from the working tree. */
  configure({ watch = {}, pulls = {}, ...top } = {}) {
    const { type, apiUrl, repository, cloneUrl, token } = this.forge;
    const isReal = type === 'gitea';
    const address = isReal ? { forge: type } : { forge: type, api_url: apiUrl, repository };
    const token_file = this.sandbox.write('secrets/token', `${token}\n`);
    const pull_requests = pulls && { ...address, token_file, every: '1s', ...pulls };
    const entry = { name: 'w', repository: isReal ? cloneUrl : this.path, repeat: 1, ...watch };
    const watches = [pull_requests ? { ...entry, pull_requests } : entry];
    const config = JSON.stringify({ public_url: PUBLIC_URL, watches, ...top }, null, 1);
    this.config = this.sandbox.write('secrets/config.yaml', config);
    return this.config;
  }

  /** Without `settings`, a second daemon has those of the first. */
  async serve(settings) {
    if (settings || !this.config) this.configure(settings);
    this.daemon = await this.sandbox.serve(['--config', this.config]);
    return this.daemon;
  }

  /** The distinct names in one of the marks: built or ran. */
  marks(kind) {
    const lines = readFileSync(join(this.sandbox.env.MARKS, kind), 'utf8').split('\n');
    return [...new Set(lines.filter(Boolean))].sort();
  }

  /** Waits until `HOLD` has been reached that many times. */
  holding(count = 1) {
    const path = join(this.sandbox.env.MARKS, 'holding');
    return this.ask(() => readFileSync(path).length >= count, 'the benchmark');
  }

  release() {
    this.sandbox.write('marks/released', '');
  }

  /** With a token, which shows errors. */
  async items(path) {
    return (await this.daemon.request('GET', path)).body.items;
  }

  async listed() {
    return (await this.items('pull-requests'))[0];
  }

  /** Waits for a whole poll that starts after now, and goes well. */
  async polled() {
    for (let i = 0; i < 2; i++) {
      const before = (await this.listed()).last_good;
      await this.ask(async () => (await this.listed()).last_good !== before, 'a poll');
    }
  }

  /** Oldest first. */
  async jobs() {
    const items = await this.items('jobs?limit=200');
    return items.filter(({ kind }) => kind === 'gate').reverse();
  }

  async states() {
    return (await this.jobs()).map(({ state }) => state);
  }

  /** As `eventually`, at a pace that suits a real forge. A failure shows how things stand. */
  async ask(probe, what) {
    return eventually(async () => (await probe()) || sleep(75), what, 60).catch(async (error) => {
      const state = JSON.stringify([await this.listed(), await this.jobs()], null, 1);
      throw new Error(`${error.message}\n${state}\n${this.daemon.child.output.stderr}`);
    });
  }

  /** Our comments. */
  async comments(number) {
    return (await this.forge.comments(number)).filter(({ author }) => author === 'bot');
  }

  /** Waits until our one comment matches, and answers it. The status is set by then. */
  async comment(number, pattern) {
    const comments = await this.ask(async () => {
      const ours = await this.comments(number);
      return ours.some(({ body }) => pattern.test(body)) && ours;
    }, `a comment like ${pattern}`);
    assert.equal(comments.length, 1);
    return comments[0];
  }

  /** The commit's last status, in GitHub's words but for GitLab's "failed". */
  async status(commit) {
    return (await this.forge.statuses(commit)).at(-1);
  }

  /** Waits until no job is left, and answers the jobs' directories. */
  async leftovers() {
    await this.ask(async () => {
      const { jobs } = await this.daemon.get('overview');
      return jobs.queued + jobs.running === 0;
    }, 'an empty queue');
    return readdirSync(join(this.sandbox.data, 'work'));
  }
}
