// A result's kind of arithmetic: how it is declared and kept, and the roof that it is held to.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertProblem, result } from '../support/api.js';
import { assertAllOk, runFile, runSource, twice } from '../support/benchmarks.js';
import { ceiling, CEILINGS, computing } from '../support/ceilings.js';
import { query } from '../support/database.js';
import { GpuSandbox } from '../support/gpu.js';
import { needsToolkit, Sandbox } from '../support/harness.js';
import { numpySandbox, runPython, twiceInPython } from '../support/python.js';

const KINDS = ['fp32', 'fp64', 'int', 'tf32', 'fp16', 'bf16', 'fp8'];
const LISTED = KINDS.join(' ');

const kindsOf = (results) => results.map(({ arithmetic }) => arithmetic);
const stored = (box) =>
  query(box, "SELECT coalesce(arithmetic, '-') FROM results ORDER BY id").trim().split('\n');

async function rooflineOf(t, device, results) {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  await daemon.post('runs', { device, results });
  const [roofline] = (await box.json(['study', 'sum'])).roofline;
  return { box, daemon, ...roofline };
}

test('a variant is judged against the ceiling of its own kind', async (t) => {
  const variants = [
    computing('single', 'fp32', 16_000),
    computing('double', 'fp64', 900),
    computing('whole', 'int', 16_000),
    computing('brain', 'bf16', 64_000),
    computing('silent', undefined, 32_000),
    result({ variant: 'moves', arithmetic: 'fp8', bytes: 1e6, flops: 0, value: 4000 }),
  ];
  const study = await rooflineOf(t, 'Card', [...CEILINGS, ...variants]);
  assert.deepEqual(Object.keys(study.compute), KINDS);
  assert.deepEqual(Object.values(study.compute), [64e3, 1000, 32e3, null, 256e3, 256e3, null]);
  assert.deepEqual([study.ceilings.flops, study.unjudged, study.missing], [64e3, [], null]);
  assert.deepEqual(
    study.variants.map((row) => [row.arithmetic, row.bound, row.share.toFixed(3), row.go]),
    [
      ['fp32', 'compute', '0.250', true],
      ['fp64', 'compute', '0.900', false],
      ['int', 'compute', '0.500', true],
      ['bf16', 'compute', '0.250', true],
      ['fp32', 'compute', '0.500', true],
      [null, 'memory', '0.250', true],
    ],
  );
  const assumed = study.variants.filter((row) => row.arithmetic_assumed);
  assert.deepEqual(assumed, [study.variants[4]]);
  const { stdout } = await study.box.run(['study', 'sum']);
  assert.match(
    stdout,
    /Arithmetic: fp32 64 TFLOP\/s, fp64 1 TFLOP\/s, int .*, bf16 256 TFLOP\/s\n/,
  );
  assert.match(stdout, /brain +bf16 .* 25% +compute +Go: at 25% of the bf16 limit/);
  assert.match(stdout, /silent +fp32 \(assumed\)/);
});

test('without a ceiling of its kind a variant gets no advice', async (t) => {
  const variants = [computing('narrow', 'fp8', 1000), computing('rounded', 'tf32', 1000)];
  const study = await rooflineOf(t, 'Card', [...CEILINGS, ...variants]);
  const [narrow, rounded] = study.unjudged;
  assert.deepEqual([study.variants, study.missing], [[], narrow.sentence]);
  assert.deepEqual([narrow.flops, narrow.share, narrow.go], [1000, undefined, undefined]);
  assert.match(narrow.sentence, /no fp8 ceiling.*lacks the type/);
  assert.match(rounded.sentence, /no tf32 ceiling.*warptrend run ceilings/);
  const { stdout } = await study.box.run(['study', 'sum']);
  assert.match(stdout, /narrow +fp8 .* - +unknown +Unknown: /);

  const onCpu = [ceiling('read', 'bytes', 50), computing('brain', 'bf16', 100)];
  await study.daemon.post('runs', { device: 'Xeon', results: onCpu });
  const [, cpu] = (await study.box.json(['study', 'sum'])).roofline;
  assert.match(cpu.unjudged[0].sentence, /no bf16 ceiling\. Only a GPU's tensor cores/);
});

test('work above its roof is not called tuned', async (t) => {
  const variants = [computing('silent', undefined, 128_000), computing('double', 'fp64', 2000)];
  const [silent, double] = (await rooflineOf(t, 'Card', [...CEILINGS, ...variants])).variants;
  assert.match(silent.sentence, /above the fp32 limit\. Say which arithmetic/);
  assert.match(double.sentence, /above the fp64 limit\. Check its declared work/);
});

test('the bundled ceilings are those of a study', async (t) => {
  const box = new Sandbox(t);
  const measured = await runFile(box, 'ceilings', ['--param', 'n=65536']);
  assertAllOk(measured);
  assertAllOk(await runFile(box, 'topk', ['--param', 'n=1000']));
  const [{ compute, variants }] = (await box.json(['study', 'topk'])).roofline;
  const roofs = KINDS.filter((kind) => compute[kind] > 0);
  assert.deepEqual(roofs, ['fp32', 'fp64', 'int']);
  assert.deepEqual([...new Set(kindsOf(measured.results))].filter(Boolean), roofs);
  assert.deepEqual(kindsOf(variants), ['int', 'int', 'int']);
});

test('on a GPU, any limits can be measured alone', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const options = ['--param', 'n=1024', '--param', 'limit=read,fp64,bf16'];
  const { code, stderr } = await box.measure('ceilings', options);
  assert.equal(code, 0, stderr);
  const [{ compute }] = (await box.json(['study', 'ceilings'])).roofline;
  assert.deepEqual(
    KINDS.filter((kind) => compute[kind] > 0),
    ['fp64', 'bf16'],
  );
});

