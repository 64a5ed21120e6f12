// Numbers that could look plausible and be wrong.
import assert from 'node:assert/strict';
import { Watched } from '../support/watched.js';
import { Dashboard } from '../support/browser.js';
import { dashboardTest, daysAgo, nights, timed } from './fixtures.js';

const SUM = '#/benchmarks/default/sum';

dashboardTest(
  "throughput is of each result's own bytes",
  { runs: nights(2, (ago) => [timed('sum', 20 - 10 * ago, { bytes: 2e6 - 1e6 * ago })]) },
  async (dashboard) => {
    await dashboard.open(`${SUM}?y=throughput`);
    assert.deepEqual((await dashboard.chart()).lines[0].values, [100, 100]);
  },
);

const sixty = nights(60, (ago) => [timed('sum', 159 - ago)]);
const measuredAgain = { runs: [...sixty, { ...sixty[20], time: daysAgo(0) }] };
const ITS_WEEK = [117, 118, 119, 120, 120, 121, 122, 123].map((time) => 1000 * time);

/** Places on the screen just outside the week of the commit that was measured again. */
async function aroundItsWeek(dashboard) {
  await dashboard.open(SUM);
  const { pixels } = (await dashboard.chart()).lines[0];
  const box = await dashboard.page.locator('canvas').boundingBox();
  return [pixels[17].x - 4, pixels[24].x + 4].map((x) => ({ x: box.x + x, y: box.y + 150 }));
}

const drawn = async (dashboard) => (await dashboard.chart()).lines[0].values;

dashboardTest(
  'a drag zooms to the commits under it, even as results arrive',
  measuredAgain,
  async (dashboard, { daemon }) => {
    const { mouse } = dashboard.page;
    const [from, to] = await aroundItsWeek(dashboard);
    await mouse.move(from.x, from.y);
    await mouse.down();
    await mouse.move(from.x + 30, from.y);
    for (const run of nights(9, () => [timed('sum', 160)], {
      commit: 'new',
      commit_time: daysAgo(0),
    })) {
      await daemon.post('runs', run);
    }
    await dashboard.refresh();
    await mouse.move(to.x, to.y);
    await dashboard.navigate(() => mouse.up());
    assert.deepEqual(await drawn(dashboard), ITS_WEEK);
    await dashboard.press('link', 'Reset zoom');
    assert.equal((await drawn(dashboard)).length, 70);
  },
);

dashboardTest('a finger zooms', { ...measuredAgain, hasTouch: true }, async (dashboard) => {
  const [from, to] = await aroundItsWeek(dashboard);
  const screen = await dashboard.page.context().newCDPSession(dashboard.page);
  const touch = (type, ...touchPoints) =>
    screen.send('Input.dispatchTouchEvent', { type, touchPoints });
  await touch('touchStart', from);
  await touch('touchMove', { x: from.x + 40, y: from.y });
  await touch('touchMove', to);
  await dashboard.navigate(() => touch('touchEnd'));
  assert.deepEqual(await drawn(dashboard), ITS_WEEK);
});

dashboardTest('the keyboard zooms', measuredAgain, async (dashboard) => {
  const { page } = dashboard;
  await dashboard.open(SUM);
  await page.locator('canvas').focus();
  const keys = ['Home', ...Array(17).fill('ArrowRight'), ...Array(7).fill('Shift+ArrowRight')];
  for (const key of keys) await page.keyboard.press(key);
  assert.match(await page.getByRole('status').textContent(), /^night-17 .* to night-23 /);
  await dashboard.navigate(() => page.keyboard.press('Enter'));
  assert.deepEqual(await drawn(dashboard), ITS_WEEK);
  await dashboard.navigate(() => page.keyboard.press('Escape'));
  assert.equal((await drawn(dashboard)).length, 61);
  await dashboard.press('button', 'a');
});

