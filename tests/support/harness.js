// Drives the built product as a user would: its command line, and a real daemon over HTTP.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const build = process.env.WARPTREND_BUILD ?? join(root, 'build/test');
export const program = join(build, 'warptrend');

/** A value for a test's `skip` option. */
export const needsToolkit =
  !existsSync(join(build, 'libwarptrend-cupti.so')) && 'needs the CUDA toolkit';

/** Polls until `probe` returns something truthy, and returns that. */
export async function eventually(probe, what, seconds = 120) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`);
    await sleep(25);
  }
}

/** A temporary home: working directory, data directory and device locks of its own. */
export class Sandbox {
  /** `t` is the test that owns it; `env` is added to every process. */
  constructor(t, env = {}) {
    this.dir = mkdtempSync(join(tmpdir(), 'warptrend-test-'));
    this.data = join(this.dir, 'data');
    this.program = program;
    this.children = new Set();
    this.env = {
      ...process.env,
      WARPTREND_DATA: this.data,
      WARPTREND_LOCK_DIR: this.dir,
      CUDA_VISIBLE_DEVICES: '',
      ...env,
    };
    t?.after(() => this.close());
  }

  async close() {
    for (const child of [...this.children]) {
      child.kill('SIGTERM');
      await child.finished;
    }
    rmSync(this.dir, { recursive: true, force: true });
  }

  /** Writes a file under the working directory, and returns its path. */
  write(name, text, options) {
    const path = join(this.dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, options);
    return path;
  }

  /** Starts warptrend. The child has `output` so far, and `finished` for what `run` returns. */
  start(args, { env = {}, cwd = this.dir } = {}) {
    const child = spawn(this.program, args, { cwd, env: { ...this.env, ...env } });
    child.output = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr']) {
      child[stream].setEncoding('utf8').on('data', (text) => (child.output[stream] += text));
    }
    this.children.add(child);
    child.finished = once(child, 'close').then(([code]) => {
      this.children.delete(child);
      return { code, ...child.output };
    });
    return child;
  }

  /** Runs warptrend to its end: `{code, stdout, stderr}`. */
  run(args, options) {
    return this.start(args, options).finished;
  }

  /** The same with `--json`; the document's fields are added to the answer. */
  async json(args, options) {
    const end = args.includes('--') ? args.indexOf('--') : args.length;
    const outcome = await this.run([...args.slice(0, end), '--json', ...args.slice(end)], options);
    if (!outcome.stdout) throw new Error(`no JSON, exit ${outcome.code}:\n${outcome.stderr}`);
    return { ...JSON.parse(outcome.stdout), ...outcome };
  }

  /** Starts a daemon on a free loopback port. */
  async serve(args = [], options = {}) {
    const listen = args.includes('--listen') ? [] : ['--listen', '127.0.0.1:0'];
    return this.attach(this.start(['serve', ...listen, ...args], options));
  }

  /** Waits for a daemon that was started. */
  async attach(child) {
    const [url] = await eventually(() => {
      if (!this.children.has(child)) throw new Error(`serve ended:\n${child.output.stderr}`);
      return child.output.stderr.match(/https?:\/\/127\.0\.0\.1:\d+(?=\/)/);
    }, 'the daemon');
    return new Daemon(child, url, readFileSync(join(this.data, 'admin.token'), 'utf8').trim());
  }
}

export class Daemon {
  constructor(child, url, token) {
    Object.assign(this, { child, url, token });
  }

  /** Paths without a leading slash are under /api/v1. Answers `{status, headers, body}`. */
  async request(method, path, body, token = this.token) {
    const response = await fetch(this.url + (path.startsWith('/') ? path : `/api/v1/${path}`), {
      method,
      headers: token ? { authorization: `Bearer ${token}` } : {},
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const isJson = /[/+]json/.test(response.headers.get('content-type'));
    const { status, headers } = response;
    return { status, headers, body: await (isJson ? response.json() : response.text()) };
  }

  async get(path) {
    return succeeded(await this.request('GET', path, undefined, null));
  }

  async post(path, body) {
    return succeeded(await this.request('POST', path, body));
  }

  /** Waits until a job is in one of `states`, and returns it. */
  job(id, states = ['done', 'failed', 'cancelled']) {
    return eventually(async () => {
      const job = await this.get(`jobs/${id}`);
      return states.includes(job.state) && job;
    }, `job ${id} to be ${states}`);
  }

  /** A job's log, as one text. */
  async log(id) {
    const { items } = await this.get(`jobs/${id}/log`);
    return items.map(({ text }) => text).join('\n');
  }

  stop(signal = 'SIGTERM') {
    this.child.kill(signal);
    return this.child.finished;
  }
}

function succeeded({ status, body }) {
  if (status >= 300) throw new Error(`HTTP ${status}: ${JSON.stringify(body)}`);
  return body;
}
