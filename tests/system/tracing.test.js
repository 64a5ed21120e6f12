// Unmodified programs under `exec --trace`.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';

import { gpuBenchmark, gpuFixture, GpuSandbox, spinNanoseconds, toolkit } from '../support/gpu.js';
import { needsToolkit, root, Sandbox } from '../support/harness.js';

const SANITIZED = '-fsanitize=address,undefined';
const interop = join(toolkit, 'lib64/libnvtx3interop.so');
const named = (items, name) => items.find((item) => item.name === name);

async function trace(box, options, ...command) {
  const outcome = await box.json(['exec', 'p', '--trace', ...options, '--', ...command]);
  return { ...outcome, ...outcome.results?.[0] };
}

test('a C program', { skip: needsToolkit }, async (t) => {
  const box = new Sandbox(t);
  const source = join(root, 'tests/system/fixtures/ranges.c');
  execFileSync('cc', [SANITIZED, `-I${toolkit}/include`, source, '-o', join(box.dir, 'ranges')]);

  await t.test('is counted exactly, across threads, forks and a wrapper', async () => {
    const {
      ranges,
      trace: about,
      results,
    } = await trace(box, ['--timeline', 'out.json.gz'], 'sh', '-c', './ranges 3 && ./ranges 2');
    const counts = Object.fromEntries(ranges.map(({ name, count }) => [name, count]));
    assert.deepEqual(counts, { read: 40000, across: 2, load: 4, step: 5, forward: 5, backward: 5 });
    assert.deepEqual([about.complete, named(ranges, 'read').domain], [true, 'io']);
    const [step, ...sections] = ['step', 'forward', 'backward'].map((name) => named(ranges, name));
    assert.equal(step.self_time, step.total - sections[0].total - sections[1].total);
    assert.equal(results.find(({ variant }) => variant === 'step').value, step.total);
    const statistics = new Set(results.map(({ method, statistic }) => `${method} ${statistic}`));
    assert.deepEqual([...statistics], ['traced/wall median', 'traced/part total']);
    const { traceEvents } = JSON.parse(gunzipSync(readFileSync(join(box.dir, 'out.json.gz'))));
    assert.equal(traceEvents.filter(({ name, ph }) => name === 'forward' && ph === 'X').length, 5);
  });

  await t.test('gives a sample for each instance of a range, less the warm-up', async () => {
    const {
      samples,
      ranges,
      trace: about,
    } = await trace(box, ['--range', 'step', '--skip', '2'], './ranges', '7');
    assert.equal(samples.filter((sample) => sample > 3e6).length, 5);
    assert.deepEqual(ranges.map(({ name }) => name).sort(), ['backward', 'forward', 'step']);
    assert.deepEqual([about.loop.count, about.loop.sections.length], [5, 2]);
    assert.equal((await trace(box, ['--domain', 'io'], './ranges', '1')).ranges.length, 1);
    assert.match(
      (await trace(box, ['--range', 'stpe'], './ranges', '1')).error,
      /no stpe; its ranges are: .*step/,
    );
  });

  await t.test('keeps what it had when it is killed, and says so', async () => {
    const killed = await trace(box, [], './ranges', '3', 'kill');
    assert.deepEqual(
      [killed.status, killed.trace.complete, named(killed.ranges, 'step').count],
      ['crashed', false, 3],
    );
    const hidden = await trace(box, [], 'sh', '-c', './ranges 3 kill; true');
    assert.match(hidden.reason, /incomplete: process \d+ was killed/);
    const limited = await trace(box, [], 'sh', '-c', 'ulimit -f 300; ./ranges 1');
    assert.deepEqual([limited.code, limited.status], [4, 'disturbed']);
  });

  await t.test('is compared, and the range that moved is named', async () => {
    const { comparisons } = await box.json([
      'compare',
      '--exec',
      '--range',
      'step',
      '--threshold',
      '50%',
      './ranges 1',
      'SLOW=1 ./ranges 1',
    ]);
    assert.deepEqual(
      comparisons.map(({ verdict }) => verdict),
      ['slower'],
    );
    assert.match(comparisons[0].differences.join(), /the range backward went from/);
  });
});

