// A sandbox on a machine with two simulated GPUs. docs/gpu.md lists the settings and faults.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { build, root, Sandbox } from './harness.js';

export const standIns = join(build, 'fakecuda');
export const toolkit = process.env.CUDA_HOME || '/usr/local/cuda';
export const GPU_UUIDS = [
  'GPU-a0a1a2a3-a4a5-a6a7-a8a9-aaabacadae00',
  'GPU-b0b1b2b3-b4b5-b6b7-b8b9-babbbcbdbe01',
];

/** One of the benchmarks that `make gpu-check` also runs. */
export const gpuBenchmark = (name) => join(root, 'tests/gpu/benchmarks', name);
export const gpuFixture = (name) => join(root, 'tests/system/fixtures/gpu', name);

/** What the simulated GPU takes for a kernel of one thread that spins for `us` microseconds. */
export const spinNanoseconds = (us) => 2000 + 250 + Math.max(us * 1000, 250);

export class GpuSandbox extends Sandbox {
  constructor(t, env = {}) {
    super(t, {
      CUDA_VISIBLE_DEVICES: '0,1',
      LD_LIBRARY_PATH: standIns,
      NVCC: join(standIns, 'nvcc'),
      ...env,
    });
    this.resetMachine();
  }

  /** Forgets the settings and the log. Builds stay cached. */
  resetMachine() {
    this.env.FAKECUDA_DIR = mkdtempSync(join(this.dir, 'machine-'));
  }

  /** Changes a setting, also for processes that are running. */
  set(name, value) {
    const path = join(this.env.FAKECUDA_DIR, name);
    writeFileSync(`${path}.new`, String(value));
    renameSync(`${path}.new`, path);
  }

  /** What the stand-ins logged under one event's name, each as `{pid, ...fields}` in text. */
  events(name) {
    const path = join(this.env.FAKECUDA_DIR, 'log');
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
    return lines
      .map((line) => line.split(' '))
      .filter(([, event]) => event === name)
      .map(([pid, , ...fields]) => ({
        pid,
        ...Object.fromEntries(fields.map((field) => field.split('='))),
      }));
  }

  /** `warptrend run --json` on the first GPU. `result(variant)` finds a variant's first result. */
  async measure(benchmark, args = [], options = {}) {
    const outcome = await this.json(['run', benchmark, '--device', '0', ...args], options);
    assert.ok(outcome.results, `no results: ${outcome.error}\n${outcome.stderr}`);
    const result = (variant) =>
      outcome.results.find((candidate) => candidate.variant === variant) ??
      assert.fail(`no result for ${variant}:\n${outcome.stdout}${outcome.stderr}`);
    return { ...outcome, result };
  }

  /** Runs any other program in this sandbox: `{code, output}`, with both streams in `output`. */
  async command(program, args, { env = {}, cwd = this.dir } = {}) {
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env } });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => (output += text));
    }
    const [code] = await once(child, 'close');
    return { code, output };
  }
}

/** Asserts a result's status, and shows its reason if that fails. */
export function assertStatus(result, status) {
  const name = `${result.variant} ${JSON.stringify(result.params)}`;
  assert.equal(result.status, status, `${name} is ${result.status}: ${result.reason}`);
}