dashboardTest(
  'an excluded result is no median, and its gap is marked',
  { runs: nights(3, (ago) => [timed('sum', ago === 0 ? 9000 : 10)]) },
  async (dashboard, { daemon }) => {
    await daemon.post('results/3/exclude', { reason: 'a busy disk' });
    await dashboard.open(SUM);
    const [row] = await dashboard.rows('Variants');
    assert.deepEqual([row.Median, row['Recent change']], ['10 µs', '+0.0%']);
    const { scale, area, lines } = await dashboard.chart();
    assert.deepEqual([scale, lines[0].values], ['linear', [10_000, 10_000, null]]);
    const marked = lines[0].pixels.map(({ x }) => dashboard.isPainted({ x, y: area.top - 9 }));
    assert.deepEqual(await Promise.all(marked), [false, false, true]);
    await dashboard.press('button', 'Table');
    assert.equal((await dashboard.rows('Trend'))[0].Status, 'Excluded a busy disk');
  },
);

dashboardTest(
  'the worst of a comparison comes first, and is counted',
  {
    runs: nights(2, (ago) =>
      [100, 50, 105, 300].map((after) => timed(`to${after}`, ago ? 100 : after)),
    ),
  },
  async (dashboard) => {
    const costs = async () => (await dashboard.rows('Results')).map(({ Cost }) => Cost);
    await dashboard.open('#/compare?a=night-0&b=night-1');
    assert.deepEqual(await costs(), ['+200.0%', '+5.0%', '+0.0%', '−50.0%']);
    assert.match(
      await dashboard.page.locator('.figures').innerText(),
      /^Worse\s+2\s+2 of unknown noise\s+Better\s+1[^]*No change\s+1[^]*\+12\.0%/,
    );
    await dashboard.press('button', 'Worse');
    assert.deepEqual(await costs(), ['+200.0%', '+5.0%']);
  },
);

dashboardTest(
  '"Compare all cases" has them all, and shows its project',
  {},
  async (_, { browser, t }) => {
    const repo = new Watched(t);
    const times = { a: 10, b: 10, c: 10, d: 10 };
    repo.commit(times);
    await repo.watch();
    for (const a of [10, 160, 160]) repo.commit({ ...times, a });
    await repo.night();
    const [{ id }] = await repo.regressions();
    const daemon = await repo.sandbox.serve();
    await Dashboard.visit(browser, daemon.url, {}, async (dashboard) => {
      await dashboard.open(`#/regressions/${id}`);
      await dashboard.press('link', 'Compare all cases');
      assert.equal((await dashboard.rows('Results')).length, 4);
      assert.match(
        await dashboard.page.locator('.figures').innerText(),
        /Geometric mean\s+\+100\.0%/,
      );
      assert.equal(await dashboard.page.getByLabel('Project').inputValue(), 'repo');
      await dashboard.choose('Project', 'All');
      assert.equal((await dashboard.rows('Results')).length, 4);
    });
  },
);

function race(branch, kernel) {
  const phases = { upload: 30, submit: 2, kernel, round_trip: kernel + 8, readback: 5 };
  const results = [1000, 1e6].flatMap((n) => [
    timed('sum', n / 1000, { device: 'AMD EPYC 9654', params: { n } }),
    timed('sum', kernel, { device: 'H100', variant: 'tiles', params: { n }, phases }),
  ]);
  return { branch, time: '2020-03-04T12:00:00Z', results };
}

dashboardTest(
  'a study has a branch, the source of each time, and parts that add up',
  { runs: [race('main', 10), race('next', 4)] },
  async (dashboard) => {
    const assertTotal = async (total) => {
      const [{ n, CPU, GPU, Speedup, ...parts }] = await dashboard.rows('Crossover on H100');
      assert.equal(parseFloat(Speedup), Number((1 / total).toPrecision(3)));
      assert.deepEqual([n, CPU], ['1,000', '1 µs a · Mar 4, 2020']);
      assert.equal(GPU, `${total} µs tiles · Mar 4, 2020`);
      assert.equal(
        Object.values(parts).reduce((sum, text) => sum + parseFloat(text), 0),
        total,
      );
    };
    await dashboard.open(`${SUM}?view=studies`);
    await assertTotal(53);
    await dashboard.choose('Branch', 'next');
    await assertTotal(47);
    await dashboard.navigate(() => dashboard.card('Winners').getByRole('link').first().click());
    assert.match(await dashboard.card('Run').innerText(), /Branch\s+next/);
  },
);
