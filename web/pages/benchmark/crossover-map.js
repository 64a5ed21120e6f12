// The crossovers at a glance: the size across, and the other params down.
import { card } from '../../components/layout.js';
import { groupedTable } from '../../components/table.js';
import { userText } from '../../components/values.js';
import { distinct, groupBy } from '../../lib/collections.js';
import { h } from '../../lib/dom.js';
import { formatNumber, formatParams, formatRatio, MISSING, shorten } from '../../lib/format.js';
import { hrefWith } from '../../lib/location.js';
import { caseKey } from '../../lib/series.js';

/** @import { Crossover, Race, Study } from '../../lib/study.js' */

export const REGIMES = { sent: 'Data sent on each call', resident: 'Data resident' };

// With more, a map gives only each row's conclusion.
const MOST_COLUMNS = 10;

/**
 * A card for each GPU that was measured at several settings of the other params.
 * @param {Study} study
 */
export function mapCards({ crossover, axis }) {
  return [...groupBy(crossover, ({ device }) => device)]
    .filter(([, items]) => distinct(items.map(({ params }) => caseKey(params))).length > 1)
    .map(([device, items]) =>
      card(
        {
          title: `Speedup of ${device} over the CPU`,
          note: 'In bold where the GPU wins, and in brackets where the difference is within the noise.',
        },
        mapTable(items, axis ?? ''),
      ),
    );
}

/** @param {Race} race */
export function speedupText({ speedup, winner }) {
  const text = formatRatio(speedup);
  if (winner === null) return `(${text})`;
  return winner === 'gpu' ? h('strong', {}, text) : text;
}

/**
 * @param {Crossover} item
 * @param {number} size
 */
function mapCell({ sizes, failed }, size) {
  const race = sizes.find((one) => one.size === size);
  if (race) return speedupText(race);
  return failed.includes(size) ? 'failed' : MISSING;
}

/**
 * It leads to the row's chart.
 * @param {Crossover} item
 */
function rowLink({ params, sizes }) {
  const href = hrefWith({ case: caseKey(sizes[0].gpu.params) });
  return h('a', { href }, userText(formatParams(params) || 'No parameters'));
}

/**
 * @param {Crossover[]} items
 * @param {string} axis
 */
function mapTable(items, axis) {
  const sizes = distinct(
    items.flatMap((item) => [...item.sizes.map(({ size }) => size), ...item.failed]),
  ).sort((a, b) => a - b);
  /** @type {import('../../components/table.js').Column<Crossover>[]} */
  const columns = (sizes.length > MOST_COLUMNS ? [] : sizes).map((size) => ({
    title: `${shorten(axis, 20)} = ${formatNumber(size, 15)}`,
    kind: 'number',
    cell: (item) => mapCell(item, size),
  }));
  return groupedTable(
    [
      { title: 'Case', cell: rowLink },
      ...columns,
      { title: 'The GPU wins', cell: ({ wins }) => userText(wins, 200) },
    ],
    Object.entries(REGIMES)
      .map(([name, heading]) => ({ heading, rows: items.filter(({ regime }) => regime === name) }))
      .filter(({ rows }) => rows.length > 0),
  );
}
