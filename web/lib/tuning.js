// A tuning's documents, and what the configurations that it has tried say about its axes.
import { groupBy } from './collections.js';
import { formatNumber, isNumber, shorten } from './format.js';

/** @import { Params, Status } from './types.js' */

/** @typedef {Params[string]} Value */
/** @typedef {{name: string, values: Value[], is_constant: boolean}} Axis */
/** @typedef {{configuration: Params, status: Status, reason: string | null, value: number | null}} Tried */
/** @typedef {Tried & {ratio: number | null, low: number | null, high: number | null, verdict: string}} Tie */

/**
 * @typedef {object} Best what was found for one case
 * @property {Params} case
 * @property {Params | null} configuration
 * @property {number | null} value
 * @property {Tried | null} default
 * @property {number | null} speedup
 * @property {number | null} speedup_low
 * @property {number | null} speedup_high
 * @property {string | null} verdict
 * @property {number} rounds
 * @property {Tie[]} ties
 * @property {number} tried
 * @property {number} failed
 * @property {number} skipped
 */

/**
 * @typedef {object} Tuning
 * @property {number} id
 * @property {string} project
 * @property {string} benchmark
 * @property {string} variant
 * @property {string} device
 * @property {number | null} job
 * @property {string} time
 * @property {'running' | 'interrupted' | 'inconclusive' | 'failed' | 'done'} state
 * @property {number} seconds
 * @property {number} budget
 * @property {number} threshold
 * @property {number} configurations
 * @property {number} ruled_out
 * @property {Axis[]} axes
 * @property {Best[]} best
 * @property {{configuration: Params, slowdown: number, line: string} | null} overall
 */

/**
 * One case's search. `allowed` has a digit for each combination of the axes' values.
 * @typedef {{axes: Axis[], best: Best, tried: Tried[], allowed: string}} Landscape
 */

/**
 * An axis in order. Where it has too many values to show, neighbours share a band.
 * @typedef {object} Bands
 * @property {Axis} axis
 * @property {string[]} labels
 * @property {Map<Value, number>} indexOf each value's band
 * @property {number} size the most values in a band
 */

/**
 * The configurations that have some values in common.
 * @typedef {object} Cell
 * @property {number} allowed how many there are
 * @property {Tried[]} tried
 * @property {Tried | null} fastest
 * @property {number} failed
 */

/** @param {Tried} tried */
export function hasFailed({ status }) {
  return status !== 'ok' && status !== 'skipped';
}

/**
 * @param {Params | null | undefined} a
 * @param {Params | null | undefined} b
 */
export function isSame(a, b) {
  return Boolean(a && b && Object.keys(a).every((name) => a[name] === b[name]));
}

/** @param {Axis} axis */
export function isNumeric({ values }) {
  return values.every(isNumber);
}

/** @param {Value} value */
function valueText(value) {
  return isNumber(value) ? formatNumber(value, 15) : shorten(String(value), 24) || '""';
}

/**
 * Numbers are sorted, however they were listed. Texts stay as they were declared.
 * @param {Axis} axis
 * @param {number} most bands
 * @returns {Bands}
 */
export function bandsOf(axis, most) {
  const values = [...axis.values];
  if (isNumeric(axis)) values.sort((a, b) => Number(a) - Number(b));
  const size = Math.ceil(values.length / most);
  const labels = Array.from({ length: Math.ceil(values.length / size) }, (_, index) => {
    const band = values.slice(index * size, (index + 1) * size);
    const ends = band.length > 1 ? [band[0], band[band.length - 1]] : band;
    return ends.map(valueText).join(' to ');
  });
  const indexOf = new Map(values.map((value, index) => [value, Math.floor(index / size)]));
  return { axis, labels, indexOf, size };
}

/**
 * The cell that a configuration lies in. Cells are numbered with the last axis varying fastest.
 * @param {Bands[]} shown
 * @param {(axis: Axis) => Value} valueOf
 */
export function cellIndex(shown, valueOf) {
  return shown.reduce(
    (index, { axis, labels, indexOf }) =>
      index * labels.length + Number(indexOf.get(valueOf(axis))),
    0,
  );
}

/**
 * A cell for each band of one axis, or for each pair of two axes' bands.
 * @param {Landscape} landscape
 * @param {Bands[]} shown
 * @returns {Cell[]}
 */
export function cellsOf({ axes, tried, allowed }, shown) {
  const count = shown.reduce((product, { labels }) => product * labels.length, 1);
  /** @type {Cell[]} */
  const cells = Array.from({ length: count }, () => ({
    allowed: 0,
    tried: [],
    fastest: null,
    failed: 0,
  }));
  const strides = stridesOf(axes);
  for (let number = 0; number < allowed.length; number++) {
    /** @param {Axis} axis */
    const valueOf = (axis) =>
      axis.values[Math.floor(number / Number(strides.get(axis))) % axis.values.length];
    cells[cellIndex(shown, valueOf)].allowed += Number(allowed[number]);
  }
  for (const one of tried) {
    const cell = cells[cellIndex(shown, ({ name }) => one.configuration[name])];
    cell.tried.push(one);
    cell.failed += Number(hasFailed(one));
    if (one.value !== null && one.value < (cell.fastest?.value ?? Infinity)) cell.fastest = one;
  }
  return cells;
}

/**
 * For each axis, how far in `allowed` its next value is.
 * @param {Axis[]} axes
 */
function stridesOf(axes) {
  return new Map(
    axes.map((axis, index) => [
      axis,
      axes.slice(index + 1).reduce((product, { values }) => product * values.length, 1),
    ]),
  );
}

/**
 * Why a cell has no time.
 * @param {Cell} cell
 */
export function gapOf({ allowed, tried, failed }) {
  if (allowed === 0) return 'Ruled out';
  if (tried.length === 0) return 'Not tried';
  return failed > 0 ? 'Failed' : 'Skipped';
}

/** @param {Cell} cell */
export function coverageText({ allowed, tried, failed }) {
  const failures = failed > 0 ? `, ${formatNumber(failed)} failed` : '';
  return `${formatNumber(tried.length)} of ${formatNumber(allowed)} tried${failures}`;
}

/**
 * Failures of the same status and reason, the commonest first, each with the values that all of
 * them have.
 * @param {Tried[]} tried
 */
export function groupFailures(tried) {
  const groups = groupBy(tried.filter(hasFailed), ({ status, reason }) => `${status} ${reason}`);
  return [...groups]
    .map(([key, members]) => {
      const shared = Object.entries(members[0].configuration).filter(([name, value]) =>
        members.every(({ configuration }) => configuration[name] === value),
      );
      return { ...members[0], key, count: members.length, shared: Object.fromEntries(shared) };
    })
    .sort((a, b) => b.count - a.count);
}
