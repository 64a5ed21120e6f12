import assert from 'node:assert/strict';
import { dashboardTest, GPU, HISTORY } from './fixtures.js';

const SUM = '#/benchmarks/default/sum';
const history = { runs: HISTORY };

const plain = (fields) => ({ benchmark: 'sum', variant: 'a', unit: 'ns', ...fields });
const lineNamed = (chart, name) => chart.lines.find(({ label }) => label === name);

dashboardTest('variants are compared with the best CPU variant', history, async (dashboard) => {
  await dashboard.open(SUM);
  const rows = await dashboard.rows('Variants');
  assert.deepEqual(
    rows.map((row) => [row.Variant, row.Median, row['95% interval'], row['GB/s'], row['Speed-up']]),
    [
      ['scalar', '1 ms', '0.99 – 1.01 ms', '4', '0.2×'],
      ['simd', '200 µs', '198 – 202 µs', '20', '1×'],
      ['tree (block = 128)', '40 µs', '39.6 – 40.4 µs', '100', '5×'],
      ['tree (block = 256)', '20 µs', '19.8 – 20.2 µs', '200', '10×'],
      ['shuffle', '10 µs', '9.9 – 10.1 µs', '400', '20×'],
    ],
  );
});

dashboardTest('tuning is no case, and a failure has its reason', history, async (dashboard) => {
  await dashboard.open(SUM);
  const cases = await dashboard.page.getByLabel('Case').locator('option').allTextContents();
  assert.deepEqual(cases, ['n = 1,000 (failing)', 'n = 1,000,000 (−28.6%)']);

  await dashboard.press('link', 'shuffle: n = 1,000');
  const [, shuffle] = await dashboard.rows('Variants');
  assert.equal(shuffle.Status, 'Wrong output out[0] is 3, expected 4');
  assert.deepEqual([shuffle.Median, shuffle['GB/s'], shuffle['Speed-up']], ['–', '–', '–']);
});

dashboardTest('the trend has gaps for failures, and no trials', history, async (dashboard) => {
  await dashboard.open(SUM);
  const chart = await dashboard.chart();
  const crashed = lineNamed(chart, 'tree (block = 128)');
  assert.deepEqual(crashed.values, [40_000, 40_000, null, 40_000, 40_000]);
  assert.equal(crashed.pixels[2].skip, true);
  assert.deepEqual(lineNamed(chart, 'shuffle').values, [14_000, 13_000, 12_000, 11_000, 10_000]);
  for (const line of chart.lines) assert.deepEqual(line.positions, [0, 1, 2, 3, 4]);

  const trials = await dashboard.rows('Trials');
  assert.deepEqual(
    trials.map((row) => [row.Variant, row.Value, row.Commit]),
    [['shuffle', '3 µs', '6666666']],
  );
});

dashboardTest(
  'an old commit measured today stays in its place, and a disturbed value is not drawn',
  {
    runs: [
      { commit_time: 200, time: 1000, results: [plain({ value: 2 })] },
      { commit_time: 300, time: 2000, results: [plain({ value: 9, status: 'disturbed' })] },
      { commit_time: 100, time: 3000, results: [plain({ value: 1 })] },
    ],
  },
  async (dashboard) => {
    await dashboard.open(SUM);
    assert.deepEqual((await dashboard.chart()).lines[0].values, [1, 2, null]);
  },
);

dashboardTest(
  'series that miss commits still line up, whenever they were measured',
  {
    runs: [
      ['a', 1, 900],
      ['a', 3, 500],
      ['b', 2, 700],
      ['b', 3, 100],
      ['a', 2, 600],
    ].map(([variant, commit, time]) => ({
      commit: `c${commit}`,
      commit_time: commit,
      time,
      results: [plain({ variant, value: commit })],
    })),
  },
  async (dashboard) => {
    await dashboard.open(SUM);
    const { lines } = await dashboard.chart();
    assert.deepEqual(
      lines.map(({ positions }) => positions),
      [
        [0, 1, 2],
        [1, 2],
      ],
    );
  },
);

dashboardTest('the address holds the whole view', history, async (dashboard) => {
  const { page } = dashboard;
  const view = async () => {
    const { scale, lines } = await dashboard.chart();
    return [scale, ...lines.map(({ label, values }) => `${label} ${values[0]}`)];
  };
  await dashboard.open(SUM);
  await dashboard.choose('Case', 'n = 1,000 (failing)');
  await dashboard.press('button', 'Log');
  await dashboard.press('button', 'simd');
  assert.deepEqual(await view(), ['logarithmic', 'shuffle 2000']);

  await page.reload();
  await dashboard.drawn();
  assert.deepEqual(await view(), ['logarithmic', 'shuffle 2000']);
  await dashboard.navigate(() => page.goBack());
  await dashboard.navigate(() => page.goBack());
  assert.deepEqual(await view(), ['linear', 'simd 250', 'shuffle 2000']);
});

dashboardTest(
  'a single point is drawn in the middle, on either scale',
  { runs: [{ results: [plain({ value: 1500 })] }] },
  async (dashboard) => {
    for (const scale of ['linear', 'log']) {
      await dashboard.open(`${SUM}?scale=${scale}`);
      const { area, lines, ticks } = await dashboard.chart();
      const [{ x, y }] = lines[0].pixels;
      assert.ok(Math.abs(x - (area.left + area.right) / 2) < 1);
      assert.ok(y > area.top && y < area.bottom);
      assert.ok(await dashboard.isPainted({ x, y: y + 5 }), 'it has a marker');
      assert.equal(new Set(ticks).size, ticks.length);
      assert.match(ticks.at(-1), / µs$/);
    }
  },
);

