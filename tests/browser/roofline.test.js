// The roofline of a study whose variants do several kinds of arithmetic.
import assert from 'node:assert/strict';

import { CEILINGS, computing } from '../support/ceilings.js';
import { dashboardTest } from './fixtures.js';

const TITLE = 'Roofline on Card';
const VARIANTS = [
  computing('silent', undefined, 32_000),
  computing('brain', 'bf16', 64_000),
  computing('narrow', 'fp8', 100_000),
];

function drawnCurves(canvas) {
  const { datasets } = globalThis.Chart.getChart(canvas).data;
  return datasets.map(({ label, data }) => [label, data.at(-1).y]);
}

dashboardTest(
  'each kind in use has its roof, and a variant without one has no share',
  { runs: [{ device: 'Card', results: [...CEILINGS, ...VARIANTS] }] },
  async (dashboard) => {
    await dashboard.open('#/benchmarks/default/sum?view=studies');
    const card = dashboard.card(TITLE);
    assert.deepEqual(await card.locator('canvas').evaluate(drawnCurves), [
      ['silent (fp32)', 32_000],
      ['brain (bf16)', 64_000],
      ['fp32', 64_000],
      ['bf16', 256_000],
    ]);
    assert.deepEqual(
      (await dashboard.rows(TITLE)).map((row) => [row.Arithmetic, row['Share of the limit']]),
      [
        ['fp32 (assumed)', '50%'],
        ['bf16', '25%'],
        ['fp8', 'Unknown'],
      ],
    );
    assert.match(await card.innerText(), /Arithmetic, fp8\s+\S+\s+Not measured/);
  },
);
