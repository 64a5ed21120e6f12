// Tables. On a narrow screen each row becomes a block, with its cells labelled.
import { h } from '../lib/dom.js';
import { formatNumber } from '../lib/format.js';
import { hrefWith } from '../lib/location.js';

/** @import { Child } from '../lib/dom.js' */

/**
 * The first column names the row.
 * @template Row
 * @typedef {{title: string, cell: (row: Row) => Child, kind?: 'number' | 'wide'}} Column
 */

const FIRST_ROWS = 20;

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
 * Shows the first rows, and more on request.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {URLSearchParams} query
 * @param {string} parameter holds the number of rows shown
 */
export function longTable(columns, rows, query, parameter) {
  const shown = Math.max(FIRST_ROWS, Number(query.get(parameter)) || 0);
  const more = { href: hrefWith({ [parameter]: shown * 4 }), 'data-key': parameter };
  return [
    table(columns, rows.slice(0, shown)),
    rows.length > shown &&
      h(
        'p',
        { class: 'card-footer' },
        `${formatNumber(shown)} of ${formatNumber(rows.length)}. `,
        h('a', more, 'Show more'),
      ),
  ];
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row} row
 */
function tableRow([first, ...others], row) {
  return h(
    'tr',
    {},
    h('th', { scope: 'row' }, first.cell(row)),
    others.map(({ title, kind, cell }) => h('td', { class: kind, 'data-label': title }, cell(row))),
  );
}
