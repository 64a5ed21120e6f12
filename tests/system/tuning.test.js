// `warptrend tune`. On the CPU only one configuration is right; simulated GPUs have exact times.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { runFile, runSource, twice } from '../support/benchmarks.js';
import { query } from '../support/database.js';
import { gpuBenchmark, GpuSandbox } from '../support/gpu.js';
import { eventually, needsToolkit, Sandbox } from '../support/harness.js';
import { numpySandbox, twiceInPython, writeBenchmark } from '../support/python.js';

const AMPLE = ['--budget', '3000'];
const guarded = (name, value) => `#ifndef ${name}\n#define ${name} ${value}\n#endif\n`;
const configured = (declarations, body = 'compute(p);', top = guarded('TILE', 1)) =>
  twice({
    top: `#include <stdlib.h>\n#include <unistd.h>\n${top}`,
    fields: 'int step;',
    declare: 'WT_CHECK_CASE("odd", "n=7");',
    variants: { plain: body },
    bottom: `WT_CONFIGURE(twice, plain) { ${declarations} }`,
  });
const tune = (sandbox, source, ...words) =>
  sandbox.json(['tune', sandbox.write('twice.c', source), ...words]);
const BOTH = 'WT_AXIS_CONSTANT(TILE, 1, 2, 4); WT_AXIS(step, 1, 2, 3);';
const ONLY_4_AND_2 = 'compute(p); if (TILE != 4 || p->step != 2) p->y[0] = 99;';

test('what does not build, crashes or is wrong is recorded and passed over', async (t) => {
  const sandbox = new Sandbox(t);
  const source = configured(
    `WT_AXIS_CONSTANT(TILE, 1, 2, 4); WT_AXIS(step, 1, 2, 3, 4, 5);
     WT_CONSTRAINT(WT_VALUE(TILE) * p->step != 4); WT_CONSTRAINT(p->step < 5 || p->n == 7);`,
    `_Static_assert(TILE != 2, "not two");
     compute(p);
     if (TILE == 1 && p->step == 2) abort();
     if (TILE == 1 && p->step == 3) wt_skip(run, "three");
     if (TILE == 1 || p->step == 3 || (p->step == 4 && p->n == 7)) p->y[0] = 99;`,
  );
  const tuning = await tune(sandbox, source, ...AMPLE, '--variant', 'plain');
  const [best] = tuning.best;
  assert.deepEqual([tuning.code, tuning.state], [0, 'done'], tuning.stderr);
  assert.deepEqual([tuning.configurations, tuning.ruled_out], [9, 6]);
  assert.deepEqual(best.params, { n: 100, TILE: 4, step: 2 });
  assert.deepEqual([best.tried, best.failed, best.skipped], [9, 7, 1]);
  assert.deepEqual([best.default.status, best.speedup], ['wrong', null]);
  const failure = (tile, step) =>
    best.failures.find(({ configuration: c }) => c.TILE === tile && c.step === step);
  assert.equal(failure(1, 2).status, 'crashed');
  assert.equal(failure(2, 1).status, 'build-failed');
  assert.match(failure(2, 3).reason, /^twice.c:\d+.*error.*not two/);
  assert.match(failure(4, 4).reason, /on the check case "odd"/);
  assert.equal(query(sandbox, 'SELECT count(*) FROM results'), '0');

  const { stdout } = await sandbox.run(['tunings', '1']);
  assert.match(stdout, /n=100 +TILE=4 step=2 .* - \(wrong\) +9 +7\n/);
  assert.match(stdout, /\n {4}\/\/ warptrend: tuned = twice\/plain TILE=4 step=2\n/);
  assert.match((await sandbox.run(['tunings'])).stdout, /1 +twice\/plain .* done /);

  const hopeless = await tune(sandbox, configured(BOTH, ''), ...AMPLE);
  assert.deepEqual([hopeless.code, hopeless.state], [3, 'failed']);
  assert.equal(hopeless.best[0].configuration, null);
});

