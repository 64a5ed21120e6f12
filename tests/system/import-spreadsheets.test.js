// A spreadsheet's CSV is read right or refused, and rows that share a name are not lumped together.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { benchmarkAction, googleBenchmark, Importing } from '../support/formats.js';

const preview = (t, lines, ...flags) =>
  new Importing(t).import(`${[lines].flat().join('\n')}\n`, '--dry-run', ...flags);

/** Each is sum at n=2048: 1.5 ms on 5 January 2026, and 2.5 ms a day later. */
const SAME = {
  'serial dates': ['name,n,time_ms,date', 'sum,2048,1.5,46027', 'sum,2048,2.5,46028.75'],
  'compact dates': ['name,n,time_ms,date', 'sum,2048,1.5,202601050304', 'sum,2048,2.5,20260106'],
  thousands: ['name,n,time_ms,date', 'sum,"2,048",1.5,2026-01-05', 'sum,2 048,2.5,2026-01-06'],
  'stamps of scripts': [
    'name,n,time_ms,date',
    'sum,2048,1.5,20260105_0304',
    'sum,2048,2.5,2026-01-06_10-15-00',
  ],
  'dates in words': [
    'name,n,time_ms,date',
    'sum,2048,1.5,2026年1月5日',
    'sum,2048,2.5,"January 6th, 2026"',
  ],
  'a thin space, remarks in Dutch and footnotes': [
    'date,name,n,time_ms,Opmerkingen',
    '05.01.26,sum,2\u2009048,1.5,ok',
    '# rebooted',
    '06.01.26,sum,2048,2.5,ok',
    'Measured on the old driver,,,,',
  ],
  Markdown: [
    '| name | n | time (ms) | date |',
    '|:-----|--:|----------:| --- |',
    '| sum | 2048 | 1.5 | 2026-01-05 |',
    '| sum | 2048 | 2.5 | 2026-01-06 |',
  ],
  'a drawn table': [
    '+---+',
    '|name|n|time_ms|date|',
    '+===+',
    '|sum|2048|1.5|46027|',
    '|sum|2048|2.5|46028|',
    '+---+',
  ],
  'German numbers': ['name;n;time_ms;date', 'sum;2.048;1,5;46027,5', 'sum;2.048,00;2,5;06.01.2026'],
  'remarks and figures': [
    '#,name,n,time_ms,Run Date,Remarks,GB/s,Speedup,CPU time (ms)',
    '1,sum,2048,1.5,2026-01-05,after reboot,8.1,1,1.4',
    '2,sum,2048,2.5,2026-01-06,,4.9,0.6,2.4',
  ],
  'serial dates with thousands and a time of day': [
    'name;n;time_ms;date;time',
    'sum;2048;1,5;46.027;0,5',
    'sum;2048;2,5;46028;18:00',
  ],
  'thousands of other kinds': [
    'name,n,time_ms,date',
    'sum,2_048,1.5,46027',
    'sum,2\u202f048,2.5,46028',
  ],
  'thousands among the params': [
    'name,params,time_ms,date',
    'sum,"n=2,048",1.5,46027',
    'sum,n=2 048,2.5,46028',
  ],
  'remarks by other names': [
    'name,n,time_ms,date,Remarks:,Comment 2,Checked by,Run ID',
    'sum,2048,1.5,46027,a,b,c,881',
    'sum,2048,2.5,46028,a,,d,884',
  ],
  'full-width digits and units in cells': [
    'name,n,time,date',
    'sum,２０４８,1.5 ms,46027',
    'sum,2048,２５００ us,46028',
  ],
  'dashes, a second header and a total': [
    'name,n,time_ms,date',
    '-,-,-,-',
    'sum,2048,1.5,46027',
    'name,n,time_ms,date',
    'sum,2048,2.5,46028',
    'Total,,4,',
  ],
  'a column for the time of day': [
    'name,n,median (ms),date,time,status',
    'sum,2048,1.5,2026-01-05,14:30,Done',
    'sum,2048,2.5,2026-01-06,9:05 AM,OK',
  ],
};

for (const [title, lines] of Object.entries(SAME)) {
  test(`read right: ${title}`, async (t) => {
    const { results, error } = await preview(t, lines, '--unit', 's');
    assert.deepEqual(
      results?.map(({ params, value, time }) => [params, value, time.slice(0, 10)]),
      [
        [{ n: 2048 }, 1.5e6, '2026-01-05'],
        [{ n: 2048 }, 2.5e6, '2026-01-06'],
      ],
      error,
    );
  });
}

