// Google Benchmark's CSV, and what Criterion and asv keep in their directories.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { ASV_BENCHMARKS, asvResults, CRITERION_CSV, Importing } from '../support/formats.js';

const pick = (results, ...members) => results.map((result) => members.map((name) => result[name]));

test("Google Benchmark's CSV gives the series of its JSON", async (t) => {
  const box = new Importing(t);
  const source = `#include <benchmark/benchmark.h>
static void chain(benchmark::State &state) {
    for (auto _ : state) for (int i = 0; i < state.range(0); i++) benchmark::DoNotOptimize(i);
    state.SetComplexityN(state.range(0));
    state.SetLabel("a, b");
}
static void broken(benchmark::State &state) { state.SkipWithError("no device"); }
BENCHMARK(chain)->Arg(64)->Arg(4096)->Complexity();
BENCHMARK(chain)->Name("twin")->Arg(64);
BENCHMARK(chain)->Name("twin")->Arg(64);
BENCHMARK(chain)->Name("thrice")->ArgName("n")->Arg(64)->Repetitions(3)->UseRealTime()
    ->Unit(benchmark::kMicrosecond);
BENCHMARK(chain)->Name("summed")->Arg(64)->Repetitions(3)->ReportAggregatesOnly();
BENCHMARK(broken);
BENCHMARK_MAIN();`;
  const program = join(box.dir, 'suite');
  execFileSync('c++', [box.write('suite.cc', source), '-lbenchmark', '-pthread', '-o', program]);
  const flags = [
    'min_time=0.001',
    'format=json',
    'out=out.csv',
    'out_format=csv',
    'context=commit=abc',
  ];
  const json = execFileSync(
    program,
    flags.map((flag) => `--benchmark_${flag}`),
    { cwd: box.dir, stdio: 'pipe' },
  );
  const fromJson = await box.import(json);
  const fromCsv = await box.json(['import', 'out.csv']);
  const names = ['benchmark', 'variant', 'params', 'method', 'statistic', 'commit'];
  assert.equal(fromCsv.results.length, 6);
  assert.deepEqual(pick(fromCsv.results, ...names), pick(fromJson.results, ...names));
  assert.deepEqual(fromCsv.files[0].left_out, fromJson.summary.left_out);
  fromCsv.results.forEach(({ value }, i) => {
    assert.ok(Math.abs(value / fromJson.results[i].value - 1) < 1e-4, 'the CSV has six digits');
  });
});

const SUM = [['sum', 'loop', { parameter: 1024 }, 15, 'ns']];
const criterionResults = ({ results, error }) => {
  assert.ok(results, error);
  return pick(results, 'benchmark', 'variant', 'params', 'value', 'unit');
};

function writeCriterion(box, id, folder = 'new') {
  const directory = `target/criterion/${id}/${folder}`;
  box.write(`${directory}/sample.json`, '{"iters": [10, 20, 30], "times": [140, 300, 480]}');
  const names = { group_id: id.split('/')[0], full_id: id, throughput: { Bytes: 8192 } };
  return box.write(`${directory}/benchmark.json`, JSON.stringify(names));
}

test("Criterion's sample is the time of many iterations, and its value is a param", async (t) => {
  const box = new Importing(t);
  const message = {
    reason: 'benchmark-complete',
    id: 'sum/loop/1024',
    unit: 'ns',
    iteration_count: [10, 20, 30],
    measured_values: [140, 300, 480],
  };
  for (const text of [
    CRITERION_CSV,
    CRITERION_CSV.replaceAll(',1024,', ',"1,024",'),
    'group,function,value,sample_time_nanos,iteration_count\nsum,loop,1024,150,10\n',
    JSON.stringify(message),
  ]) {
    assert.deepEqual(criterionResults(await box.import(text, '--dry-run')), SUM, text);
  }
  const counted = CRITERION_CSV.replaceAll(',ns,', ',cycles,').replaceAll(',1024,', ',8x8,');
  assert.deepEqual(criterionResults(await box.import(counted)), [
    ['sum', 'loop', { parameter: '8x8' }, 15, 'cycles'],
  ]);
});

test("Criterion's directory gives its latest run, in a unit that somebody has stated", async (t) => {
  const box = new Importing(t);
  const daemon = await box.serve();
  const send = (...flags) =>
    box.json(['import', 'target/criterion', '--server', daemon.url, ...flags]);
  writeCriterion(box, 'sum/loop/1024');
  writeCriterion(box, 'sum/loop/1024', 'base');
  utimesSync(writeCriterion(box, 'removed'), 1e9, 1e9);
  assert.match((await send()).error, /do not say what was measured.*\n.* --unit ns$/);
  const stated = await send('--unit', 'ns');
  assert.deepEqual(criterionResults(stated), SUM);
  assert.match(stated.stderr, /left out .*removed/);

  const csv = box.write('target/criterion/sum/loop/1024/new/raw.csv', CRITERION_CSV);
  const again = await send();
  assert.deepEqual([criterionResults(again), again.files[0].repeated], [SUM, 1]);
  utimesSync(csv, 1e9, 1e9);
  assert.match((await send()).error, /do not say what was measured/);

  box.write('target/criterion/sum/loop/1024/new/sample.json', '{"iters": [10, ');
  assert.match((await send('--unit', 'ns')).error, /1024\/new\/sample.json: /);
});

function writeAsv(box) {
  box.write('results/benchmarks.json', ASV_BENCHMARKS);
  box.write('results/lab/machine.json', '{"machine": "lab", "version": 1}');
  box.write('results/lab/a.json', asvResults('aaaa1111', 'lab'));
}

