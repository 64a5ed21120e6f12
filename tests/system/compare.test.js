// `compare` and `noise`. Verdicts come from printed or simulated times, never from a real clock.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { twice } from '../support/benchmarks.js';
import { gpuBenchmark, GpuSandbox } from '../support/gpu.js';
import { needsToolkit, Sandbox } from '../support/harness.js';
import { gitIn, printing } from '../support/programs.js';

const ONE_ROUND = ['--device', 'cpu', '--max-time', '0.001'];

const compareCommands = (sandbox, a, b, ...args) =>
  sandbox.json(['compare', '--exec', a, b, ...args]);

const verdicts = ({ comparisons }) => comparisons.map(({ verdict }) => verdict);

test('each verdict has its exit code', async (t) => {
  const sandbox = new Sandbox(t);
  const outcomes = [
    [105, [], 'slower', 1],
    [95, [], 'faster', 0],
    [100.5, [], 'same', 0],
    [105, ['--threshold', '10%'], 'same', 0],
    [105, ['--higher-is-better'], 'faster', 0],
    [105, ['--max-time', '0.001'], 'inconclusive', 4],
  ];
  for (const [time, args, verdict, code] of outcomes) {
    const report = await compareCommands(
      sandbox,
      printing({ v: 100 }),
      printing({ v: time }),
      ...args,
    );
    assert.deepEqual([verdicts(report), report.code], [[verdict], code], report.stderr);
  }
});

test('cases are reported one by one, with their mean and those that one side lacks', async (t) => {
  const a = printing({ up: 100, down: 100, old: 1 });
  const b = printing({ up: 400, down: 50, new: 1 });
  const report = await compareCommands(new Sandbox(t), a, b);
  assert.deepEqual(
    report.comparisons.map(({ variant, verdict, ratio }) => [variant, verdict, ratio]),
    [
      ['up', 'slower', 4],
      ['down', 'faster', 0.5],
    ],
  );
  assert.ok(Math.abs(report.geometric_mean.ratio - Math.SQRT2) < 1e-9);
  assert.deepEqual([report.only_a[0].variant, report.only_b[0].variant], ['old', 'new']);
  assert.equal(report.code, 1);
});

test('the sides take turns to go first, and leave only trials', async (t) => {
  const sandbox = new Sandbox(t);
  const [a, b] = ['A', 'B'].map((side) => `printf ${side} >>order; ${printing({ v: 100 })}`);
  await compareCommands(sandbox, a, b);
  assert.match(readFileSync(join(sandbox.dir, 'order'), 'utf8'), /^AB(ABBA){4,}(AB)?$/);
  const daemon = await sandbox.serve();
  const [{ id }] = (await daemon.get('series')).items;
  assert.deepEqual((await daemon.get(`series/${id}/points`)).items, []);
});

test('a difference below the printed precision is inconclusive', async (t) => {
  const pattern = ['--pattern', '(?<value>\\S+) (?<unit>ms)'];
  for (const b of ['echo 1.2 ms', 'echo 1.3 ms']) {
    const report = await compareCommands(new Sandbox(t), 'echo 1.2 ms', b, ...pattern);
    assert.deepEqual([verdicts(report), report.code], [['inconclusive'], 4]);
    assert.match(report.comparisons[0].reason, /printed precision/);
  }
});

test('a side that fails is named, and gives no ratio', async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write('good.c', twice());
  sandbox.write('wrong.c', twice({ variants: { plain: 'compute(p); p->y[3] += 1;' } }));
  sandbox.write('broken.c', 'not C');
  const failures = [
    [['good.c', 'wrong.c'], 3, 'wrong', 'b'],
    [['broken.c', 'good.c'], 6, 'build-failed', 'a'],
    [['--exec', 'true', 'false'], 6, 'crashed', 'b'],
  ];
  for (const [sides, code, verdict, side] of failures) {
    const report = await sandbox.json(['compare', ...sides]);
    const [{ failed_side, ratio }] = report.comparisons;
    assert.deepEqual(
      [report.code, verdicts(report), failed_side, ratio],
      [code, [verdict], side, null],
    );
  }
});

test('sides are found by file, variant, name and git revision', async (t) => {
  const sandbox = new Sandbox(t);
  const options = { cwd: join(sandbox.dir, 'repo') };
  const write = (...names) =>
    sandbox.write(
      'repo/k/twice.c',
      twice({ variants: Object.fromEntries(names.map((name) => [name, 'compute(p);'])) }),
    );
  write('kept', 'old');
  const git = gitIn(options.cwd);
  const first = git.commit('first');
  git('branch', 'release/1');
  write('kept', 'new');
  const daemon = await sandbox.serve();
  const compare = (...args) => sandbox.json(['compare', ...args, ...ONE_ROUND], options);

  for (const where of [[], ['--server', daemon.url]]) {
    const { only_a, only_b, a, stderr } = await compare('twice@release/1', 'twice', ...where);
    assert.deepEqual(
      [only_a?.[0].variant, only_b?.[0].variant, a?.commit],
      ['old', 'new', first],
      stderr,
    );
  }
  const { comparisons } = await compare('k/twice.c/old@HEAD', 'twice/new');
  assert.deepEqual(
    comparisons.map(({ a, b }) => [a.variant, b.variant]),
    [['old', 'new']],
  );
  assert.equal(git('status', '--short'), 'M k/twice.c');

  const refusals = [
    [['twice@nowhere', 'twice'], /no revision "nowhere"/],
    [['thrice@HEAD', 'twice'], /no file of this repository defines thrice/],
    [['twice/missing', 'twice'], /no CPU variant of twice\/missing matches/],
    [['lost.c', 'twice'], /there is no file lost.c/],
    [['lost:best', 'twice'], /no such campaign/],
    [['twice', 'twice', '--threshold', '5'], /threshold/],
  ];
  for (const [args, cause] of refusals) {
    const { code, error } = await compare(...args);
    assert.match(error, cause);
    assert.equal(code, 2);
  }
});

test('noise gives the smallest change that can be seen', async (t) => {
  const script = 'echo >>runs; echo $((1000 + $(wc -l <runs) % 3 * 20)).000 us';
  const args = ['--exec', script, '--pattern', '(?<value>\\S+) (?<unit>us)', '--max-time', '3'];
  const { code, smallest_change } = await new Sandbox(t).json(['noise', ...args]);
  assert.equal(code, 0);
  assert.ok(smallest_change > 0.015 && smallest_change < 0.041, `${smallest_change}`);
});

test('on a GPU it shows what differs beside time', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const gallery = gpuBenchmark('gallery.cu');
  const sides = [`${gallery}/honest`, `${gallery}/side_stream`];
  const report = await box.json(['compare', ...sides, '--param', 'mib=1']);
  assert.deepEqual(verdicts(report), ['same'], report.stderr);
  assert.match(report.device, /Simulated GPU/);
  assert.match(report.comparisons[0].b.notes.join(), /side stream/);
});

test('a count that leaves zero is shown, though it has no ratio', async (t) => {
  const printing = (count) => `echo '{"benchmark":"heap","unit":"allocs","value":${count}}'`;
  const { code, stdout } = await new Sandbox(t).run([
    'compare',
    '--exec',
    printing(0),
    printing(12),
  ]);
  assert.equal(code, 1);
  assert.match(stdout, /^heap +0 allocs +12 allocs .* slower$/m);
});
