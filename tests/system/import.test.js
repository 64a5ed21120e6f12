// Each format, whole imports, and the way back out.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import {
  benchmarkAction,
  googleBenchmark,
  Importing,
  kernelEvent,
  NSYS_KERNELS,
  trace,
} from '../support/formats.js';
import { root } from '../support/harness.js';
import { gitIn } from '../support/programs.js';
import { Watched } from '../support/watched.js';

const aggregate = (name, real_time) => ({
  name: `b/8/real_time_${name}`,
  real_time,
  time_unit: 'us',
});

/** A file, and members of each of its results. */
const FORMATS = {
  'nsys reports on standard output': [
    `Generating SQLite file x\nProcessing [a]...\nTime (%),Total Time (ms),Instances,Avg (ms),Med (ms),Style,Range
1,9,3,3,2,PushPop,:load\n\nProcessing [b]...\nTime (%),Total Time (ns),Num Calls,Avg (ns),Med (ns),Name\n1,1,1,1,1,cudaMalloc
Processing [c]...\nRange,Style,Total Proj Time (ns),Range Instances,Proj Avg (ns),Proj Med (ns)\n:load,PushPop,9,3,3,5
Time(%),Total Time (ns),Instances,Average,GridXYZ,BlockXYZ,Name\n1,8,2,4,  16    1    1, 32 1 1,k\n`,
    [
      { benchmark: 'load', metric: 'host_time', value: 2e6 },
      { benchmark: 'load', metric: 'gpu_time', value: 5 },
      { benchmark: 'k', params: { block: '32x1x1', grid: '16x1x1' }, value: 4, statistic: 'mean' },
    ],
  ],
  'NVBench CSV with axes after the timings': [
    `Benchmark,Device,Device Name,T,Skipped,Elements,Samples,GPU Time (sec),Noise,Duration,Custom
a,0,V100,I32,No,7,10,1e-6,0.1,,\nb,0,V100,,No,7,10,2e-6,0.1,0.5,\nb,0,V100,,No,7,10,3e-6,0.1,0.7,\nc,0,V100,,Yes,,,,,,\n`,
    [
      { params: { T: 'I32' }, device: 'V100' },
      { params: { Duration: 0.5 }, value: 2000 },
      { value: 3000 },
    ],
  ],
  'Google Benchmark with old aggregates only': [
    googleBenchmark([aggregate('mean', 3), aggregate('median', 2), aggregate('stddev', 1)], {
      date: '2015/03/17-18:40:25',
      GIT_COMMIT_HASH: 'abc',
    }),
    [
      {
        benchmark: 'b',
        params: { arg0: 8 },
        value: 2000,
        commit: 'abc',
        time: '2015-03-17T18:40:25Z',
      },
    ],
  ],
  'a raw page of Nsight Compute': [
    `"ID","Process ID","Kernel Name","device__attribute_display_name","gpu__time_duration.sum"
"","","","","usecond"\n"0","1","k","B200","1"\n"1","1","k","B200","n/a"\n"2","1","k","B200","3"\n`,
    [{ benchmark: 'k', device: 'B200', value: 2000 }],
  ],
  'a gzipped trace': [
    gzipSync(trace([kernelEvent('k', 1.5), '{"ph": "X", "cat": "cpu_op", "dur": 9}'])),
    [{ benchmark: 'k', device: 'A100', value: 1500 }],
  ],
  'pytest-benchmark from a changed tree': [
    JSON.stringify({
      machine_info: {},
      commit_info: { id: 'abc', dirty: true },
      benchmarks: [
        { fullname: 't.py::f[a-1]', params: { n: 1 }, stats: { median: 2, rounds: 9, data: [1] } },
      ],
    }),
    [{ benchmark: 't.py::f', variant: 'a-1', value: 2e9, purpose: 'trial' }],
  ],
  RAJAPerf: [
    'Mean Runtime Report (sec.) , , \nKernel , Base , RAJA\nKernel , b_64 , b_64\nDAXPY , 0.000002 , Not run\n',
    [{ benchmark: 'DAXPY', variant: 'Base', params: { tuning: 'b_64' }, value: 2000 }],
  ],
  Bencher: [
    '{"a": {"latency": {"value": 3}, "throughput": {"value": 4}}}',
    [
      { unit: 'ns', value: 3 },
      { unit: 'ops/s', higher_is_better: true },
    ],
  ],
  'plain CSV as a spreadsheet saves it': [
    '\ufeffResults\r\n\r\nDate;Name;N;Time (ms);StdDev\r\n01.02.2026;a;8;1,5;0,1\r\n13.02.2026;a;8;2,5;0,2\r\n;;;;\r\n',
    [{ params: { N: 8 }, value: 1.5e6, time: '2026-02-01T00:00:00Z' }, { value: 2.5e6 }],
  ],
};

for (const [title, [text, expected]] of Object.entries(FORMATS)) {
  test(title, async (t) => {
    const { results, error } = await new Importing(t).import(text);
    assert.equal(results?.length, expected.length, error);
    assert.deepEqual(
      results,
      expected.map((members, i) => ({ ...results[i], ...members })),
    );
  });
}