const REFUSED = [
  [/the column Why seems to hold remarks/, 'name,time_ms,commit,Why', 'a,1,x,', 'a,1,y,new driver'],
  [/--columns date=Day$/, 'name,time_ms,Day', 'a,1,2026-01-05'],
  [/--columns date=Datum$/, 'name;time_ms;Datum', 'a;1;05.01.2026'],
  [/date "7" is not a date/, 'name,time_ms,date', 'a,1,7'],
  [/"1.77E\+12" is not a date/, 'name,time_ms,date', 'a,1,1.77E+12'],
  [/in the future/, 'name,time_ms,date', 'a,1,2099-01-01'],
  [/commit 1.23E\+45 for a number/, 'name,time_ms,commit', 'a,1,1.23E+45'],
  [/n 2,048 may have decimals or thousands/, 'name;n;time_ms', 'a;2,048;1'],
  [/two columns are named n/, 'name,n,n,time_ms', 'a,1,2,1'],
  [/"WAHR" is not true or false/, 'name,time_ms,higher_is_better', 'a,1,WAHR'],
  [/26-03-02 may have the year first or last/, 'name,time_ms,date', 'a,1,26-03-02'],
  [/26.03.02 may have the year first or last/, 'name,time_ms,date', 'a,1,26/03/02'],
  [/26.03.21 may have the year first/, 'name,time_ms,date', 'a,1,26.03.20', 'a,1,26.03.21'],
  [/n 10.000 may have decimals or thousands/, 'name,n,time_ms', 'a,10.000,15'],
  [/n 1,024 may have decimals or thousands/, 'name;n;time_ms', 'a;1,024;1,5'],
  [/seq 4.096 may have decimals or thousands/, 'name,seq,time_ms', 'a,4.096,1.5', 'a,8.192,3'],
  [/may have rounded n to 1.05E\+06/, 'name,n,time_ms', 'a,1.05E+06,1'],
  [/more cells than headings/, 'name,n,time_ms,notes', 'a,1,024,1.5,'],
  [/line 3: name "a\." is "a" further up/, 'name,time_ms', 'a,1', 'a.,1'],
  [/holds units/, 'name,time', ',ms', 'a,1'],
  [/a column for each date or size/, 'name,1024,2048', 'a,1.5,2.5'],
  [/status "green"/, 'name,time_ms,status', 'a,1,green'],
  [/--params count$/, 'name,count,time_ms', 'a,100,1', 'a,1000,90'],
  [/rows named a are too unlike/, 'name,time_ms', 'a,1', 'a,90'],
  [/rows named a are too unlike/, 'name,bytes,time_ms', 'a,10,1', 'a,20,1.1'],
];

test('what could be misread is refused, with the cause', async (t) => {
  for (const [cause, ...lines] of REFUSED) {
    const { code, error } = await preview(t, lines);
    assert.equal(code, 2, lines.join('\n'));
    assert.match(error, cause);
  }
  const two = ['name,gpu,time_ms', 'a,A100,2', 'a,H100,1'];
  assert.match((await preview(t, two, '--device', 'X')).error, /several devices/);
});

test('shapes, empty params and repetitions are taken as they are', async (t) => {
  const read = async (...lines) =>
    (await preview(t, lines)).results.map(({ params, value }) => [params, value]);
  assert.deepEqual(await read('name,tile,time_ns', 'a,"128,256",1', 'a,"64,64",2', 'a,,3'), [
    [{ tile: '128,256' }, 1],
    [{ tile: '64,64' }, 2],
    [{}, 3],
  ]);
  assert.deepEqual(
    await read(
      'name,n,shape,message_size,alpha,time_ns',
      'a,"1,128","128,384",8,0.1,1',
      'a,"1,128","128,384",8,0.5,2',
    ),
    [
      [{ n: 1128, shape: '128,384', message_size: 8, alpha: 0.1 }, 1],
      [{ n: 1128, shape: '128,384', message_size: 8, alpha: 0.5 }, 2],
    ],
  );
  assert.deepEqual(await read('name,rep,time_ns', 'a,1,90', 'a,2,10'), [[{}, 50]]);
  assert.deepEqual(await read('name,time_ns', 'a,90', 'a,10', 'a,11', 'a,12'), [[{}, 11.5]]);
});

test("a tool's benchmarks that share a name are numbered", async (t) => {
  const row = (family_index, real_time) => ({ name: 'a', family_index, real_time });
  const bench = (value) => ({ name: 'a', value, unit: 'ns/op' });
  for (const [text, second] of [
    [googleBenchmark([row(0, 10), row(0, 12), row(1, 13)]), 13],
    [benchmarkAction([[bench(10), bench(900), bench(12)]], 'go'), 900],
  ]) {
    assert.deepEqual(
      (await preview(t, text)).results.map(({ params, value }) => [params, value]),
      [
        [{}, 11],
        [{ occurrence: 2 }, second],
      ],
    );
  }
});

test('counts may be zero or negative in every format that has them', async (t) => {
  for (const text of [
    'name,value,unit\na,0,spills\nb,-3,spills',
    '{"a": {"spills": {"value": 0}}, "b": {"spills": {"value": -3}}}',
    benchmarkAction([
      [
        { name: 'a', value: 0, unit: 'B' },
        { name: 'b', value: -3, unit: '' },
      ],
    ]),
  ]) {
    assert.deepEqual((await preview(t, text)).values, { a: 0, b: -3 });
  }
});

test('UTF-16 is read, and an older encoding is named', async (t) => {
  const box = new Importing(t);
  const text = 'name\ttime (µs)\r\ngröße\t1.5\r\n';
  const wide = Buffer.from(`\ufeff${text}`, 'utf16le');
  for (const bytes of [wide, Buffer.from(wide).swap16()]) {
    assert.deepEqual((await box.import(bytes, '--dry-run')).values, { größe: 1500 });
  }
  assert.match((await box.import(Buffer.from(text, 'latin1'))).error, /line 1: not UTF-8/);
});