test("asv's directory gives every commit, with the units and params of its list", async (t) => {
  const box = new Importing(t);
  const daemon = await box.serve();
  const send = (...words) => box.json(['import', ...words, '--server', daemon.url]);
  writeAsv(box);
  const first = await send('results');
  assert.deepEqual(pick(first.results, 'benchmark', 'params', 'value', 'unit'), [
    ['b.time_sum', { n: 10, dtype: 'f32' }, 2000, 'ns'],
    ['b.time_sum', { n: 20, dtype: 'f16' }, 5000, 'ns'],
    ['b.track_rate', {}, 12.5, 'GB/s'],
  ]);
  assert.deepEqual(pick(first.results, 'commit', 'device', 'variant', 'time')[0], [
    'aaaa1111',
    'lab',
    'conda-py3.12',
    '2026-01-02T00:00:00Z',
  ]);
  assert.deepEqual(first.files[0].left_out, { zero: 0, missing: 0, skipped: 1, failed: 1 });

  const oldest = { commit_hash: 'bbbb2222', date: 1.7e12, params: { machine: 'desk' } };
  const results = { 'b.peakmem_gone': 4096 };
  box.write('results/desk/b.json', JSON.stringify({ ...oldest, results, version: 1 }));
  const grown = await send('results');
  assert.deepEqual(pick(grown.files, 'runs', 'repeated'), [[1, 1]]);
  assert.deepEqual(pick(grown.results, 'device', 'value', 'unit')[0], ['desk', 4096, 'B']);

  assert.match((await send('results', '--device', 'H100')).error, /--device would merge/);
  assert.equal((await send('results/lab', '--device', 'H100')).results[0].device, 'H100');
});

test('a part of a directory, or JSON of no known kind, is refused as what it is', async (t) => {
  const box = new Importing(t);
  writeAsv(box);
  const refusal = async (path) => (await box.json(['import', path])).error;
  assert.match(await refusal('results/lab/a.json'), /import the whole results directory/);
  box.write('empty/notes.txt', '');
  assert.match(await refusal('empty'), /neither asv's .* nor Criterion's/);
  box.write('results/lab/b.json', asvResults('bbbb2222', 'lab').slice(0, 90));
  assert.match(await refusal('results'), /results\/lab\/b.json: /);
  for (const text of [
    '[]',
    '[1, 2]',
    '[{"name": "a", "ms": 1}]',
    '[["a", 1]]',
    '[{"benchmark": "a", "mode": "avgt"}]',
    '{"a": 1}',
  ]) {
    assert.match((await box.import(text)).error, /it is JSON, but of no tool/, text);
  }
  assert.equal(await box.storedRows(), 0);
  const events = '[{"ph": "X", "cat": "kernel", "name": "k", "dur": 2}]';
  assert.deepEqual((await box.import(events)).values, { k: 2000 });
});

test("a tool's date is read in the order that the tool or the user gives, or refused", async (t) => {
  const box = new Importing(t);
  const send = (date, ...flags) => {
    const benchmarks = [{ name: 'a', real_time: 1 }];
    return box.import(JSON.stringify({ context: { date }, benchmarks }), '--dry-run', ...flags);
  };
  const day = async (...words) => (await send(...words)).results[0].time.slice(0, 10);
  assert.match((await send('06/12/2019')).error, /06.12.2019 may have the day .* --dates/);
  assert.equal(await day('06/12/2019', '--dates', 'day-first'), '2019-12-06');
  assert.equal(await day('06/12/2019', '--time', '2020-01-01'), '2020-01-01');
  assert.equal(await day('13/12/2019'), '2019-12-13');
  assert.equal(await day('06/12/19 10:00:00'), '2019-06-12');
  assert.match((await send('soon')).files[0].notes[0], /"soon" is not readable/);
});

test("remarks that were added to RAJAPerf's table are no variant", async (t) => {
  const box = new Importing(t);
  const send = (title, label, ...flags) =>
    box.import(
      `Mean Runtime Report (sec.),,${title}\nKernel,Base,${label}\nA,1,rerun\nB,2\n`,
      '--dry-run',
      ...flags,
    );
  assert.match((await send('', 'Why')).error, /Why "rerun" is not a number; give --ignore/);
  for (const words of [
    ['Why', 'ok'],
    ['', 'Remarks'],
    ['', 'Why', '--ignore', 'Why'],
  ]) {
    assert.deepEqual(
      (await send(...words)).results.map(({ value }) => value),
      [1e9, 2e9],
    );
  }
});

test("a tool's table is one run, which is neither merged with others nor a history", async (t) => {
  const box = new Importing(t);
  const header = 'date,group,function,value,sample_time_nanos,iteration_count';
  const text = `${header}\n46027,fib,a,20,6,2\n46028,fib,a,20,6,2\n`;
  assert.match((await box.import(text)).error, /line 3: the column date changes/);
  assert.equal((await box.import(text, '--ignore', 'date')).results[0].value, 3);
  box.write('raw.csv', text);
  assert.match((await box.json(['detect', 'raw.csv'])).error, /its column value is a param/);

  const google =
    'date,name,iterations,real_time,cpu_time,bytes_per_second\n46027,a,1,5,5,\n46028,a,1,6,6,\n';
  const flags = ['--columns', 'value=real_time', '--ignore', 'cpu_time', '--unit', 'ns'];
  const { results } = await box.import(google, ...flags);
  assert.deepEqual(
    results.map(({ time }) => time.slice(0, 10)),
    ['2026-01-05', '2026-01-06'],
  );
});
