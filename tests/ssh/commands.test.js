// `--device ssh://HOST/...` from a machine with no GPU, no daemon and no configuration.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';

import { assertAllOk, twice } from '../support/benchmarks.js';
import { gpuBenchmark, GPU_UUIDS, PLAIN, spinNanoseconds, toolkit } from '../support/gpu.js';
import { eventually, needsToolkit, root, Sandbox } from '../support/harness.js';
import { gitIn, printing, Project } from '../support/programs.js';
import { twiceInPython, useNumPy, writeBenchmark } from '../support/python.js';
import { Held } from './held.js';
import { Network } from './network.js';
import { cutConnection } from './processes.js';

const CPU = ['--device', 'ssh://lab/cpu'];
const GPU = ['--device', 'ssh://lab/0'];
const BRIEFLY = [...CPU, '--max-time', '0.001'];
const PATIENTLY = ['--max-time', '300'];
const SENDING = /sending (\d+) files? .* to /;

/** `near` has no compiler, so whatever is built is built on `lab`. */
async function setUp(t, options) {
  const near = new Sandbox(t, { CC: 'false', CXX: 'false', NVCC: 'false' });
  const network = await Network.start(t, near);
  return { near, lab: await network.add('lab', options) };
}

const wipeCache = (host) => rmSync(join(host.home, '.cache/warptrend'), { recursive: true });

function verdicts({ comparisons, stderr }) {
  assert.ok(comparisons, stderr);
  return comparisons.map(({ verdict }) => verdict);
}

test('a file on the CPU', async (t) => {
  const { near, lab } = await setUp(t, { prepare: (box) => useNumPy(box, 'python') });
  near.write('include/body.h', '#define BODY compute(p);\n');
  near.write('k/twice.c', twice({ top: '#include "body.h"', variants: { plain: 'BODY' } }));
  const run = () => near.json(['run', 'k/twice.c', '-Iinclude', ...BRIEFLY]);

  await t.test('is built and timed there, and its sources travel once', async () => {
    const first = await run();
    assertAllOk(first);
    assert.equal(first.stderr.match(SENDING)?.[1], '2', first.stderr);
    const second = await run();
    assertAllOk(second);
    assert.doesNotMatch(second.stderr, SENDING);
    assert.equal(second.results[0].series, first.results[0].series);
  });

  await t.test('sends only what was edited, and is found wrong', async () => {
    near.write('include/body.h', '#define BODY\n');
    const { code, results, stderr } = await run();
    assert.deepEqual([code, results[0].status, stderr.match(SENDING)?.[1]], [3, 'wrong', '1']);
  });

  await t.test("shows the far compiler's complaint", async () => {
    near.write('include/body.h', '#define BODY no_such_name;\n');
    const { code, stderr } = await run();
    assert.equal(code, 6);
    assert.match(stderr, /no_such_name/);
  });

  await t.test('may be bundled, and reached by user and port', async () => {
    const device = ['--device', `ssh://far@127.0.0.1:${lab.port}/cpu`];
    const one = ['--variant', 'simd', '--param', 'n=999', '--max-time', '0.001'];
    assertAllOk(await near.json(['run', 'sum', ...device, ...one]));
  });

  await t.test("may be in Python, with the host's interpreter", async () => {
    near.write('factor.py', 'TWO = 2\n');
    const file = writeBenchmark(near, twiceInPython('return TWO * x', 'from factor import TWO'));
    assertAllOk(await near.json(['run', file, ...BRIEFLY]));
  });

  await t.test('says that the host has no GPU', async () => {
    const { code, error } = await near.json(['run', 'sum', ...GPU]);
    assert.notEqual(code, 0);
    assert.match(error, /lab.*GPU|GPU.*lab/);
  });

  await t.test('leaves no process and no database there', async () => {
    await lab.idle();
    assert.ok(!existsSync(join(lab.home, '.local/share/warptrend')));
  });
});

test("a kernel on the host's GPU", { skip: needsToolkit }, async (t) => {
  const { near, lab } = await setUp(t, { hasGpus: true });
  cpSync(gpuBenchmark('spin.cuh'), join(near.dir, 'k/spin.cuh'));
  const source = readFileSync(gpuBenchmark('spin.cu'), 'utf8');
  const write = (share) =>
    near.write(
      'k/spin.cu',
      source.replace('run->stream>>>(p->us', `run->stream>>>(p->us * ${share}`),
    );
  const options = { cwd: join(near.dir, 'k') };
  const json = (...words) => near.json(words, options);
  write(1);
  gitIn(options.cwd).commit('Spin');

  await t.test('is timed on the card that was named', async () => {
    const outcome = await json('run', 'spin.cu', '--device', 'ssh://lab/1', ...PLAIN);
    assertAllOk(outcome);
    const [{ value, device }] = outcome.results;
    assert.deepEqual([value, device], [spinNanoseconds(100), 'Simulated GPU']);
    assert.ok(existsSync(join(lab.home, `warptrend-${GPU_UUIDS[1]}.lock`)));
    assert.ok(!existsSync(join(near.dir, `warptrend-${GPU_UUIDS[1]}.lock`)));
  });

  await t.test('is compared with its last commit', async () => {
    write(2);
    const sides = ['spin.cu@HEAD', 'spin.cu'];
    const compared = await json('compare', ...sides, ...GPU, '--variant', 'plain', ...PATIENTLY);
    assert.deepEqual([verdicts(compared), compared.code], [['slower'], 1]);
  });

  await t.test("is optimized, also after the host's cache is wiped", async () => {
    const started = await json('opt', 'start', 'spin.cu', ...GPU, '--variant', 'plain');
    assert.equal(started.code, 0, started.stderr);
    wipeCache(lab);
    write(1);
    const tried = await json('opt', 'try', '-m', 'half', ...PATIENTLY);
    assert.deepEqual([tried.code, tried.outcome], [0, 'improved'], tried.stderr);
    const reported = await json('opt', 'report', '-o', 'report');
    assert.equal(reported.code, 0, reported.stderr);
    assert.match(readFileSync(join(options.cwd, 'report.md'), 'utf8'), /Simulated GPU/);
  });
});

