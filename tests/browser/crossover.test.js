// A study whose benchmark has two axes.
import assert from 'node:assert/strict';
import { PHONE } from '../support/browser.js';
import { dashboardTest, timed } from './fixtures.js';

const MAP = 'Speedup of H100 over the CPU';

/** The CPU takes 100 µs at each size, and the GPU these times. */
const sweep = (percent, times) =>
  [1000, 2000, 4000].flatMap((n, i) => [
    timed('join', 100, { device: 'AMD EPYC 9654', params: { n, percent } }),
    timed('join', times[i], { device: 'H100', params: { n, percent } }),
  ]);

dashboardTest(
  'a map shows where the GPU wins along either axis, and leads to each chart',
  { runs: [{ results: [...sweep(0, [150, 50, 150]), ...sweep(50, [200, 100, 25])] }] },
  async (dashboard) => {
    const cells = async () => (await dashboard.rows(MAP)).map(Object.values);
    await dashboard.open('#/benchmarks/default/join?view=studies');
    assert.deepEqual(await cells(), [
      ['percent = 0', '0.667×', '2×', '0.667×', 'from about n=1500 to about n=3000'],
      ['percent = 50', '0.5×', '(1×)', '4×', 'from about n=2000'],
    ]);
    assert.deepEqual(await dashboard.card(MAP).locator('strong').allInnerTexts(), ['2×', '4×']);
    await dashboard.assertPresentable();

    await dashboard.press('link', 'percent = 0');
    assert.match(await dashboard.card('Crossover on H100').innerText(), /The GPU wins only from/);

    await dashboard.choose('Crossover by', 'percent');
    assert.deepEqual((await cells())[1], ['n = 2,000', '2×', '(1×)', 'up to about percent=50']);
    await dashboard.page.setViewportSize(PHONE);
    await dashboard.open('#/benchmarks/default/join?view=studies&axis=percent');
    await dashboard.assertPresentable();
  },
);