test('an import is whole or nothing, and the same runs are added once', async (t) => {
  const box = new Importing(t);
  const run = [{ name: 'a', value: 1, unit: 'ns' }];
  box.write('good', benchmarkAction([run, run]));
  box.write('cut', `${NSYS_KERNELS}\n1,2,1,2,2,a\n1,2,1`);
  const refused = await box.json(['import', 'good', 'cut']);
  assert.match(refused.error, /^cut: line 3: the file is cut off/);
  await box.json(['import', 'good', '--dry-run']);
  assert.match((await box.import('name,value,unit,commit\na,1,s,x\na,y,s,y\n')).error, /line 3/);
  assert.equal(await box.storedRows(), 0);

  const daemon = await box.serve();
  await box.json(['import', 'good', '--server', daemon.url]);
  const grown = await daemon.request('POST', 'import', benchmarkAction([run, run, run]));
  assert.deepEqual([grown.status, grown.body.runs, grown.body.repeated], [201, 1, 2]);
  assert.equal((await box.import(gzipSync(trace([kernelEvent('k', 1)])).subarray(0, 90))).code, 2);
  assert.equal(await box.storedRows(), 3);
});

test('an export gives the same answers in an empty directory', async (t) => {
  const repo = new Watched(t);
  const [from, to, fromCsv] = [repo.sandbox, new Importing(t), new Importing(t)];
  repo.commit({ a: 100 });
  await repo.watch();
  repo.commit({ a: 200 });
  await repo.night();
  await repo.ok('watch', 'remove', 'repo');
  const old = await from.serve();
  const results = [
    { benchmark: '=cmd|"x"', variant: "'q", params: { n: 1 }, unit: 'us', samples: [0.1, 1 / 3] },
    { benchmark: 'b', unit: 'GB/s', value: -1, higher_is_better: true },
  ];
  await old.post('runs', { results, environment: { host: 'h' } });
  await repo.ok('triage', '1', 'acknowledged');
  await repo.ok('exclude', '1', '--reason', 'fan');
  await repo.ok('annotate', 'note');
  await repo.ok('export', 'all.jsonl', '--server', old.url);
  const exported = readFileSync(join(from.dir, 'all.jsonl'), 'utf8');

  assert.match((await to.import(exported.replace(/.*\n$/, ''))).error, /cut off/);
  assert.equal((await to.import(exported)).code, 0);
  assert.equal((await to.import(exported)).summary.runs, 0);
  const copy = await to.serve();
  const last = (await old.get('series')).items.at(-2).latest.result;
  for (const path of [
    'series',
    'series/1/points?purpose=all',
    'runs',
    `results/${last}`,
    'regressions/1',
    'annotations',
    'benchmarks',
  ]) {
    assert.deepEqual(await copy.get(path), await old.get(path), path);
  }

  const { stdout: csv } = await from.run(['export', '--format', 'csv']);
  assert.match(csv, /,"'=cmd\|""x""",''q,/);
  await fromCsv.import(csv);
  const names = ({ items }) => items.map((s) => [s.benchmark, s.variant, s.params, s.latest.value]);
  assert.deepEqual(
    names(await (await fromCsv.serve()).get('series')),
    names(await old.get('series')),
  );
});

test('a real Google Benchmark suite is watched, confirmed and bisected', async (t) => {
  const box = new Importing(t);
  const source = `#include <benchmark/benchmark.h>
#include <fstream>
static void chain(benchmark::State &state) {
    int steps = 2000;
    if (state.range(0) == 2) std::ifstream("steps") >> steps;
    for (auto _ : state) for (int i = 0; i < steps; i++) benchmark::DoNotOptimize(i);
}
BENCHMARK(chain)->Arg(1)->Arg(2)->MinTime(0.003);
BENCHMARK_MAIN();`;
  const program = join(box.dir, 'suite');
  execFileSync('c++', [box.write('suite.cc', source), '-lbenchmark', '-pthread', '-o', program]);
  const run = `${program} --benchmark_format=json`;
  box.write('repo/warptrend.yaml', `run: ${run}\nselect: ${run} --benchmark_filter={pattern}\n`);
  const git = gitIn(join(box.dir, 'repo'));
  const commit = (steps) => box.write('repo/steps', `${steps}`) && git.commit(`${steps}`);
  commit(2000);
  await box.json(['watch', 'add', 'repo', '--threshold', '50%', '--repeat', '1']);
  await box.json(['watch', 'run', 'repo']);
  const commits = [2000, 2000, 20000, 20000].map(commit);
  await box.json(['watch', 'run', 'repo']);
  const { items } = await box.json(['regressions']);
  assert.deepEqual(
    items.map(({ commit, state, worst }) => [commit, state, worst.params.arg0]),
    [[commits[2], 'confirmed', 2]],
  );
});

// Files of other people's, which are checked where a directory of them lies beside the checkout.
const samples = process.env.WARPTREND_SAMPLES ?? join(root, '../shared/data/results');

test(
  'real files give their known values',
  { skip: !existsSync(samples) && 'no sample files' },
  async (t) => {
    const box = new Importing(t);
    const [, ...lines] = readFileSync(join(samples, 'expected.tsv'), 'utf8').trim().split('\n');
    for (const [file, part, , expected, count] of lines.map((line) => line.split('\t'))) {
      const { results, error } = await box.json(['import', join(samples, file)]);
      const last = results?.filter(({ time }) => time === results.at(-1).time);
      assert.equal(last?.length, Number(count), `${file}: ${error}`);
      const found = last.filter(({ value }) => Math.abs(value / expected - 1) < 1e-4);
      assert.ok(
        found.some((result) => part.includes('=') || JSON.stringify(result).includes(part)),
        file,
      );
    }
    for (const file of readdirSync(join(samples, 'no-result'))) {
      assert.match(
        (await box.json(['import', join(samples, 'no-result', file)])).error,
        /cut off|no duration/,
      );
    }
  },
);