test('a variant is tuned there, and its tuning is stored here', async (t) => {
  const { near } = await setUp(t);
  const source = twice({
    top: '#ifndef TILE\n#define TILE 1\n#endif',
    variants: { plain: 'compute(p); if (TILE != 2) p->y[0] = 99;' },
    bottom: 'WT_CONFIGURE(twice, plain) { WT_AXIS_CONSTANT(TILE, 1, 2, 4); }',
  });
  const file = near.write('k/twice.c', source);
  const { best, stderr } = await near.json(['tune', file, ...CPU, '--budget', '3000']);
  assert.deepEqual([best?.[0].params, best?.[0].failed], [{ n: 100, TILE: 2 }, 2], stderr);
  assert.match(stderr, /running on lab/);
  assert.equal((await near.json(['tunings', '1'])).state, 'done');
});

test('a directory', async (t) => {
  const { near, lab } = await setUp(t);
  const project = new Project(near);
  gitIn(project.options.cwd).commit('Work');
  const json = (...words) => near.json(words, project.options);

  await t.test("runs there, where this machine's files are not", async () => {
    const script = `test "$(hostname)" = lab && test ! -e ${near.dir} && ${printing({ v: 7 })}`;
    const outcome = await json('run', '.', ...CPU, '--run', script);
    assertAllOk(outcome);
    assert.equal(outcome.results[0].value, 7000);
  });

  await t.test('is compared with its last commit, and with another', async () => {
    cpSync(project.options.cwd, join(near.dir, 'before'), { recursive: true });
    project.edit({ only: 200 });
    assert.deepEqual(verdicts(await json('compare', '.@HEAD', '.', ...CPU)), ['slower']);
    assert.deepEqual(verdicts(await json('compare', '.', '../before', ...CPU)), ['faster']);
  });

  await t.test("is optimized, also after the host's cache is wiped", async () => {
    await project.start(...CPU);
    assert.equal(await project.attempt({ only: 100 }), '0 improved');
    assert.equal(await project.attempt({ only: 1 }, { answer: 41 }), '3 wrong');
    wipeCache(lab);
    assert.equal(await project.attempt({ only: 50 }), '0 improved');
    assert.match(project.last.stderr, SENDING);
    const reported = await project.opt('report');
    assert.equal(reported.code, 0, reported.stderr);
    assert.equal((await project.opt('status')).speedup, 4);
  });
});

test("a traced program's timeline comes back", { skip: needsToolkit }, async (t) => {
  const { near } = await setUp(t);
  const cwd = dirname(near.write('traced/.keep', ''));
  const source = join(root, 'tests/system/fixtures/ranges.c');
  const flags = ['-fsanitize=address,undefined', `-I${toolkit}/include`];
  execFileSync('cc', [...flags, source, '-o', join(cwd, 'ranges')]);
  const tracing = ['--trace', '--timeline', '../out.json.gz'];
  const outcome = await near.json(['exec', 'p', ...CPU, ...tracing, '--', './ranges', '3'], {
    cwd,
  });
  assertAllOk(outcome);
  const { traceEvents } = JSON.parse(gunzipSync(readFileSync(join(near.dir, 'out.json.gz'))));
  assert.equal(traceEvents.filter(({ name, ph }) => name === 'forward' && ph === 'X').length, 3);
});

test('a command that is interrupted', async (t) => {
  const { near, lab } = await setUp(t);
  async function start(name) {
    const held = new Held(lab, name);
    const child = near.start(['run', held.writeTo(near), ...CPU, '--json']);
    await held.started();
    return { held, child };
  }

  await t.test('by a cut connection goes on', async () => {
    const { held, child } = await start('cut');
    assert.ok(cutConnection(child));
    await held.started(2);
    held.release();
    const { code, stdout, stderr } = await child.finished;
    assert.deepEqual([code, JSON.parse(stdout).results.length], [0, 1], stderr);
    assert.match(stderr, /the connection to \S*lab was lost/);
  });

  for (const signal of ['SIGINT', 'SIGKILL']) {
    await t.test(`by ${signal} leaves nothing running there`, async () => {
      const { held, child } = await start(signal);
      child.kill(signal);
      assert.notEqual((await child.finished).code, 0);
      await eventually(() => held.survivors().length === 0, 'its processes to end');
      await lab.idle();
    });
  }
});
