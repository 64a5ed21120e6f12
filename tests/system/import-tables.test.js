// A table of any layout is read as the clean one, or refused with a command that reads it so.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';

import { Importing } from '../support/formats.js';

/** The words of the command in a refusal, after the program's name, as a shell splits them. */
function suggested(error) {
  const command = /\n {2}warptrend (.*)$/.exec(error)?.[1];
  assert.ok(command, error);
  return execFileSync('sh', ['-c', `printf '%s\\n' ${command}`], { encoding: 'utf8' })
    .trimEnd()
    .split('\n');
}

/** Runs the command that a table is refused with, with ms for a unit that it asks for. */
async function follow(box, command, lines, ...flags) {
  box.write("it's mine.csv", lines.join('\n'));
  const { code, error } = await box.json([command, "it's mine.csv", ...flags]);
  assert.equal(code, 2, lines.join('\n'));
  const outcome = await box.json(suggested(error).map((word) => word.replace(/^UNIT$/, 'ms')));
  assert.equal(outcome.code, 0, outcome.error);
  return outcome;
}

const brief = (results) =>
  results.map(({ benchmark, variant, params, value }) => [benchmark, variant, params, value]);

const GEMM = [
  ['gemm', 'naive', { n: 1024 }, 400e6],
  ['gemm', 'tiled', { n: 1024 }, 2.5e6],
  ['gemm', 'naive', { n: 2048 }, 1600e6],
  ['gemm', 'tiled', { n: 2048 }, 8e6],
];

const LAYOUTS = {
  wide: ['kernel,n,naive,tiled', 'gemm,1024,400,2.5', 'gemm,2048,1600,8'],
  'wide, with units and a ratio': [
    'Nightly figures',
    'name;n;naive (s);tiled_us;speedup',
    'gemm;1.024;0,4;2500;160',
    'gemm;2.048;1,6;8000;200',
  ],
  'long, with headings of its own': [
    'Op,Impl,n,"Zeit, warm (ms)"',
    'gemm,naive,1024,400',
    'gemm,tiled,1024,2.5',
    'gemm,naive,2048,1600',
    'gemm,tiled,2048,8',
  ],
  'long, with remarks under an unusual heading': [
    'name,variant,n,time_ms,Why',
    'gemm,naive,1024,400,',
    'gemm,tiled,1024,2.5,rerun',
    'gemm,naive,2048,1600,',
    'gemm,tiled,2048,8,',
  ],
};

for (const [title, lines] of Object.entries(LAYOUTS)) {
  test(`the suggested command reads a table that is ${title}`, async (t) => {
    const { results } = await follow(new Importing(t), 'import', lines, '--commit', 'a b');
    assert.deepEqual(brief(results), GEMM);
    assert.equal(results[0].commit, 'a b');
  });
}

test('a column that would break a series up is named, and left out or read as dates', async (t) => {
  const box = new Importing(t);
  for (const [headings, first, second] of [
    ['Day', '46080', '46096'],
    ['run_time', '46080.5', '46096.5'],
    ['Measured on', '27 Feb 2026', '15 Mar 2026'],
    ['date,Info', '46080,rerun', '46096,ok'],
    ['date,Type', '46080,rerun', '46096,'],
    ['date,Temp', '46080,61', '46096,64'],
    ['date,Power', '46080,301.25', '46096,299.87'],
  ]) {
    const lines = [`name,n,time_ms,${headings}`, `a,8,1,${first}`, `a,8,2,${second}`];
    const { results } = await follow(box, 'import', lines, '--dry-run');
    assert.deepEqual(
      results.map(({ params, time }) => [params, time.slice(0, 10)]),
      [
        [{ n: 8 }, '2026-02-27'],
        [{ n: 8 }, '2026-03-15'],
      ],
      headings,
    );
  }
});

test('options settle what a table leaves open', async (t) => {
  const box = new Importing(t);
  const read = async (member, text, ...flags) => {
    const refused = await box.import(text, '--dry-run');
    assert.ok(refused.error?.includes(flags[0]), refused.error ?? text);
    return (await box.import(text, '--dry-run', ...flags)).results.map((result) => result[member]);
  };
  const dated = 'name,time_ms,date\na,1,01/02/2026';
  assert.deepEqual(await read('time', dated, '--dates', 'day-first'), ['2026-02-01T00:00:00Z']);
  assert.deepEqual(await read('time', dated, '--dates', 'month-first'), ['2026-01-02T00:00:00Z']);
  const sized = 'name\tn\ttime_ms\na\t2.048\t1';
  assert.deepEqual(await read('params', sized, '--decimal', 'comma'), [{ n: 2048 }]);
  assert.deepEqual(await read('params', sized, '--decimal', 'point'), [{ n: 2.048 }]);
  const cased = 'name,time_ms\ngemm,1\nGEMM,1';
  assert.deepEqual(await read('benchmark', cased, '--spelling', 'exact'), ['gemm', 'GEMM']);
  const hosts = 'name,time_ms,date,host\na,1,46080,x\na,1,46081,y';
  assert.deepEqual(await read('params', hosts, '--params', 'host'), [{ host: 'x' }, { host: 'y' }]);
});

test('neither a unit nor its direction is guessed, and wrong options are named', async (t) => {
  const box = new Importing(t);
  const wide = ['--variants', 'naive,tiled'];
  for (const [cause, ...flags] of [
    [/naive has no unit/, ...wide],
    [/naive has no unit/, ...wide, '--unit', 'UNIT'],
    [/give --better higher or/, ...wide, '--unit', 'points'],
    [/no column is named "fast"; the headings are kernel, n,/, '--variants', 'naive,fast'],
    [/name the column naive twice/, ...wide, '--ignore', 'naive'],
    [/takes MEANING=HEADING/, '--columns', 'speed=naive'],
  ]) {
    assert.match((await box.import(LAYOUTS.wide.join('\n'), ...flags)).error, cause);
  }
  assert.equal(await box.storedRows(), 0);
});

