// Single results of a case as a table: its trials, or the points behind its chart.
import { card } from '../../components/layout.js';
import { longTable } from '../../components/table.js';
import { commitText, statusWithReason, userText } from '../../components/values.js';
import { h } from '../../lib/dom.js';
import { formatTime, formatValue } from '../../lib/format.js';
import { factorText } from '../../lib/joined.js';
import { resultLink } from './entries.js';
import { detailLines } from './joins.js';

/** @import { Entry } from './entries.js' */
/** @import { JoinedPoint as Point } from '../../lib/joined.js' */

/** @type {import('../../components/table.js').Column<{point: Point}>} */
const SCALED = {
  title: 'Scaled',
  kind: 'wide',
  cell: ({ point: { scaling, value } }) =>
    scaling &&
    value !== null && [
      h('em', {}, `≈ ${formatValue(value, scaling.unit)}`),
      detailLines([factorText(scaling), ...scaling.changes]),
    ],
};

/**
 * @param {import('../../routes.js').View} view
 * @param {Entry[]} entries
 */
export function trialsCard({ query }, entries) {
  if (entries.every(({ trials }) => trials.length === 0)) return null;
  const lines = entries.map((entry) => ({ ...entry, points: entry.trials }));
  const note = 'Experiments, such as runs of uncommitted code. They stay off the trend line.';
  return card({ title: 'Trials', note }, pointsTable(lines, query, 'trials'));
}

/**
 * Newest first.
 * @param {(Entry & {points: Point[]})[]} lines
 * @param {URLSearchParams} query
 * @param {string} name of the table in the address
 */
export function pointsTable(lines, query, name) {
  const rows = lines
    .flatMap((entry) => entry.points.map((point) => ({ entry, point })))
    .sort(({ point: a }, { point: b }) => Date.parse(b.time) - Date.parse(a.time) || b.run - a.run);

  /** @type {import('../../components/table.js').Column<{entry: Entry, point: Point}>[]} */
  const columns = [
    {
      title: 'Variant',
      key: ({ point }) => point.result,
      cell: ({ entry, point }) => resultLink(entry, point),
    },
    {
      title: 'Value',
      kind: 'number',
      cell: ({ entry, point: { scaling, value } }) =>
        h('strong', {}, formatValue(scaling ? scaling.stored : value, entry.series.unit)),
    },
    ...(rows.some(({ point }) => point.scaling) ? [SCALED] : []),
    { title: 'Commit', cell: ({ point }) => commitText(point.commit) },
    { title: 'Measured', cell: ({ point }) => formatTime(point.time) },
    {
      title: 'Device',
      kind: 'wide',
      cell: ({ entry, point }) =>
        h('span', { class: 'detail' }, userText(point.scaling?.setup.device ?? entry.device)),
    },
    { title: 'Status', kind: 'wide', cell: ({ point }) => statusWithReason(point) },
  ];
  return longTable(columns, rows, query, name);
}
