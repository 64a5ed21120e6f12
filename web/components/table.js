// Tables. On a narrow screen each row becomes a block, with its cells labelled.
import { h } from '../lib/dom.js';
import { formatNumber } from '../lib/format.js';
import { hrefWith } from '../lib/location.js';

/** @import { Child } from '../lib/dom.js' */

/**
 * The first column names the row, and its `key` tells rows apart where they may come or move.
 * @template Row
 * @typedef {{title: string, cell: (row: Row) => Child, kind?: 'number' | 'wide',
 *   key?: (row: Row) => string | number}} Column
 */

const FIRST_ROWS = 20;
const MOST_ROWS = 10_000;

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function table(columns, rows) {
  return groupedTable(columns, [{ heading: null, rows }]);
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {{heading: Child, rows: Row[]}[]} groups
 */
export function groupedTable(columns, groups) {
  const titles = columns.map(({ title, kind }) => h('th', { scope: 'col', class: kind }, title));
  const bodies = groups.map(({ heading, rows }) =>
    h(
      'tbody',
      {},
      heading &&
        h(
          'tr',
          { class: 'group' },
          h('th', { scope: 'rowgroup', colspan: columns.length }, heading),
        ),
      rows.map((row) => tableRow(columns, row)),
    ),
  );
  return h('table', {}, h('thead', {}, h('tr', {}, titles)), bodies);
}

/**
 * @param {URLSearchParams} query
 * @param {string} parameter holds the number of rows shown
 */
export function rowsShown(query, parameter, atFirst = FIRST_ROWS) {
  return Math.min(Math.max(atFirst, Math.floor(Number(query.get(parameter))) || 0), MOST_ROWS);
}

/**
 * @param {string} parameter
 * @param {number} shown
 * @param {number | null} total null if it is more, but unknown
 */
export function showMore(parameter, shown, total) {
  if (total !== null && total <= shown) return null;
  const count =
    total === null
      ? `The first ${formatNumber(shown)}. `
      : `${formatNumber(shown)} of ${formatNumber(total)}. `;
  const link = h('a', { href: hrefWith({ [parameter]: shown * 4 }) }, 'Show more');
  return h('p', { class: 'card-footer' }, count, shown < MOST_ROWS && link);
}

/**
 * @param {string | null} next the cursor of a list's next page
 */
export function olderLink(next) {
  const link = h('a', { href: hrefWith({ cursor: next }) }, 'Older');
  return next && h('p', { class: 'card-footer' }, link);
}

/**
 * Shows the first rows, and more on request.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {URLSearchParams} query
 * @param {string} parameter
 */
export function longTable(columns, rows, query, parameter, atFirst = FIRST_ROWS) {
  const shown = rowsShown(query, parameter, atFirst);
  return [table(columns, rows.slice(0, shown)), showMore(parameter, shown, rows.length)];
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row} row
 */
function tableRow([first, ...others], row) {
  return h(
    'tr',
    { key: first.key?.(row) },
    h('th', { scope: 'row' }, first.cell(row)),
    others.map(({ title, kind, cell }) => h('td', { class: kind, 'data-label': title }, cell(row))),
  );
}
