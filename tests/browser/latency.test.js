// A study's latency against throughput.
import assert from 'node:assert/strict';
import { dashboardTest, MARKUP, timed } from './fixtures.js';

function sweep(variant, params, microseconds, fields = {}) {
  return [1, 100].map((batch) =>
    timed('sum', microseconds(batch), { variant, params: { ...params, batch }, ...fields }),
  );
}

const results = [1000, 2000].flatMap((n) => [
  ...sweep('lean', { n, recall: 0.9 }, (batch) => 10 * batch),
  ...sweep('wide', { n, recall: 0.9 }, () => 50),
  ...sweep('wide', { n, recall: 0.99 }, () => 200),
  ...sweep(MARKUP, { n, recall: 0.99 }, () => undefined, { status: 'wrong' }),
]);

dashboardTest(
  'the chosen case has a card for each recall, with its best points and its failures',
  { runs: [{ device: 'Xeon', results }] },
  async (dashboard) => {
    await dashboard.open('#/benchmarks/default/sum?view=studies');
    const titles = dashboard.page.getByRole('heading', { name: /^Latency against throughput/ });
    assert.equal(await titles.count(), 2);
    const rowsAt = async (recall) =>
      (await dashboard.rows(`Latency against throughput at recall ${recall}`)).map((row) =>
        [row.Batch, row.Variant, row.Latency, row['Queries a second'], row.Note].join('|'),
      );
    assert.deepEqual(await rowsAt(0.9), [
      '1|lean|10 µs|100,000|unbeaten',
      '100|wide|50 µs|2,000,000|unbeaten',
    ]);
    assert.deepEqual((await rowsAt(0.99)).slice(1, 3), [
      '100|wide|200 µs|500,000|unbeaten',
      `1|${MARKUP}|–|–|wrong`,
    ]);
  },
);