test('in C, a benchmark says it, and a variant may say another', async (t) => {
  const box = new Sandbox(t);
  const source = twice({
    variants: { plain: 'compute(p);', any: 'compute(p);' },
    fields: 'const char *kind;',
    declare: 'WT_ARITHMETIC("fp64");',
    bottom: `WT_CONFIGURE(twice, any) {
      WT_AXIS_TEXT(kind, ${KINDS.map((kind) => `"${kind}"`)});
      WT_ARITHMETIC(p->kind);
    }`,
  });
  assert.deepEqual(kindsOf((await runSource(box, source)).results), ['fp64', ...KINDS]);

  const mistaken = await runSource(box, twice({ declare: 'WT_ARITHMETIC("double");' }));
  assert.equal(mistaken.code, 2);
  assert.ok(mistaken.stderr.includes(`WT_ARITHMETIC("double") is not one of: ${LISTED}`));
});

test('in Python, it is a name or a function of the axes', async (t) => {
  const box = numpySandbox(t);
  const declared = `
twice.arithmetic("fp64")
twice.variant(plain, name="whole", arithmetic="int")

@twice.variant(kind=${JSON.stringify(KINDS)}, arithmetic=lambda kind: kind)
def any(x, kind):
    return 2 * x
`;
  const { results } = await runPython(box, twiceInPython() + declared);
  assert.deepEqual(kindsOf(results), ['fp64', 'int', ...KINDS]);

  for (const mistake of ['"half"', 'lambda n: "half"']) {
    const outcome = await runPython(box, `${twiceInPython()}twice.arithmetic(${mistake})`);
    assert.notEqual(outcome.code, 0);
    assert.match(outcome.stderr + outcome.stdout, RegExp(`'half' is not one of: ${LISTED}`));
  }
});

test('a command prints it', async (t) => {
  const box = new Sandbox(t);
  const print = (...kinds) => {
    const lines = kinds.map((arithmetic) => JSON.stringify(result({ value: 1000, arithmetic })));
    return box.json(['exec', 'x', '--', 'cat', box.write('lines', lines.join('\n'))]);
  };
  assert.deepEqual(kindsOf((await print('bf16')).results), ['bf16']);
  const mixed = await print('bf16', 'fp8');
  assert.notEqual(mixed.code, 0);
  assert.match(mixed.stderr + mixed.stdout, /with bf16 and with fp8 arithmetic/);
});

test('a posted one is checked, and comes back from exports and backups', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  const post = (...results) => daemon.request('POST', 'runs', { results });
  assertProblem(await post(computing('a', 'half', 1)), 400, /arithmetic must be .*bf16/);
  assertProblem(await post(computing('a', 'int', 1), computing('a', 'fp8', 1)), 400, /unlike/);
  const kinds = [...KINDS, undefined];
  const { body } = await post(...kinds.map((kind, i) => computing(`v${i}`, kind, 1)));
  assert.deepEqual(kindsOf((await daemon.get(`runs/${body.id}`)).results), kinds);

  const ways = [
    ['all.jsonl', 'export', 'import'],
    ['all.csv', 'export', 'import'],
    ['all.tar', 'backup', 'restore'],
  ];
  for (const [name, save, load] of ways) {
    const [copy, file] = [new Sandbox(t), join(box.dir, name)];
    await box.run([save, file]);
    await copy.run([load, file]);
    assert.deepEqual(stored(copy), [...KINDS, '-'], name);
  }
});

test('a column of a table gives it', async (t) => {
  const load = async (heading, cells, ...options) => {
    const box = new Sandbox(t);
    const rows = cells.map((row) => `sum,1,${row}\n`).join('');
    const file = box.write('table.csv', `benchmark,time (ms),${heading}\n${rows}`);
    const { code, stderr } = await box.run(['import', file, ...options]);
    return code === 0
      ? [stored(box), query(box, 'SELECT params FROM series LIMIT 1').trim()]
      : stderr;
  };
  const rows = ['9,FP64', '9,bf16'];
  assert.deepEqual(await load('flops,Arithmetic', ['9,FP64']), [['fp64'], '{}']);
  assert.match(await load('flops,arithmetic', ['9,fixed']), /line 2.*"fixed" is not one of: fp32/);
  assert.match(await load('flops,arithmetic', rows), /too unlike.*--params/);
  assert.deepEqual(await load('flops,arithmetic', [...rows, '9,fixed'], '--params', 'arithmetic'), [
    ['fp64', 'bf16', '-'],
    '{"arithmetic":"FP64"}',
  ]);
  assert.deepEqual(
    await load('flops,dtype', rows, '--params', 'dtype', '--columns', 'arithmetic=dtype'),
    [['fp64', 'bf16'], '{"dtype":"FP64"}'],
  );
  assert.deepEqual(await load('arithmetic', ['fixed']), [['-'], '{"arithmetic":"fixed"}']);
});