test("a file's text stays text in the suggested command", async (t) => {
  const box = new Importing(t);
  const odd = ['name,n,$(echo a);b,"c\'d, e"', 'gemm,8,1.5,2.5'];
  const { results } = await follow(box, 'import', odd);
  assert.deepEqual(
    results.map(({ variant }) => variant),
    ['$(echo a);b', "c'd, e"],
  );
});

test("Triton's table needs no option if its headings have the unit", async (t) => {
  const box = new Importing(t);
  box.write('add.csv', 'N,Triton (Time (ms)),Torch (Time (ms))\n1024.000000,4.500000,2.000000\n');
  box.write('old.csv', 'N,Triton,Torch\n1024.0,4.5,2.0\n2048.0,9.1,inf\n');
  const expected = [
    ['add', 'Triton', { N: 1024 }, 4.5e6],
    ['add', 'Torch', { N: 1024 }, 2e6],
  ];
  assert.deepEqual(brief((await box.json(['import', 'add.csv'])).results), expected);
  const flags = ['--variants', 'Triton,Torch', '--unit', 'ms', '--benchmark', 'add'];
  const old = await box.json(['import', 'old.csv', ...flags]);
  assert.deepEqual(brief(old.results), [...expected, ['add', 'Triton', { N: 2048 }, 9.1e6]]);
  assert.equal(old.files[0].left_out.missing, 1);
});

const nights = (row) =>
  Array.from({ length: 40 }, (_, i) => {
    const level = 1000 * (1 + 0.004 * Math.sin(i * i));
    return row(i, level.toFixed(2), (level * (i < 25 ? 2 : 2.4)).toFixed(2));
  });

const changesIn = ({ changes }) => changes.map((change) => [change.case, change.time.slice(0, 10)]);

test('detect tells the series of a table apart as import does', async (t) => {
  const box = new Importing(t);
  const long = nights((i, small, large) => {
    const size = ['4096', '"4,096"', '4 096'][i % 3];
    return `${45998 + i},a,512,${small},\n${45998 + i},a,${size},${large},${i % 7 ? '' : 'rerun'}`;
  });
  box.write('long.csv', ['date,name,n,time_ms,Remarks', ...long].join('\n'));
  const [found] = (await box.json(['detect', 'long.csv'])).series;
  assert.deepEqual([found.cases, changesIn(found)], [2, [['a n=4096', '2026-01-01']]]);

  const wide = ['Day,old,new', ...nights((i, small, large) => `${45998 + i},${small},${large}`)];
  const { series } = await follow(box, 'detect', wide);
  assert.deepEqual(changesIn(series[0]), [['new', '2026-01-01']]);
});

test('the options have the same names over REST, and a command keeps its server', async (t) => {
  const box = new Importing(t);
  const daemon = await box.serve();
  const text = LAYOUTS.wide.join('\n');
  const refused = await daemon.request('POST', 'import', text);
  assert.equal(refused.status, 400);
  assert.match(JSON.stringify(refused.body), /add: --variants naive,tiled --unit UNIT"/);
  const stored = await daemon.request('POST', 'import?variants=naive,tiled&unit=ms', text);
  assert.deepEqual(brief(stored.body.results), GEMM);

  const elsewhere = ['--server', daemon.url];
  const { files } = await follow(box, 'import', LAYOUTS.wide, ...elsewhere);
  assert.equal(files[0].repeated, 1);

  const csv = ['Day,rate', ...nights((i, _, large) => `${45998 + i},${large}`)].join('\n');
  const found = await daemon.post('detect', {
    csv,
    columns: 'date=Day,value=rate',
    better: 'higher',
  });
  assert.deepEqual(
    found.changes.map(({ index, kind }) => [index, kind]),
    [[25, 'improvement']],
  );
});

test("Triton's bounds and differences are neither variants nor params", async (t) => {
  const box = new Importing(t);
  box.write(
    'add.csv',
    'N,A (ms),B (ms),A-min (ms),B-max (ms),Diff\n8.000000,4.000000,2.000000,1,4,-2',
  );
  assert.deepEqual(brief((await box.json(['import', 'add.csv'])).results), [
    ['add', 'A', { N: 8 }, 4e6],
    ['add', 'B', { N: 8 }, 2e6],
  ]);
});

test('a column whose texts take turns tells series apart, though no two rows share a run', async (t) => {
  const box = new Importing(t);
  const stamped = [0, 1, 2, 3].map(
    (i) => `2026-03-02 10:00:0${i},a,${'xy'[i % 2]},${1 + (i >> 1)},1`,
  );
  const { results } = await follow(box, 'import', ['date,name,opt,vec,time_ms', ...stamped]);
  assert.equal(new Set(results.map(({ params }) => params.opt + params.vec)).size, 4);

  const undated = ['op,time_ms', ...nights((_, small, large) => `a,${small}\nb,${large}`)];
  const { series } = await follow(box, 'detect', undated);
  assert.deepEqual(
    series[0].changes.map((change) => change.case),
    ['op=b'],
  );

  const rota = nights((i, _, large) => `${45998 + i},${'xyz'[i % 3]},${large}`);
  box.write('rota.csv', ['date,host,value', ...rota].join('\n'));
  const [found] = (await box.json(['detect', 'rota.csv'])).series;
  assert.deepEqual([found.cases, found.changes.length], [1, 1]);
});
