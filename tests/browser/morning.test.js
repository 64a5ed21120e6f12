// "What got slower this week?"
import assert from 'node:assert/strict';
import { eventually } from '../support/harness.js';
import { CPU, dashboardTest, daysAgo, GPU, nights, timed } from './fixtures.js';

const PROJECTS = ['red', 'green', 'blue'];
const numbers = (count) => Array.from({ length: count }, (_, index) => index);

/** Under 1%, and the same each time. */
const jitter = (number, ago) => 1 + 0.008 * Math.sin(number * 12.9898 + ago * 78.233);

/** Of 300, every 21st got slower three nights ago, each by 10% more; b1 did twenty nights ago. */
function cost(number, ago) {
  if (number === 1 && ago < 20) return 5;
  return number > 0 && number % 21 === 0 && ago < 3 ? 1 + number / 210 : 1;
}

const team = PROJECTS.flatMap((project, third) =>
  nights(
    30,
    (ago) =>
      numbers(100)
        .map((index) => 100 * third + index)
        .map((number) => timed(`b${number}`, 100 * cost(number, ago) * jitter(number, ago))),
    { project },
  ),
);

const detected = (daemon, count) =>
  eventually(async () => (await daemon.get('overview')).alerts.open >= count, 'the detector');

dashboardTest(
  'all that got slower is in one view, worst first',
  { runs: team },
  async (dashboard, { daemon }) => {
    const { page } = dashboard;
    const slower = async () =>
      (await dashboard.rows('Got slower')).map((row) => row['Worst case'].match(/b\d+/)[0]);
    const listed = async () => (await dashboard.rows('Benchmarks')).map((row) => row.Benchmark);
    await detected(daemon, 4);
    await dashboard.open();
    assert.match(await page.locator('h1').innerText(), /^14 benchmarks slower, 4 open regressions/);
    assert.deepEqual(
      await slower(),
      numbers(14).map((index) => `b${21 * (14 - index)}`),
    );
    const box = await dashboard.card('Got slower').boundingBox();
    assert.ok(box.y + box.height < page.viewportSize().height);
    await dashboard.assertPresentable();

    await dashboard.press('button', 'Month');
    assert.deepEqual((await slower()).slice(0, 2), ['b1', 'b294']);
    await dashboard.press('button', 'Day');
    assert.match(await dashboard.card('Got slower').innerText(), /No benchmark has got slower/);
    await dashboard.press('button', 'Week');

    await dashboard.choose('Project', 'green');
    assert.match(
      await page.locator('main').innerText(),
      /^5 benchmarks slower, 1 open regression\s+100 series/,
    );
    assert.equal(await dashboard.card('Open regressions').locator('li').count(), 1);
    await dashboard.press('button', 'Slower');
    assert.deepEqual(await listed(), ['b189', 'b168', 'b147', 'b126', 'b105']);
    await dashboard.choose('Sort', 'Name');
    assert.deepEqual(await listed(), ['b105', 'b126', 'b147', 'b168', 'b189']);
    await dashboard.press('button', 'All');
    await dashboard.press('link', 'Show more');
    assert.equal((await listed()).length, 100);

    await page.getByRole('link', { name: 'b199', exact: true }).scrollIntoViewIfNeeded();
    const place = await page.evaluate(() => scrollY);
    await dashboard.press('link', 'b199');
    await dashboard.navigate(() => page.goBack());
    assert.equal(await page.evaluate(() => scrollY), place, 'the back button returns to the row');
  },
);

const twoVariants = nights(4, (ago) =>
  [CPU, GPU].flatMap((device) =>
    [8, 64].flatMap((n) => [
      timed('scan', 100, { device, params: { n } }),
      timed('scan', ago === 0 && n === 8 && device === GPU ? 90 : 50, {
        device,
        variant: 'b',
        params: { n },
      }),
    ]),
  ),
);

dashboardTest(
  'the recent change is that of the worst series, and leads to it',
  { runs: twoVariants },
  async (dashboard) => {
    await dashboard.open();
    const [row] = await dashboard.rows('Benchmarks');
    assert.deepEqual([row.Status, row['Recent change']], ['Slower', '+80.0%']);
    await dashboard.press('link', 'scan');
    assert.equal(await dashboard.page.getByLabel('Case').inputValue(), 'n=8');
    assert.deepEqual(
      (await dashboard.rows('Variants')).map((one) => one['Recent change']),
      ['+0.0%', '+0.0%', '+0.0%', '+80.0%'],
    );
  },
);

dashboardTest(
  'a grid has every case on every device, and marks the changed',
  { runs: twoVariants },
  async (dashboard) => {
    await dashboard.open('#/benchmarks/default/scan');
    assert.match(
      await dashboard.page.locator('.notice').innerText(),
      /1 slower series outside this view/,
    );
    await dashboard.press('button', 'All cases');
    assert.deepEqual(await dashboard.rows('All cases'), [
      { Case: 'n = 8', [CPU]: '+0.0% a', [GPU]: '+80.0% b' },
      { Case: 'n = 64', [CPU]: '+0.0% a', [GPU]: '+0.0% a' },
    ]);
    assert.equal(await dashboard.page.locator('.tile polyline').count(), 8);
    await dashboard.navigate(() => dashboard.page.locator('.tile.bad').click());
    assert.equal(await dashboard.page.getByLabel('Case').inputValue(), 'n=8');
  },
);

dashboardTest(
  "year-old history leaves today's news on top",
  { runs: nights(20, (ago) => [timed('today', ago < 4 ? 150 : 100)]) },
  async (dashboard, { daemon }) => {
    await detected(daemon, 1);
    // Each of twelve gets slower at a commit of its own, which is more than the overview lists.
    for (const night of numbers(36)) {
      const results = numbers(12).map((number) =>
        timed(`old${number}`, night > 14 + number ? 300 : 100),
      );
      await daemon.post('runs', { commit: `old-${night}`, time: daysAgo(500 - night), results });
    }
    await detected(daemon, 13);
    await dashboard.open();
    assert.match(
      await dashboard.page.locator('.summary').innerText(),
      /last result (just now|\d+ minutes? ago)/,
    );
    assert.deepEqual(
      (await dashboard.rows('Got slower')).map((row) => row['Worst case']),
      ['today / a'],
    );
    await dashboard.open('#/compare');
    await dashboard.press('link', 'Compare the last two commits');
    assert.match(dashboard.page.url(), /a=night-18&b=night-19/);
    for (const [hash, card] of [
      ['#/', 'Open regressions'],
      ['#/regressions', 'Newest first'],
    ]) {
      await dashboard.open(hash);
      const [first, second] = await dashboard.card(card).locator('li').allInnerTexts();
      assert.match(first, /today/);
      assert.match(second, /old11[^]*since \w+ \d+, \d{4}/);
    }
  },
);

dashboardTest(
  'a falling rate is given as its own change, and a pull request is named',
  {
    runs: [
      ...nights(3, (ago) => [timed('copy', ago ? 100 : 55, { unit: 'GB/s' })]),
      ...nights(1, () => [timed('copy', 500, { unit: 'GB/s' })], {
        commit: 'pull',
        branch: 'pull/7',
      }),
    ],
  },
  async (dashboard) => {
    await dashboard.open();
    const [row] = await dashboard.rows('Got slower');
    assert.deepEqual([row['Recent change'], row['From, to']], ['−45.0%', '100 GB/s → 55 GB/s']);
    await dashboard.press('link', 'copy / a');
    assert.equal((await dashboard.rows('Variants'))[0].Variant, 'a On pull/7');
  },
);