test('a run has one build, which a tuned line or a param chooses', async (t) => {
  const sandbox = new Sandbox(t);
  const source = configured(`${BOTH} WT_CONSTRAINT(p->step != 3);`, ONLY_4_AND_2);
  const listed = ({ results }) => results.map(({ params, status }) => [params, status]);
  assert.deepEqual(listed(await runSource(sandbox, source)), [
    [{ n: 100, step: 1 }, 'wrong'],
    [{ n: 100, step: 2 }, 'wrong'],
  ]);
  assert.deepEqual(listed(await runSource(sandbox, source, ['--param', 'TILE=4'])), [
    [{ n: 100, step: 1, TILE: 4 }, 'wrong'],
    [{ n: 100, step: 2, TILE: 4 }, 'ok'],
  ]);
  const line = '  //WarpTrend: Tuned = twice/plain TILE=4 step=2\n';
  const pinned = `// warptrend: cflags = -Werror -DTILE=2\n${source}${line}`;
  const wrapped = `${source}// warptrend: tuned = twice/plain TILE=4\r\n// step=2\r\n// So a=b.\r\n`;
  const block = `/* warptrend: tuned = twice/plain TILE=4\n * step=2 */\n${source}`;
  for (const text of [pinned, wrapped, block, `\ufeff${line}${source}`]) {
    assert.deepEqual(listed(await runSource(sandbox, text)), [[{ n: 100, step: 2 }, 'ok']]);
  }
  const misspelt = await runSource(sandbox, source + line.replace('plain', 'plane'));
  assert.match(misspelt.stderr, /`tuned` line is not used: this build has no variant twice\/plane/);
  const { results } = await runSource(sandbox, source, ['--param', 'step=3']);
  assert.equal(results[0].reason, 'it breaks the constraint p->step != 3');

  const again = await tune(sandbox, pinned, ...AMPLE);
  assert.deepEqual(again.best[0].default.configuration, { TILE: 4, step: 2 });
  assert.equal(again.configurations, 6);
});

test('the default is what the file has, and keeps its place in its axis', async (t) => {
  const sandbox = numpySandbox(t);
  const line = 'warptrend: tuned = twice/plain step=2\n';
  const inC = `${configured(BOTH, 'compute(p);', guarded('TILE', 2))}// ${line}`;
  const inPython = `${twiceInPython()}# ${line}`.replace(
    '\ndef plain(x)',
    '(TILE=[2, 1], step=[1, 2, 3])\ndef plain(x, TILE, step)',
  );
  for (const file of [sandbox.write('twice.c', inC), writeBenchmark(sandbox, inPython)]) {
    const words = ['--param', 'TILE=1,2,4', '--budget', '0.001'];
    const { axes, best, stderr } = await sandbox.json(['tune', file, ...words]);
    assert.deepEqual(best?.[0].default.configuration, { TILE: 2, step: 2 }, stderr);
    assert.equal(axes.map(({ values }) => values).join(' '), '1,2,4 1,2,3');
  }
});