test(
  'programs in other languages',
  { skip: !existsSync(interop) && 'needs NVTX as a library' },
  async (t) => {
    const box = new Sandbox(t);
    // The probe under test has sanitizers, whose runtime must come first in any process.
    const runtime = execFileSync('cc', ['-print-file-name=libasan.so'], {
      encoding: 'utf8',
    }).trim();
    const options = ['--env', `LD_PRELOAD=${runtime}`, '--env', 'ASAN_OPTIONS=detect_leaks=0'];
    await t.test('Python', async () => {
      const script = `import ctypes\nnvtx = ctypes.CDLL("${interop}")\nfor i in range(9):\n  nvtx.nvtxRangePushA("é".encode())\n  nvtx.nvtxRangePop()`;
      assert.equal(
        named((await trace(box, options, 'python3', '-c', script)).ranges, 'é').count,
        9,
      );
    });
    await t.test(
      'Rust',
      { skip: spawnSync('rustc', ['-V']).status !== 0 && 'needs rustc' },
      async () => {
        const source = `extern "C" { fn nvtxRangePushA(name: *const u8) -> i32; fn nvtxRangePop() -> i32; }
fn main() { for _ in 0..7 { unsafe { nvtxRangePushA(b"r\\0".as_ptr()); nvtxRangePop(); } } }`;
        const link = `link-args=${interop} -Wl,-rpath,${toolkit}/lib64`;
        execFileSync('rustc', [box.write('r.rs', source), '-C', link], { cwd: box.dir });
        assert.equal(named((await trace(box, options, './r')).ranges, 'r').count, 7);
      },
    );
  },
);

test('a CUDA program', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  await box.buildProgram(gpuFixture('training.cu'), 'a.out');
  const critical = ({ findings }) =>
    findings.filter(({ severity }) => severity === 'critical').map(({ rule }) => rule);

  await t.test('gives ranges the GPU time that they launched', async () => {
    const whole = await trace(box, ['--device', '0'], './a.out');
    assert.deepEqual(
      whole.kernels.map(({ count }) => count),
      [20, 20],
    );
    assert.equal(
      named(whole.ranges, 'step').gpu_time,
      whole.kernels[0].total + whole.kernels[1].total,
    );
    assert.equal(named(whole.trace.calls, 'cudaLaunchKernel').count, 40);
    assert.deepEqual([named(whole.trace.transfers, 'upload').bytes, critical(whole)], [4, []]);
  });

  await t.test('gives samples by launch shape, or between profiler calls', async () => {
    const { results, value } = await trace(
      box,
      ['--kernel', 'spin_then_copy', '--skip', '2'],
      './a.out',
    );
    assert.deepEqual(
      results.slice(0, 2).map(({ params, samples }) => [params.grid, samples.length]),
      [
        ['1x1x1', 19],
        ['2x1x1', 19],
      ],
    );
    assert.equal(value, spinNanoseconds(10));
    assert.deepEqual((await trace(box, ['--profiler'], './a.out')).trace.transfers, []);
  });

  await t.test("gives a step the backward pass, and no other thread's work", async () => {
    const program = await box.buildProgram(gpuFixture('backward.cu'), 'backward');
    for (const mode of ['plain', 'annotated']) {
      const { ranges } = await trace(box, [], program, mode);
      const each = (name) => named(ranges, name).gpu_time / 3;
      assert.deepEqual(
        ['step', 'backward', 'evaluation'].map(each),
        [3 * spinNanoseconds(100), 2 * spinNanoseconds(100), spinNanoseconds(800)],
        mode,
      );
    }
    assert.deepEqual(box.events('zeroed'), [], 'CUPTI is given buffers that it need not zero');
  });

  await t.test('keeps its kernels when it is killed, or hangs until its timeout', async () => {
    const program = await box.buildProgram(gpuFixture('command.cu'), 'command');
    const killed = await trace(box, [], program, 'die');
    assert.deepEqual([killed.status, killed.kernels[0].count], ['crashed', 1]);
    const hung = await trace(box, ['--timeout', '3'], program, 'hang');
    assert.deepEqual([hung.status, hung.kernels[0].count], ['timeout', 1]);
  });

  await t.test('has its faults found', async () => {
    const rules = { leak: 'leaked-memory', wrap: 'wrapped-size', launch: 'failed-call' };
    for (const [fault, rule] of Object.entries(rules)) {
      assert.deepEqual(critical(await trace(box, [], './a.out', fault)), [rule]);
    }
  });

  await t.test('has an incomplete trace if CUPTI fails it', async () => {
    const causes = {
      'drop-records': /lost/,
      'zero-timestamps': /lost/,
      'other-profiler': /another profiler/,
    };
    for (const [fault, cause] of Object.entries(causes)) {
      box.resetMachine();
      box.set(fault, 1);
      assert.match((await trace(box, [], './a.out')).reason, cause);
    }
  });
});

