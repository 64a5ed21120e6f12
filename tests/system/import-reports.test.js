// Each way in which an importer has publicly been reported to go wrong.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  benchmarkAction,
  googleBenchmark,
  Importing,
  kernelEvent,
  NSYS_KERNELS,
  nvbench,
  trace,
} from '../support/formats.js';

const NCU = '"ID","Process ID","Kernel Name","Metric Name","Metric Unit","Metric Value"';
const row = (name, real_time, more) => ({ name, real_time, ...more });

const READ = {
  'a rate is inverted': [
    benchmarkAction([[{ name: 'a', value: 500, unit: 'ops/sec' }]]),
    { a: 2e6 },
  ],
  'bare inf and nan in counters cost no row': [
    googleBenchmark([row('a', 5, { x: 'X', y: 'Y', z: 'Z' })])
      .replace('"X"', 'inf')
      .replace('"Y"', '-nan')
      .replace('"Z"', 'NaN'),
    { a: 5 },
  ],
  'grouping and a fraction are read together': [
    'name,value,unit\na,"13,967,756.30",ns\n',
    { a: 13967756.3 },
  ],
  'a thousands separator does not end a number': [
    `${NCU}\n"0","1","k","Duration","ns","1,234"\n`,
    { k: 1234 },
  ],
  'names keep their commas, brackets and quotes': [
    `${NSYS_KERNELS}\n1,2,1,2,2,"f<a, ""b"">"\n`,
    { 'f<a, "b">': 2 },
  ],
  'a warning is not the header': [
    `==WARNING== "ID", or so\n${NCU}\n"0","1","k","Duration","usecond","2"\n`,
    { k: 2000 },
  ],
  'columns are found by name': [
    '"CC","Metric Value","Kernel Name","New","Metric Unit","Process ID","Metric Name"\n"9.0","3","k","","ms","1","Duration"\n',
    { k: 3e6 },
  ],
  'a report is known by its header': [
    `Processing [x] with [renamed.py]...\n${NSYS_KERNELS}\n1,9,1,9,7,k\n`,
    { k: 7 },
  ],
};

for (const [title, [text, values]] of Object.entries(READ)) {
  test(title, async (t) => assert.deepEqual((await new Importing(t).import(text)).values, values));
}

const REFUSED = {
  'a decimal comma in a trace': [
    trace([kernelEvent('a', 1), kernelEvent('b', '7,757576')]),
    /line 4: bad JSON/,
  ],
  'a thousands separator in JSON': [
    googleBenchmark([row('a', 1234)]).replace('1234', '1,234'),
    /line 7: bad JSON/,
  ],
  'an unescaped Windows path': [
    googleBenchmark([row('a', 1), row('C:/Users', 1)]).replace('/U', '\\U'),
    /line 11: bad JSON/,
  ],
  'an unescaped quote in an event': [
    trace([kernelEvent('a', 1), kernelEvent('b"c', 1), kernelEvent('d', 1)]),
    /line 4: bad JSON/,
  ],
  'a number that is none': ['name,value,unit\na,1,ns\nb,1.2.3,ns\n', /line 3: value "1.2.3"/],
  'only zero times': [nvbench([{ seconds: '0e-20' }]), /no timing: of its rows, 1 zero/],
};

for (const [title, [text, cause]] of Object.entries(REFUSED)) {
  test(`${title} is refused, and nothing is stored`, async (t) => {
    const box = new Importing(t);
    const { code, error } = await box.import(text);
    assert.match(error, cause);
    assert.deepEqual([code, await box.storedRows()], [2, 0]);
  });
}

test('a change of unit stays in the series, and is shown with its label', async (t) => {
  const box = new Importing(t);
  const runs = [
    [{ name: 'a', value: 999, unit: 'us/iter' }],
    [{ name: 'a', value: 1.001, unit: 'ms/iter' }],
  ];
  const { results } = await box.import(benchmarkAction(runs));
  assert.deepEqual(
    results.map(({ value, unit }) => `${value} ${unit}`),
    ['999000 ns', '1001000 ns'],
  );
  assert.match((await box.run(['import', 'input'])).stdout, /999\.0 µs[^]*1\.001 ms/);
});

test('a throughput is no time, and higher is better', async (t) => {
  const text = benchmarkAction([[{ name: 'a', value: 5, unit: 'MB/s' }]], 'customSmallerIsBetter');
  const [{ unit, value, higher_is_better }] = (await new Importing(t).import(text)).results;
  assert.deepEqual([unit, value, higher_is_better], ['GB/s', 0.005, true]);
});

test('skipped and failed rows are counted, and are no timings', async (t) => {
  const rows = [
    row('a', 5),
    row('b', 0, { skipped: true }),
    row('c', 0, { error_occurred: true }),
    row('d', 0),
  ];
  const { values, summary } = await new Importing(t).import(googleBenchmark(rows));
  assert.deepEqual(
    [values, summary.left_out],
    [{ a: 5 }, { zero: 1, missing: 0, skipped: 1, failed: 1 }],
  );
});

test('each combination keeps its own status', async (t) => {
  const box = new Importing(t);
  await box.import(
    nvbench([
      { n: 1, skip: 'too small' },
      { n: 2, seconds: '1e-6' },
    ]),
  );
  const { items } = await (await box.serve()).get('series');
  assert.deepEqual(
    items.map(({ params, latest }) => [params.n, latest.status, latest.value]),
    [
      [1, 'skipped', null],
      [2, 'ok', 1000],
    ],
  );
});

test('runs under one name are kept apart', async (t) => {
  const run = (time, parameters) => ({ command: 'same', times: [time], parameters });
  const text = JSON.stringify({
    results: [run(1, { n: '1' }), run(2, { n: '2' }), run(3), run(4)],
  });
  const { results } = await new Importing(t).import(text);
  assert.deepEqual(
    results.map(({ params }) => params),
    [{ n: 1 }, { n: 2 }, {}, { occurrence: 2 }],
  );
});

test('a subset, another index of the same GPU, and another GPU can be compared', async (t) => {
  const box = new Importing(t);
  const at = (n, device) => ({ n, device, seconds: '1e-3' });
  await box.import(nvbench([at(1), at(2)]), '--commit', 'full');
  await box.import(nvbench([at(2, 3)], [{ id: 3, name: 'H100' }]), '--commit', 'subset');
  await box.import(nvbench([at(2)], [{ id: 0, name: 'A100' }]), '--commit', 'other');
  const daemon = await box.serve();
  const subset = await daemon.get('compare?a=full&b=subset');
  assert.deepEqual(
    [subset.rows.length, subset.only_a[0].params, subset.warning],
    [1, { n: 1 }, null],
  );
  const other = await daemon.get('compare?a=full&b=other');
  assert.deepEqual(
    [other.rows[0].ratio, other.warning],
    [1, 'The two sides ran on different devices.'],
  );
});
