// How the time depends on each axis. The search favours fast configurations, so an average at a
// value would mean nothing: each has its fastest.
import { axisChart, FEW_VALUES } from '../../charts/axis.js';
import { segmented } from '../../components/controls.js';
import { card } from '../../components/layout.js';
import { groupedTable } from '../../components/table.js';
import { userText } from '../../components/values.js';
import { h } from '../../lib/dom.js';
import { formatNumber, formatRatio, formatValue, plural } from '../../lib/format.js';
import { bandsOf, cellsOf, gapOf } from '../../lib/tuning.js';
import { overBest } from './tried.js';

/** @import { Bands, Best, Cell, Landscape } from '../../lib/tuning.js' */
/** @typedef {{bands: Bands, cells: Cell[]}} Profile */

const MOST_BANDS = 128;
const MARGIN = 1.08;

// A chart spans at least this factor, or noise would look like a slope.
const LEAST_SPAN = 1.5;

const FORMS = [
  { value: 'chart', label: 'Chart' },
  { value: 'table', label: 'Table' },
];

/** @param {Bands} bands */
function axisName({ axis, size }) {
  const remarks = [axis.is_constant && 'compiled in', size > 1 && `${size} values to a point`];
  return [
    userText(axis.name, 40),
    h('span', { class: 'detail' }, ' ', remarks.filter(Boolean).join(', ')),
  ];
}

/**
 * It has room for every value's fastest. Slower looks would flatten the lines, and are left out.
 * @param {Profile[]} profiles
 */
function rangeOf(profiles) {
  const times = profiles.flatMap(({ cells }) => cells.flatMap((cell) => cell.fastest?.value ?? []));
  const low = Math.min(...times);
  return { low: low / MARGIN, high: Math.max(...times, LEAST_SPAN * low) * MARGIN };
}

/**
 * @param {Profile[]} profiles
 * @param {Landscape} landscape
 */
function charts(profiles, { tried }) {
  const range = rangeOf(profiles);
  const above = tried.filter(({ value }) => Number(value) > range.high).length;
  const figures = profiles.map(({ bands, cells }) =>
    h(
      'div',
      { key: bands.axis.name, class: cells.length > FEW_VALUES && 'long' },
      h('h3', {}, axisName(bands)),
      axisChart(bands, cells, range),
    ),
  );
  return [
    h('div', { class: 'axis-charts' }, figures),
    h(
      'p',
      { class: 'card-footer detail' },
      'Grey marks are the other configurations. A cross marks a value at which some failed and none worked.',
      above > 0 && ` Above the charts: ${plural(above, 'slower configuration')}.`,
    ),
  ];
}

/**
 * @param {Profile[]} profiles
 * @param {Best} best
 */
function valueTable(profiles, best) {
  /** @type {import('../../components/table.js').Column<Cell & {label: string}>[]} */
  const columns = [
    { title: 'Value', cell: ({ label }) => userText(label) },
    {
      title: 'Fastest',
      kind: 'number',
      cell: (cell) => (cell.fastest ? formatValue(cell.fastest.value, 'ns') : gapOf(cell)),
    },
    {
      title: 'Over the best',
      kind: 'number',
      cell: ({ fastest }) => formatRatio(fastest && overBest(best, fastest)),
    },
    {
      title: 'Tried',
      kind: 'number',
      cell: ({ tried, allowed }) => `${formatNumber(tried.length)} of ${formatNumber(allowed)}`,
    },
    { title: 'Failed', kind: 'number', cell: ({ failed }) => formatNumber(failed) },
  ];
  const groups = profiles.map(({ bands, cells }) => ({
    heading: axisName(bands),
    rows: cells.map((cell, index) => ({ ...cell, label: bands.labels[index] })),
  }));
  return h('div', { class: 'dense' }, groupedTable(columns, groups));
}

/**
 * @param {Landscape} landscape
 * @param {URLSearchParams} query
 */
export function axesCard(landscape, query) {
  const profiles = landscape.axes
    .filter(({ values }) => values.length > 1)
    .map((axis) => bandsOf(axis, MOST_BANDS))
    .map((bands) => ({ bands, cells: cellsOf(landscape, [bands]) }));
  if (profiles.length === 0 || !landscape.tried.some(({ value }) => value !== null)) return null;
  const selected = query.get('as') === 'table' ? 'table' : 'chart';
  return card(
    {
      title: 'Time by axis',
      note: 'The fastest that was tried with each value. One that was seldom tried may do better.',
      controls: segmented({ label: 'Show as', parameter: 'as', options: FORMS, selected }),
    },
    selected === 'table' ? valueTable(profiles, landscape.best) : charts(profiles, landscape),
  );
}
