import assert from 'node:assert/strict';
import { dashboardTest, HISTORY } from './fixtures.js';

const healthyRun = { results: [{ benchmark: 'add', unit: 'ns', value: 5 }] };

dashboardTest('an empty database shows how to fill it', {}, async (dashboard, { daemon }) => {
  await dashboard.open();
  const benchmarks = dashboard.card('Benchmarks');
  assert.match(await benchmarks.innerText(), /No results yet[^]*warptrend run/);

  await daemon.post('runs', healthyRun);
  await benchmarks.getByRole('link', { name: 'add' }).waitFor();
  assert.doesNotMatch(await benchmarks.innerText(), /No results yet/);
});

dashboardTest('having no GPU is said, with the reason', {}, async (dashboard, { daemon }) => {
  const { items, gpu_problem } = await daemon.get('devices');
  await dashboard.open();
  const text = await dashboard.card('Devices').textContent();
  for (const expected of [items[0].name, 'No GPU', gpu_problem]) {
    assert.ok(text.includes(expected), `"${expected}" is not in "${text}"`);
  }
});

dashboardTest(
  'failing benchmarks come first, and say so in words',
  { runs: [healthyRun, ...HISTORY] },
  async (dashboard) => {
    await dashboard.open();
    const rows = await dashboard.rows('Benchmarks');
    assert.deepEqual(
      rows.map((row) => [row.Benchmark, row.Status, row.Series]),
      [
        ['sum', '1 wrong', '7'],
        ['add', 'OK', '1'],
      ],
    );
  },
);

dashboardTest(
  'a job and its results appear without a reload',
  {},
  async (dashboard, { daemon }) => {
    await dashboard.open();
    const job = await daemon.post('jobs', {
      benchmark: 'sum',
      params: { n: 1024 },
      max_time: 0.01,
    });
    await daemon.job(job.id);
    await dashboard.press('link', 'sum', dashboard.card('Benchmarks'));

    const rows = await dashboard.rows('Variants');
    const { items } = await daemon.get('series?benchmark=sum');
    const timed = items.filter(({ latest }) => latest.status === 'ok');
    const best = Math.min(...timed.map(({ latest }) => latest.value));
    assert.ok(timed.length >= 2);
    for (const { variant, latest } of timed) {
      const row = rows.find((one) => one.Variant.split(' ')[0] === variant);
      const shown = [row['Speed-up'], row['GB/s']].map((text) => parseFloat(text));
      const expected = [best / latest.value, (4 * 1024) / latest.value];
      assert.ok(
        shown.every((number, i) => Math.abs(number / expected[i] - 1) < 0.01),
        `${variant}: ${shown} for ${expected}`,
      );
    }

    await dashboard.navigate(() => dashboard.card('Variants').getByRole('link').first().click());
    assert.match(await dashboard.card('Run').innerText(), /monotonic\/warm/);
    const { samples, value } = await daemon.get(
      `results/${dashboard.page.url().split('/').at(-1)}`,
    );
    const [median, dots] = (await dashboard.chart()).lines;
    assert.ok(samples.length >= 5);
    assert.deepEqual([dots.values, median.values], [samples, [value, value]]);
  },
);

dashboardTest(
  'a lost daemon is announced until it is back',
  { runs: [healthyRun], tolerate: /net::ERR_/ },
  async (dashboard, { daemon, sandbox }) => {
    await dashboard.open();
    const alert = dashboard.page.getByRole('alert').getByText('Lost contact with the daemon');
    await daemon.stop();
    await alert.waitFor();
    assert.equal((await dashboard.rows('Benchmarks')).length, 1, 'the last state stays');
    await dashboard.assertPresentable();

    await sandbox.serve(['--listen', new URL(daemon.url).host]);
    await alert.waitFor({ state: 'detached' });
  },
);

dashboardTest(
  'only the devices that a watch wants are shown',
  {},
  async (dashboard, { daemon, sandbox }) => {
    const watch = (device) =>
      daemon.post('watches', { name: 'w', repository: sandbox.dir, devices: [device] });
    const night = dashboard.card('Last night');
    await watch('cpu');
    await dashboard.open();
    await night.getByText('Failed', { exact: true }).waitFor();
    await watch('GPU-new');
    await night.getByText('GPU-new').waitFor();
    assert.doesNotMatch(await night.innerText(), /cpu|Failed/);
  },
);
