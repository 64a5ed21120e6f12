// A history that a watch has joined across moves. The joins are written as a night would.
import assert from 'node:assert/strict';
import { PHONE } from '../support/browser.js';
import { query } from '../support/database.js';
import { dashboardTest, MARKUP, nights, timed } from './fixtures.js';

const PAGE = '#/benchmarks/default/sum';

// Two nights on each, and the last commit is 10% slower.
const SETUPS = [
  { device: 'Old GPU', driver: '535', microseconds: 300 },
  { device: 'Old GPU', driver: MARKUP, microseconds: 100 },
  { device: 'Old GPU', driver: '580', microseconds: 80 },
  { device: 'New GPU', driver: '580', microseconds: 40 },
];
const runs = nights(8, () => []).map((run, night) => {
  const { device, driver, microseconds } = SETUPS[Math.floor(night / 2)];
  const results = [timed('sum', night === 7 ? 44 : microseconds)];
  return { ...run, device, environment: { driver }, results };
});

/** The first move is a break. */
function addJoins(sandbox, moves) {
  const rows = moves.map((move) => {
    const [before, after] = [SETUPS[move - 1], SETUPS[move]];
    const setups = [before, after].map(({ device, driver }) => JSON.stringify({ device, driver }));
    const [old, now] = [before, after].map(({ microseconds }) => microseconds * 1000);
    const factors = [1, 0.99, 1.01].map((share) => (share * now) / old);
    const outcome =
      move === 1
        ? "NULL, NULL, NULL, NULL, NULL, NULL, 'it does not build'"
        : `${2 * move}, ${old}, ${now}, ${factors}, NULL`;
    const time = Date.parse(runs[2 * move].time) * 1000;
    return `(${move}, 1, ${move === 3 ? 2 : 1}, '${setups[0]}', '${setups[1]}', ${time},
      'night-${2 * move - 1}', 0, ${outcome})`;
  });
  query(sandbox, `INSERT INTO joins VALUES ${rows}`);
}

const microseconds = ({ lines }) => lines.map(({ values }) => values.map((y) => y && y / 1000));

dashboardTest('a history is joined only on request', { runs }, async (dashboard, { sandbox }) => {
  await dashboard.open(`${PAGE}?history=joined`);
  assert.equal(await dashboard.page.getByRole('button', { name: 'Joined' }).count(), 0);

  addJoins(sandbox, [1, 2, 3]);
  await dashboard.open(PAGE);
  const warning = dashboard.page.getByText('Some values are scaled, not measured');
  assert.deepEqual(microseconds(await dashboard.chart()), [
    [40, 44],
    [300, 300, 100, 100, 80, 80],
  ]);
  assert.equal(await warning.count(), 0);
  assert.match(await dashboard.card('Trend').innerText(), /Move device went from Old GPU to New/);
  assert.deepEqual(
    (await dashboard.rows('Moves')).map((row) => [row.Before, row.After, row.Factor]),
    [
      ['80 µs', '40 µs', '× 0.5 (0.495 – 0.505) Against its stored results'],
      ['100 µs', '80 µs', '× 0.8 (0.792 – 0.808) Against its stored results'],
      ['–', '–', 'Break it does not build'],
    ],
  );

  await dashboard.press('button', 'Joined');
  const chart = await dashboard.chart();
  assert.deepEqual(microseconds(chart), [
    [40, 40, 40, 40, 40, 44],
    [300, 300],
  ]);
  assert.equal(await warning.count(), 1);
  assert.equal(await dashboard.page.getByRole('button', { name: 'a partly scaled' }).count(), 1);
  await dashboard.assertPresentable();

  const canvas = dashboard.page.locator('canvas').first();
  const title = await canvas.evaluate((element) => {
    const { display, text } = globalThis.Chart.getChart(element).options.scales.y.title;
    return display && text;
  });
  assert.equal(title, 'Dotted: scaled, not measured');
  await canvas.hover({ position: chart.lines[0].pixels[0] });
  const tooltip = await canvas.evaluate(async (element) => {
    const shown = () => globalThis.Chart.getChart(element).tooltip.body;
    while (!shown()) await new Promise(globalThis.requestAnimationFrame);
    return shown()[0].lines.join(' ');
  });
  assert.equal(
    tooltip,
    '≈ 40 µs, scaled and not measured Measured: 100 µs Factor: × 0.4 (0.392 – 0.408) ' +
      `device went from Old GPU to New GPU driver went from ${MARKUP} to 580`,
  );

  await dashboard.open(`${PAGE}?history=joined&hide=1`);
  assert.deepEqual(microseconds(await dashboard.chart()), [[40, 40, 40, 40, 40, 44]]);

  await dashboard.press('button', 'Table');
  const rows = await dashboard.rows('Trend');
  assert.deepEqual(
    [rows[1], rows[2]].map((row) => [row.Value, row.Scaled, row.Device]),
    [
      ['40 µs', '', 'New GPU'],
      ['80 µs', '≈ 40 µs × 0.5 (0.495 – 0.505) device went from Old GPU to New GPU', 'Old GPU'],
    ],
  );
  await dashboard.page.setViewportSize(PHONE);
  await dashboard.assertPresentable();
});

dashboardTest(
  'a break within a series is a gap in its line',
  { runs: runs.slice(0, 4) },
  async (dashboard, { sandbox }) => {
    addJoins(sandbox, [1]);
    await dashboard.open(`${PAGE}?history=joined`);
    assert.deepEqual(microseconds(await dashboard.chart()), [[300, 300, null, 100, 100]]);
  },
);