test('a mistake in what is to be tuned is named', async (t) => {
  const sandbox = new Sandbox(t);
  const many = Array.from({ length: 400 }, (_, i) => i).join(',');
  const mistakes = [
    [twice(), /plain cannot be tuned: it has no axes of its own/],
    [twice({ variants: { a: '', b: '' } }), /choose one variant to tune with --variant: a, b/],
    [configured(BOTH), /no CPU variant of twice matches; there are: plain/, '--variant', 'plane'],
    [configured(BOTH), /there is no axis named tile/, '--param', 'tile=2'],
    [configured(BOTH), /over 100,000/, '--param', `TILE=${many}`, '--param', `step=${many}`],
    [configured(BOTH), /up to 100 cases, and this has 400/, '--param', `n=${many}`],
    [configured(`${BOTH} WT_CONSTRAINT(false);`), /rule out every configuration/],
    [configured(`${BOTH} WT_CONSTRAINT(TILE < 4);`), /write WT_VALUE\(TILE\) in TILE < 4/],
    [configured(BOTH, 'compute(p);', '#define TILE 1'), /put its #define under #ifndef TILE/],
    [`${configured(BOTH)}// warptrend: tuned = twice/plain stop=2`, /stop, which is no axis/],
    [`${configured(BOTH)}// warptrend: tuned = step=2`, /expected `warptrend: tuned = BENCH/],
    [
      `${configured(BOTH)}${[1, 2].map((step) => `\n// warptrend: tuned = twice/plain step=${step}`).join('')}`,
      /step of twice\/plain is tuned to both 1 and 2/,
    ],
  ];
  for (const [source, message, ...words] of mistakes) {
    const { code, error } = await tune(sandbox, source, ...AMPLE, ...words);
    assert.match(error, message);
    assert.equal(code, 2, error);
  }
  const several = await runSource(sandbox, configured(BOTH), ['--param', 'TILE=1,2']);
  assert.match(several.error, /TILE is a constant, and a run has one build/);
  assert.match((await sandbox.json(['tune', '.'])).error, /not a directory/);
});

test('a tuning resumes, after an interruption or with more time', async (t) => {
  const sandbox = new Sandbox(t);
  const source = configured(
    'WT_AXIS(step, 1, 2, 3);',
    `compute(p);
     if (p->step == 1 && getenv("FORBID_ONE")) abort();
     if (p->step > 1 && getenv("HANG")) { fclose(fopen(getenv("HANG"), "w")); sleep(1000); }
     if (p->step > 1) p->y[0] = 99;`,
    '#include <stdio.h>',
  );
  const file = sandbox.write('twice.c', source);
  const words = ['tune', file, '--timeout', '1000', ...AMPLE];
  const sign = join(sandbox.dir, 'hanging');
  const child = sandbox.start(words, { env: { HANG: sign } });
  await eventually(() => existsSync(sign), 'the second configuration');
  child.kill('SIGINT');
  await child.finished;
  const stopped = await sandbox.json(['tunings', '1']);
  assert.deepEqual([stopped.state, stopped.best[0].tried], ['interrupted', 1]);
  assert.match((await sandbox.json(['tunings', '1', '--header', 'h'])).error, /interrupted/);

  const resumed = await sandbox.json(words, { env: { FORBID_ONE: '1' } });
  assert.match(resumed.stderr, /resuming tuning 1/);
  assert.deepEqual([resumed.id, resumed.state, resumed.best[0].params.step], [1, 'done', 1]);

  const short = await tune(sandbox, source, '--budget', '0.001');
  assert.deepEqual([short.id, short.code, short.state], [2, 4, 'inconclusive']);
  assert.equal((await tune(sandbox, source, '--budget', '0.001', '--restart')).id, 3);
  assert.equal((await tune(sandbox, `${source}\nint other;`, '--budget', '0.001')).id, 4);
  const longer = await tune(sandbox, source, ...AMPLE);
  assert.deepEqual([longer.id, longer.state], [3, 'done']);
});

test('Python variants are tuned, under their constraints', async (t) => {
  const sandbox = numpySandbox(t);
  const body = `${twiceInPython()}
@twice.variant(block=[1, 2, 4], mode=["a b", 'say "??/"'])
def blocked(x, block, mode):
    if block == 1 and mode == "a b":
        raise RuntimeError("out of resources")
    return 2 * x + (block != 2 or mode == "a b")

@twice.constraint
def fits(block, n):
    return block < 4 or n < 1000
`;
  const file = writeBenchmark(sandbox, body);
  const words = ['--variant', 'blocked', ...AMPLE, '--header', 'tuned.h'];
  const {
    best,
    overall,
    ruled_out: ruledOut,
    stderr,
  } = await sandbox.json(['tune', file, ...words]);
  assert.deepEqual(best?.[0].params, { n: 1000, block: 2, mode: 'say "??/"' }, stderr);
  assert.deepEqual([ruledOut, best[0].failed], [2, 3]);
  assert.match(best[0].default.reason, /out of resources/);

  const use = `#include <stdio.h>\n#include "tuned.h"\n#define FIRST(device, ...) device
    int main(void) {
        const char *device = TWICE_BLOCKED_TABLE(FIRST);
        const twice_blocked_row *row = twice_blocked_best(device, 1000);
        printf("%d %s %d", (int)row->block, row->mode, !twice_blocked_best(device, 999));
    }`;
  for (const [compiler, name, standard] of [
    ['cc', 'use.c', '-std=c11'],
    ['c++', 'use.cpp', '-std=c++17'],
  ]) {
    const flags = [standard, '-Wall', '-Wextra', '-pedantic', '-Werror', '-o', 'use'];
    execFileSync(compiler, [sandbox.write(name, use), ...flags], { cwd: sandbox.dir });
    assert.equal(String(execFileSync(join(sandbox.dir, 'use'))), '2 say "??/" 1');
  }

  const pinned = await runFile(sandbox, writeBenchmark(sandbox, `${body}\n${overall.line}\n`));
  assert.deepEqual([pinned.code, pinned.results.length], [0, 2]);
  const outside = await runFile(sandbox, file, ['--variant', 'blocked', '--param', 'block=4']);
  assert.equal(outside.results[0].reason, 'it breaks the constraint fits');
  const stray = writeBenchmark(sandbox, body.replace('fits(block, n)', 'fits(blok)'));
  assert.match(
    (await runFile(sandbox, stray)).error,
    /all the axes of the constraint fits\(blok\)/,
  );
});

const SPINNING = `${guarded('TILE', 1)}#include "warptrend.h"
#include "spin.cuh"
struct spin { int64_t n; int block; const float *x; float *y; };
WT_BENCHMARK(spin) { WT_AXIS(n, 1, 2); WT_INPUT(x, 1); WT_OUTPUT(y, 1); }
WT_REFERENCE(spin) { *p->y = *p->x; }
WT_CONFIGURE(spin, tiled) { WT_AXIS_CONSTANT(TILE, 1, 2); WT_AXIS(block, 1, 2, 2048); }
WT_GPU_VARIANT(spin, tiled) {
    const int us = TILE == 1 ? 4000 : p->block == p->n ? 1000 : 1000 * p->n * p->n;
    spin_then_copy<<<1, p->block, 0, run->stream>>>(us, p->x, p->y);
}
`;

test('a GPU variant is tuned for each case and device', { skip: needsToolkit }, async (t) => {
  const sandbox = new GpuSandbox(t);
  sandbox.write('spin.cuh', readFileSync(gpuBenchmark('spin.cuh')));
  sandbox.write('spin.cu', SPINNING);
  const { best, overall, stderr } = await sandbox.json(['tune', 'spin.cu', ...AMPLE]);
  assert.ok(best, stderr);
  const [small, large] = best;
  assert.deepEqual(large.params, { n: 2, TILE: 2, block: 2 });
  assert.deepEqual([large.verdict, large.ties, large.failed], ['faster', [], 2]);
  assert.ok(Math.abs(large.speedup_low - 4) < 0.05 && Math.abs(large.speedup_high - 4) < 0.05);
  assert.match(large.failures[0].reason, /invalid/);
  const equals = [small, ...small.ties].map(({ configuration }) => configuration.block);
  assert.deepEqual([equals.sort(), small.ties[0].verdict], [[1, 2], 'same']);
  assert.deepEqual(overall.configuration, { TILE: 2, block: 2 });

  await t.test('a gain that is not proven is marked', async () => {
    query(sandbox, `UPDATE tunings SET summary = json_set(summary, '$.best[0].verdict', 'same')`);
    const { stdout } = await sandbox.run(['tunings', '1']);
    assert.match(stdout, /\nn=1 .*\), no clear gain .*\nn=2 [^,\n]*\n/);
  });

  await t.test('the table holds every device', async () => {
    query(sandbox, `UPDATE tunings SET device = 'Other GPU'`);
    const words = ['n=2', 'TILE=2', 'block=2'].flatMap((param) => ['--param', param]);
    await sandbox.json(['tune', 'spin.cu', ...AMPLE, ...words, '--table', 'table.json']);
    const { rows } = JSON.parse(readFileSync(join(sandbox.dir, 'table.json'), 'utf8'));
    assert.deepEqual(
      rows.map((row) => [row.tuning, row.device === 'Other GPU', row.case.n]),
      [
        [2, false, 2],
        [1, true, 1],
        [1, true, 2],
      ],
    );
  });

  await t.test('the winner becomes an attempt, and its line can be restored', async () => {
    const before = `${SPINNING}// warptrend: tuned = spin/tiled TILE=1\n// block=1\n`;
    sandbox.write('spin.cu', before);
    assert.equal((await sandbox.json(['opt', 'start', 'spin.cu', '--param', 'n=2'])).code, 0);
    const { attempt, code } = await sandbox.json(['opt', 'try', '--tuning', '1']);
    assert.deepEqual([code, attempt.message], [0, 'the winner of tuning 1: TILE=2 block=2']);
    assert.ok(Math.abs(attempt.speedup - 4) < 0.05);
    const file = join(sandbox.dir, 'spin.cu');
    assert.equal(readFileSync(file, 'utf8'), before);
    await sandbox.run(['opt', 'restore']);
    assert.equal(readFileSync(file, 'utf8'), `${SPINNING}${overall.line}\n`);
  });

  await t.test('it goes with its benchmark', async () => {
    await sandbox.run(['remove', 'benchmark', 'spin', '--yes']);
    assert.deepEqual((await sandbox.json(['tunings'])).items, []);
  });
});
