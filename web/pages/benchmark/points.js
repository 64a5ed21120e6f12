// Single results of a case as a table: its trials, or the points behind its chart.
import { card } from '../../components/layout.js';
import { longTable } from '../../components/table.js';
import { commitText, statusWithReason, userText } from '../../components/values.js';
import { h } from '../../lib/dom.js';
import { formatTime, formatValue } from '../../lib/format.js';
import { resultLink } from './entries.js';

/** @import { Entry } from './entries.js' */
/** @import { Point } from '../../lib/types.js' */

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
      cell: ({ entry, point }) => h('strong', {}, formatValue(point.value, entry.series.unit)),
    },
    { title: 'Commit', cell: ({ point }) => commitText(point.commit) },
    { title: 'Measured', cell: ({ point }) => formatTime(point.time) },
    {
      title: 'Device',
      kind: 'wide',
      cell: ({ entry }) => h('span', { class: 'detail' }, userText(entry.device)),
    },
    { title: 'Status', kind: 'wide', cell: ({ point }) => statusWithReason(point) },
  ];
  return longTable(columns, rows, query, name);
}
