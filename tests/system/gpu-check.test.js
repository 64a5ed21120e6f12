// `make gpu-check` and its bundle, run against the stand-ins so that their logic is exercised.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { gpuBenchmark, GpuSandbox } from '../support/gpu.js';
import { build, eventually, needsToolkit, program, root } from '../support/harness.js';

const WITHOUT_OUTER_MAKE = { MAKEFLAGS: undefined, MAKELEVEL: undefined };

// Both run what follows their options. The first finds what ASan finds; the second invents a time.
const TOOL = `#!/bin/sh
while [ "$1" != --log-file ]; do shift; done
log=$2
shift 2
`;
const SANITIZER = `${TOOL}ASAN_OPTIONS="$ASAN_OPTIONS:log_path=$log" exec "$@"\n`;
const NCU = `${TOOL}echo '"0","stream_scale","gpu__time_duration.sum","ns","'"$NCU_SAYS"'"' > "$log"\n`;

const expected = (title, verdict) =>
  /PyTorch|Triton|JAX|CuPy/.test(title) ? 'unavailable' : verdict;

function sandboxWithTools(t, tools) {
  const box = new GpuSandbox(t, WITHOUT_OUTER_MAKE);
  for (const [name, script] of Object.entries(tools)) {
    box.write(`tools/${name}`, script, { mode: 0o755 });
  }
  box.env.PATH = `${join(box.dir, 'tools')}:${box.env.PATH}`;
  return box;
}

/** The report's text, and its rows as `[title, verdict, detail]`, and their names. */
function readReport(path) {
  const text = readFileSync(path, 'utf8');
  const rows = text.split('\n').filter((line) => line.startsWith('| '));
  const cells = rows.slice(1).map((row) => row.slice(2, -2).split(' | '));
  return { text, rows: cells.map((row) => row.slice(1)), names: cells.map(([name]) => name) };
}

async function runProgram(box, name, env, checks = []) {
  const report = join(box.dir, 'report.md');
  const outcome = await box.command(
    join(build, name),
    [program, gpuBenchmark(''), report, ...checks],
    {
      env,
    },
  );
  return { ...outcome, ...readReport(report) };
}

test('a moved bundle passes, and says it was simulated', { skip: needsToolkit }, async (t) => {
  const box = sandboxWithTools(t, { 'compute-sanitizer': SANITIZER, ncu: NCU });
  box.env.NCU_SAYS = '2,100';
  const variables = [`BUILD=${build}`, `BUNDLE=${box.dir}/packed`, 'SANITIZE=1', 'CFLAGS=-O1'];
  const packed = await box.command('make', ['pack-gpu-bundle', ...variables], { cwd: root });
  assert.equal(packed.code, 0, packed.output);

  const bundle = join(box.dir, 'moved');
  renameSync(join(box.dir, 'packed'), bundle);
  const { output: libraries } = await box.command('ldd', [join(bundle, 'build/warptrend')]);
  const fromHost = libraries.split('\n').filter((l) => l.includes('=>') && !l.includes(bundle));
  for (const line of fromHost) assert.match(line, /lib(c|m|resolv|gcc_s|stdc\+\+)\.so/);

  const { code, output } = await box.command('make', ['gpu-check'], { cwd: bundle });
  assert.equal(code, 0, output);
  assert.match(output, /LINK build\/libwarptrend-cupti\.so/);

  const { text, rows } = readReport(join(bundle, 'build/gpu-check.md'));
  assert.match(text, /The device was simulated/);
  assert.match(text, /GPU 0: Simulated GPU, sm_90/);
  assert.ok(rows.length >= 16);
  for (const [title, verdict, detail] of rows) {
    assert.equal(verdict, expected(title, 'pass'), `${title}: ${detail}`);
  }

  const captures = join(bundle, 'build/gpu-capture/duration');
  const captured = readdirSync(captures).map((name) => readFileSync(join(captures, name), 'utf8'));
  assert.match(captured.join(''), /^record kind=10 bytes=0a000000[0-9a-f]+ name=spin_then_copy$/m);
  assert.match(captured.join(''), /^reading GPU-a0\S+ .* sm=1000 .*\ntenant pid=\d+ .* load=60$/m);

  const some = await box.command('make', ['gpu-check', 'ONLY=gate nvml'], { cwd: bundle });
  assert.equal(some.code, 0, some.output);
  assert.deepEqual(readReport(join(bundle, 'build/gpu-check.md')).names, ['nvml', 'gate']);
});

test('the report is there after every check', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const report = join(box.dir, 'report.md');
  const check = (...names) =>
    box.command(join(build, 'gpu-check'), [program, gpuBenchmark(''), report, ...names]);
  box.set('hold', 1);
  const running = check('nvml', 'duration', 'graph');
  await eventually(() => box.events('held').length > 0, 'a kernel');
  const verdicts = readReport(report).rows.map(([, verdict]) => verdict);
  box.set('hold', 0);
  assert.equal((await running).code, 0);
  assert.deepEqual(verdicts, ['pass', 'unfinished', 'not run']);

  const misspelt = await check('flsuh');
  assert.equal(misspelt.code, 2);
  assert.match(misspelt.output, /no check named flsuh; there are: .* flush /);
});

test('a sanitizer that refuses the device is unavailable', { skip: needsToolkit }, async (t) => {
  const refusing = `${TOOL}echo '========= Error: Device not supported.' > "$log"; exit 99\n`;
  const box = sandboxWithTools(t, { 'compute-sanitizer': refusing });
  const { code, rows } = await runProgram(box, 'gpu-check', {}, ['sanitizer']);
  assert.deepEqual([code, rows[0][1]], [0, 'unavailable']);
});

test('without a GPU the check fails and says why', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t, { CUDA_VISIBLE_DEVICES: '' });
  const { code, text, rows } = await runProgram(box, 'gpu-check');
  assert.equal(code, 3);
  assert.match(text, /no usable GPU: .*no CUDA-capable device/);
  assert.deepEqual(rows, []);

  const targets = await runProgram(box, 'gpu-bench');
  assert.equal(targets.code, 0);
  assert.match(targets.text, /Not measured/);
});

test('when nothing builds, no measurement passes', { skip: needsToolkit }, async (t) => {
  const box = sandboxWithTools(t, { 'compute-sanitizer': SANITIZER, ncu: NCU });
  const { code, text, rows } = await runProgram(box, 'gpu-check', { NVCC: '/bin/false' });
  assert.equal(code, 1, text);
  assert.ok(rows.length >= 16);
  for (const [title, verdict] of rows.slice(2))
    assert.equal(verdict, expected(title, 'fail'), title);
});

test('the targets are measured and judged', { skip: needsToolkit }, async (t) => {
  const box = sandboxWithTools(t, { ncu: NCU });
  const { code, text, rows } = await runProgram(box, 'gpu-bench', { NCU_SAYS: '2,600' });
  assert.match(text, /The device was simulated/);

  assert.deepEqual(rows[0].slice(1), ['fail', '2.06 µs, and 2.60 µs by ncu']);
  assert.deepEqual(rows[1].slice(1), ['pass', '2.06 to 2.06 µs, 0.00% apart']);
  assert.match(rows[2][2], /\d s a case/);
  assert.equal(code, 1);
});
