// A sandbox on a machine with two simulated GPUs. docs/gpu.md lists the settings and faults.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { build, needsToolkit, root, Sandbox } from './harness.js';

export const standIns = join(build, 'fakecuda');
export const toolkit = process.env.CUDA_HOME || '/usr/local/cuda';
export const GPU_UUIDS = [
  'GPU-a0a1a2a3-a4a5-a6a7-a8a9-aaabacadae00',
  'GPU-b0b1b2b3-b4b5-b6b7-b8b9-babbbcbdbe01',
];
export const MIG_UUIDS = [
  'MIG-c0c1c2c3-c4c5-c6c7-c8c9-cacbcccdce02',
  'MIG-d0d1d2d3-d4d5-d6d7-d8d9-dadbdcddde03',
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

  /** Builds a CUDA program for the simulated GPUs, and answers its path. */
  async buildProgram(source, name) {
    const compiled = await this.command(this.env.NVCC, ['-c', source, '-o', `${name}.o`]);
    assert.equal(compiled.code, 0, compiled.output);
    const libraries = readdirSync(standIns)
      .filter((file) => /^libcu(dart|pti).*\d$/.test(file))
      .map((file) => join(standIns, file));
    const flags = ['-fsanitize=address,undefined', '-o', name];
    const linked = await this.command('c++', [...flags, `${name}.o`, ...libraries]);
    assert.equal(linked.code, 0, linked.output);
    return join(this.dir, name);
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

/** For a fault's setting. */
export const ALWAYS = -1;

/** Options that briefly measure the plainest variant of spin.cu. */
export const PLAIN = ['--variant', 'plain', '--max-time', '0.02'];

/** Runs `body` with a way to make subtests that share builds, each on a machine with `settings`. */
export function scenarios(title, body) {
  test(title, { skip: needsToolkit }, async (t) => {
    const box = new GpuSandbox(t);
    await body(box, (name, settings, check) =>
      t.test(name, () => {
        box.resetMachine();
        for (const [setting, value] of Object.entries(settings)) box.set(setting, value);
        return check();
      }),
    );
  });
}

export function assertVoid(result, status, reason) {
  assertStatus(result, status);
  assert.match(result.reason, reason);
  assert.equal(result.value, null);
}

export function assertMeasured({ code, stderr, result }) {
  assertStatus(result('plain'), 'ok');
  assert.equal(result('plain').value, spinNanoseconds(100));
  assert.equal(code, 0, stderr);
}
