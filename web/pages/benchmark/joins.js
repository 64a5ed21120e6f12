// The moves of a trend's series to another driver, toolkit or device, and what was measured of them.
import { card } from '../../components/layout.js';
import { longTable } from '../../components/table.js';
import { badge, commitText, userText } from '../../components/values.js';
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { formatDay, formatValue } from '../../lib/format.js';
import { factorText } from '../../lib/joined.js';

/** @import { Join } from '../../lib/joined.js' */
/** @import { Series } from '../../lib/types.js' */
/** @import { Entry } from './entries.js' */

const SERIES_AT_ONCE = 200;

/**
 * @param {Series[]} shown
 * @returns {Promise<Join[]>}
 */
export async function loadJoins(shown) {
  const requests = [];
  for (let first = 0; first < shown.length; first += SERIES_AT_ONCE) {
    const ids = shown.slice(first, first + SERIES_AT_ONCE).map(({ id }) => id);
    requests.push(get('joins', { series: ids.join(',') }));
  }
  const joins = (await Promise.all(requests)).flatMap(({ items }) => items);
  return [...new Map(joins.map((join) => [join.id, join])).values()];
}

/**
 * A change of model starts a new series, and so is no change of any series' environment.
 * @param {Join[]} joins
 * @returns {import('./events.js').TrendEvent[]}
 */
export function changesOfModel(joins) {
  return joins
    .filter((join) => join.old.series !== join.new.series)
    .map(({ time, changes }) => ({ time, text: changes.join('; '), kind: 'Move', tone: 'warn' }));
}

/**
 * @param {import('../../routes.js').View} view
 * @param {Entry[]} entries
 * @param {Join[]} joins
 */
export function joinsCard({ query }, entries, joins) {
  const rows = [...joins].reverse().flatMap((join) => {
    const entry = entries.find(({ series }) => series.id === join.new.series);
    return entry ? [{ join, entry }] : [];
  });
  /** @type {import('../../components/table.js').Column<{join: Join, entry: Entry}>[]} */
  const columns = [
    {
      title: 'Variant',
      key: ({ join }) => join.id,
      cell: ({ entry }) => [userText(entry.label), detailLines([entry.device])],
    },
    { title: 'Moved', cell: ({ join }) => formatDay(join.time) },
    { title: 'Reference', cell: ({ join }) => commitText(join.commit) },
    {
      title: 'Before',
      kind: 'number',
      cell: ({ join, entry }) => formatValue(join.old.value, entry.series.unit),
    },
    {
      title: 'After',
      kind: 'number',
      cell: ({ join, entry }) => formatValue(join.new.value, entry.series.unit),
    },
    { title: 'Factor', kind: 'wide', cell: ({ join }) => outcome(join) },
    {
      title: 'What changed',
      kind: 'wide',
      cell: ({ join }) => detailLines(join.changes),
    },
  ];
  const note = 'What one commit read before and after each change of driver, toolkit or device.';
  return (
    rows.length > 0 && card({ title: 'Moves', note }, longTable(columns, rows, query, 'moves'))
  );
}

/** @param {(string | null)[]} lines */
export function detailLines(lines) {
  return lines.map((line) => h('div', { class: 'detail' }, userText(line, 160)));
}

/** @param {Join} join */
function outcome(join) {
  if (join.factor === null) {
    return [badge('warn', 'minus', 'Break'), detailLines([join.reason])];
  }
  const evidence = join.paired ? 'Old and new build, in pairs' : 'Against its stored results';
  return [h('strong', {}, factorText(join)), detailLines([evidence])];
}