test('counters and the sanitizer are passes of their own', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const measure = async (...flags) =>
    (
      await box.measure(gpuBenchmark('spin.cu'), [
        '--variant',
        'plain',
        '--max-time',
        '0.01',
        ...flags,
      ])
    ).result('plain');
  box.set('extra-sectors', 28);
  const { counters, findings } = await measure('--counters');
  assert.deepEqual([counters.l2_hit_rate, counters.bank_conflicts], [0.5, null]);
  assert.ok(findings.some(({ rule }) => rule === 'uncoalesced'));

  // Its two kernels keep DRAM 80% and 40% busy; the time around them counts for nothing.
  const [short, long] = [spinNanoseconds(25), spinNanoseconds(75)];
  const { result } = await box.measure(gpuBenchmark('spin.cu'), ['--variant=ranges', '--counters']);
  const expected = (0.8 * short + 0.4 * long) / (short + long);
  assert.ok(Math.abs(result('ranges').counters.dram_throughput - expected) < 1e-9);

  box.set('counters-denied', 1);
  const denied = await measure('--counters');
  assert.deepEqual([denied.status, denied.counters], ['ok', undefined]);
  assert.match(denied.notes.join(), /not measured.*NVreg_RestrictProfilingToAdminUsers/);

  box.env.PATH = `${box.dir}/tools:${box.env.PATH}`;
  const sanitize = async (logs) => {
    for (const [tool, lines] of Object.entries(logs)) {
      box.write(`${tool}.log`, lines.map((line) => `========= ${line}\n`).join(''));
    }
    const script = `#!/bin/sh
tool=$2
while [ "$1" != --log-file ]; do shift; done
cp ${box.dir}/$tool.log "$2"
shift 2; exec "$@"`;
    box.write('tools/compute-sanitizer', script, { mode: 0o755 });
    const { status, sanitizer, reason, notes } = await measure('--sanitize');
    return [status, sanitizer, reason ?? notes?.join()];
  };
  const memcheck = ['COMPUTE-SANITIZER', 'ERROR SUMMARY: 0 errors'];
  const races = (count) => `RACECHECK SUMMARY: 1 hazard displayed (${count} error, 0 warnings)`;
  const refusal = 'Error: Device not supported. Please refer to the "Supported Devices" section';
  const overrun = 'Invalid __global__ write of size 4 bytes';

  assert.deepEqual(await sanitize({ memcheck, racecheck: [races(0)] }), [
    'ok',
    'passed',
    undefined,
  ]);
  assert.deepEqual(await sanitize({ racecheck: ['Error: Race reported', races(1)] }), [
    'wrong',
    'failed',
    'racecheck found 1 errors: Error: Race reported',
  ]);
  assert.deepEqual(await sanitize({ memcheck: [refusal, 'ERROR SUMMARY: 2 errors'] }), [
    'ok',
    'unavailable',
    `not sanitized: ${refusal}`,
  ]);
  const warning = 'Warning: a feature is not supported on this device';
  assert.deepEqual(await sanitize({ memcheck: [warning, overrun, 'ERROR SUMMARY: 1 error'] }), [
    'wrong',
    'failed',
    `memcheck found 1 errors: ${overrun}`,
  ]);
});

// Built without sanitizers, which refuse the way in which CUPTI loads its host library.
test("NVIDIA's host library knows every metric", { skip: needsToolkit }, (t) => {
  if (!existsSync(join(toolkit, 'include/cupti_range_profiler.h'))) {
    return t.skip('needs CUDA 12.6');
  }
  const program = join(new Sandbox(t).dir, 'metrics');
  const sources = [
    'tests/system/fixtures/metrics.c',
    'kernels/probe/cupti_counters.c',
    'kernels/probe/driver.c',
  ];
  const linking = [`-L${toolkit}/lib64`, `-Wl,-rpath,${toolkit}/lib64`, '-lcupti'];
  execFileSync(
    'cc',
    [
      '-Ikernels',
      '-Ikernels/probe/compat',
      `-I${toolkit}/include`,
      ...sources,
      ...linking,
      '-o',
      program,
    ],
    {
      cwd: root,
    },
  );
  const answers = execFileSync(program, ['TU104', 'GA100', 'AD102', 'GH100', 'XX999']);
  assert.match(String(answers), /^(known\n){4}cuptiProfilerHost\w+ failed/);
});
