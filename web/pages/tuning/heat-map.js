// The fastest time for each pair of two axes' values. It is a table, so it can be read out.
import { dropdown } from '../../components/controls.js';
import { icon } from '../../components/icons.js';
import { card } from '../../components/layout.js';
import { longTable } from '../../components/table.js';
import { userText } from '../../components/values.js';
import { h } from '../../lib/dom.js';
import { formatNumber, formatValue } from '../../lib/format.js';
import { changeQuery } from '../../lib/location.js';
import { bandsOf, cellIndex, cellsOf, coverageText, gapOf } from '../../lib/tuning.js';
import { overBest, triedColumns } from './tried.js';

/** @import { Axis, Bands, Best, Cell, Landscape } from '../../lib/tuning.js' */

/**
 * @typedef {object} HeatMap
 * @property {Bands} rows
 * @property {Bands} columns
 * @property {Cell[]} cells
 * @property {Best} best
 * @property {number} bestIndex -1 if there is none, as is the next
 * @property {number} chosenIndex
 */

const MOST_BANDS = 20;

// The same for every tuning: a scale that stretched to the data would paint noise as a landscape.
const SHADE_LIMITS = [1.05, 1.2, 1.5, 2, 4, Infinity];

/** @type {Record<ReturnType<typeof gapOf>, {look: string, sign?: import('../../components/icons.js').IconName}>} */
const GAPS = {
  'Not tried': { look: 'untried' },
  Failed: { look: 'failing', sign: 'cross' },
  Skipped: { look: 'untried', sign: 'minus' },
  'Ruled out': { look: 'ruled-out' },
};

/**
 * Those in the address, or else the first that vary.
 * @param {Axis[]} axes at least two
 * @param {URLSearchParams} query
 */
function chooseAxes(axes, query) {
  const [wantedX, wantedY] = ['x', 'y'].map((side) =>
    axes.find(({ name }) => name === query.get(side)),
  );
  const x = wantedX ?? axes.filter((axis) => axis !== wantedY)[0];
  const others = axes.filter((axis) => axis !== x);
  return { x, y: others.find((axis) => axis === wantedY) ?? others[0] };
}

/**
 * To choose the other side's axis swaps the two.
 * @param {Axis[]} axes
 * @param {Axis} x
 * @param {Axis} y
 */
function axisChoosers(axes, x, y) {
  const options = axes.map(({ name }) => ({ value: name, label: name }));
  return [
    dropdown({
      label: 'Across',
      parameter: 'x',
      options,
      selected: x.name,
      also: (name) => ({ y: name === y.name ? x.name : y.name, cell: null }),
    }),
    dropdown({
      label: 'Down',
      parameter: 'y',
      options,
      selected: y.name,
      also: (name) => ({ x: name === x.name ? y.name : x.name, cell: null }),
    }),
  ];
}

/**
 * @param {HeatMap} map
 * @param {number} index
 */
function placeText({ rows, columns }, index) {
  const width = columns.labels.length;
  const across = `${columns.axis.name} = ${columns.labels[index % width]}`;
  return `${across}, ${rows.axis.name} = ${rows.labels[Math.floor(index / width)]}`;
}

/**
 * @param {Cell} cell
 * @param {Best} best
 */
function lookOf(cell, best) {
  const ratio = cell.fastest && overBest(best, cell.fastest);
  if (ratio === null) {
    const gap = gapOf(cell);
    const { look, sign } = GAPS[gap];
    return { look, content: sign && icon(sign), text: gap };
  }
  const content = ratio < 10 ? ratio.toFixed(2) : formatNumber(ratio, 2);
  return {
    look: `shade-${SHADE_LIMITS.findIndex((limit) => ratio <= limit)}`,
    content,
    text: `${formatValue(cell.fastest?.value, 'ns')}, ${content} times the best`,
  };
}

/**
 * @param {HeatMap} map
 * @param {number} index
 */
function cellButton(map, index) {
  const cell = map.cells[index];
  const { look, content, text } = lookOf(cell, map.best);
  const [isBest, isChosen] = [index === map.bestIndex, index === map.chosenIndex];
  const parts = [text, isBest && 'Holds the best', cell.allowed > 0 && coverageText(cell)];
  const description = `${placeText(map, index)}: ${parts.filter(Boolean).join('. ')}`;
  const entry = map.chosenIndex >= 0 ? map.chosenIndex : Math.max(map.bestIndex, 0);
  const attributes = {
    type: 'button',
    class: `heat-cell ${look}${isBest ? ' winner' : ''}`,
    tabindex: index === entry ? 0 : -1,
    title: description,
    'aria-label': description,
    'aria-pressed': String(isChosen),
    onclick: () => changeQuery({ cell: isChosen ? null : index, rows: null }),
  };
  return h('button', attributes, content);
}