dashboardTest(
  'methods get lines of their own, and metrics and units charts of their own',
  {
    runs: [
      {
        results: [
          plain({ value: 1, method: 'cupti/cold' }),
          plain({ value: 2, method: 'events/cold' }),
          plain({ value: 3, metric: 'rate', unit: 'GB/s' }),
          plain({ value: 4, metric: 'rate', unit: 'rows/s' }),
        ],
      },
    ],
  },
  async (dashboard) => {
    const drawn = async () => (await dashboard.chart()).lines.map(({ values }) => values);
    await dashboard.open(SUM);
    assert.deepEqual(await drawn(), [[1], [2]]);
    await dashboard.choose('Metric', 'rate (rows/s)');
    assert.deepEqual(await drawn(), [[4]]);
  },
);

dashboardTest(
  'a branch can be shown alone',
  {
    runs: ['main', 'fix', 'main'].map((branch, index) => ({
      branch,
      time: 100 + index,
      results: [plain({ value: index + 1 })],
    })),
  },
  async (dashboard) => {
    await dashboard.open(SUM);
    await dashboard.choose('Branch', 'main');
    assert.deepEqual((await dashboard.chart()).lines[0].values, [1, 3]);
  },
);

dashboardTest(
  'a benchmark with only trials lists them, and draws no trend',
  { runs: [{ purpose: 'trial', results: [plain({ value: 7 })] }] },
  async (dashboard) => {
    await dashboard.open(SUM);
    assert.match(await dashboard.card('Trend').innerText(), /No tracked results/);
    assert.equal((await dashboard.rows('Variants'))[0].Variant, 'a Trial');
    assert.equal((await dashboard.rows('Trials'))[0].Value, '7 ns');
  },
);

dashboardTest('the table behind the chart has every point', history, async (dashboard) => {
  await dashboard.open(SUM);
  await dashboard.press('button', 'Table');
  assert.equal((await dashboard.rows('Trend')).length, 20);
  await dashboard.press('link', 'Show more');
  const rows = await dashboard.rows('Trend');
  assert.equal(rows.length, 25);
  assert.deepEqual([rows[0].Commit, rows[24].Commit], ['5555555', '1111111']);
});

dashboardTest(
  "a result shows the GPU's clock, and whether the power cap held it",
  {
    runs: [
      { results: [plain({ value: 7, clocks: { sm_mhz: 585, power_capped: true } })] },
      { results: [plain({ value: 5, clocks: { sm_mhz: 900, power_capped: false } })] },
    ],
  },
  async (dashboard) => {
    const figures = dashboard.page.locator('.figures');
    await dashboard.open('#/results/1');
    assert.match(await figures.innerText(), /GPU clock\s+585 MHz\s+Held by the power cap/);
    await dashboard.open('#/results/2');
    assert.match(await figures.innerText(), /GPU clock\s+900 MHz\s+Status/);
  },
);

dashboardTest('a point leads to its result, and back', history, async (dashboard) => {
  const { page } = dashboard;
  await dashboard.open(SUM);
  const { x, y } = lineNamed(await dashboard.chart(), 'shuffle').pixels[1];
  await dashboard.navigate(() => page.locator('canvas').click({ position: { x, y } }));

  assert.equal(await page.locator('h1').innerText(), 'sum / shuffle');
  assert.match(await page.locator('.summary').innerText(), new RegExp(GPU));
  assert.match(await page.locator('.figures').innerText(), /13 µs[^]*308 GB\/s[^]*Output checked/);
  assert.equal((await dashboard.chart()).lines[1].values.length, 7);
  assert.match(await dashboard.card('Phases').innerText(), /upload\s+300 µs/);
  assert.deepEqual((await dashboard.rows('Kernels')).map(Object.values), [
    ['sum_shuffle', '2', '5 µs', '10 µs', '132 × 2', '256', '32', '2 KiB'],
  ]);
  assert.deepEqual((await dashboard.rows('Ranges')).map(Object.values), [
    ['reduce', '1', '4 µs', '4 µs', '–'],
  ]);
  assert.match(await dashboard.card('Run').innerText(), /Commit\s+2222222/);
  assert.match(await dashboard.card('Environment').innerText(), /compiler\.flags\s+-O3 -g/);

  await dashboard.press('link', 'sum');
  assert.equal(await page.getByLabel('Case').inputValue(), 'n=1000000');
});

const rates = {
  runs: [{ results: ['a', 'b'].map((variant) => plain({ variant, unit: 'MB/s', value: 512 })) }],
};

dashboardTest(
  'a rate reads as it was sent, and an excluded one is a gap',
  rates,
  async (dashboard, { daemon }) => {
    await daemon.post('results/2/exclude', { reason: 'a busy disk' });
    await dashboard.open(SUM);
    const [a, b] = await dashboard.rows('Variants');
    assert.deepEqual([a.Median, b.Median], ['512 MB/s', '–']);
    assert.match(b.Status, /results are excluded/);
  },
);