/**
 * The whole map is one stop for Tab, and the arrow keys move within it.
 * @param {KeyboardEvent} event
 * @param {number} width
 */
function moveFocus(event, width) {
  const grid = /** @type {HTMLElement} */ (event.currentTarget);
  const buttons = [...grid.querySelectorAll('button')];
  const index = buttons.findIndex((button) => button === event.target);
  if (event.key === 'Tab') {
    return buttons.find(({ tabIndex }) => tabIndex === 0)?.focus({ preventScroll: true });
  }
  const first = index - (index % width);
  const last = first + width - 1;
  const next = {
    ArrowLeft: Math.max(index - 1, first),
    ArrowRight: Math.min(index + 1, last),
    ArrowUp: index - width,
    ArrowDown: index + width,
    Home: first,
    End: last,
  }[event.key];
  if (next === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  buttons[next]?.focus();
}

/** @param {HeatMap} map */
function grid(map) {
  const { rows, columns } = map;
  const width = columns.labels.length;
  const corner = [
    h('div', {}, userText(columns.axis.name, 16), ' →'),
    h('div', {}, userText(rows.axis.name, 16), ' ↓'),
  ];
  const titles = columns.labels.map((label) => h('th', { scope: 'col' }, label));
  const body = rows.labels.map((label, row) =>
    h(
      'tr',
      {},
      h('th', { scope: 'row' }, h('div', {}, label)),
      columns.labels.map((_, column) => h('td', {}, cellButton(map, row * width + column))),
    ),
  );
  const attributes = {
    role: 'grid',
    'aria-label': `Time over the best, by ${columns.axis.name} and ${rows.axis.name}`,
    onkeydown: (/** @type {KeyboardEvent} */ event) => moveFocus(event, width),
  };
  const head = h('thead', {}, h('tr', {}, h('th', { scope: 'col' }, corner), titles));
  return h('div', { class: 'heat-map' }, h('table', attributes, head, h('tbody', {}, body)));
}

/** @param {HeatMap} map */
function keys({ cells, bestIndex }) {
  /** @type {(look: string, label: string, content?: import('../../lib/dom.js').Child) => import('../../lib/dom.js').Child} */
  const key = (look, label, content) =>
    h('li', { key: label }, h('span', { class: `heat-cell ${look}` }, content), label);
  const shades = SHADE_LIMITS.map((limit, index) =>
    key(
      `shade-${index}`,
      limit === Infinity ? `Over ${SHADE_LIMITS[index - 1]}×` : `Up to ${limit}×`,
    ),
  );
  const gaps = Object.entries(GAPS)
    .filter(([gap]) => cells.some((cell) => !cell.fastest && gapOf(cell) === gap))
    .map(([gap, { look, sign }]) => key(look, gap, sign && icon(sign)));
  return h(
    'ul',
    { class: 'keys heat-keys' },
    bestIndex >= 0 && [key('shade-0 winner', 'The best'), shades],
    gaps,
  );
}

/**
 * @param {HeatMap} map
 * @param {URLSearchParams} query
 */
function chosenCell(map, query) {
  const cell = map.cells[map.chosenIndex];
  const line = cell
    ? [
        h('strong', {}, userText(placeText(map, map.chosenIndex), 160)),
        `: ${cell.allowed > 0 ? coverageText(cell) : 'ruled out by a constraint'}.`,
      ]
    : 'Choose a cell to list its configurations.';
  return [
    h('p', { class: 'card-footer', role: 'status' }, line),
    cell?.tried.length > 0 && longTable(triedColumns(map.best), cell.tried, query, 'rows', 5),
  ];
}

/**
 * @param {Landscape} landscape
 * @param {URLSearchParams} query
 */
export function heatMapCard(landscape, query) {
  const axes = landscape.axes.filter(({ values }) => values.length > 1);
  if (axes.length < 2) return null;
  const { x, y } = chooseAxes(axes, query);
  const [rows, columns] = [bandsOf(y, MOST_BANDS), bandsOf(x, MOST_BANDS)];
  const cells = cellsOf(landscape, [rows, columns]);
  const { best } = landscape;
  const winner = best.configuration;
  const map = {
    rows,
    columns,
    cells,
    best,
    bestIndex: winner ? cellIndex([rows, columns], ({ name }) => winner[name]) : -1,
    chosenIndex: cells.findIndex((_, index) => String(index) === query.get('cell')),
  };
  const note =
    "Each cell has the fastest that was tried in it, over the best's time. Most are one short look, so small differences are noise.";
  return card(
    { title: 'Heat map', note, controls: axisChoosers(axes, x, y) },
    grid(map),
    keys(map),
    chosenCell(map, query),
  );
}
