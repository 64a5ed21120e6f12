// What can be said about a benchmark's series: their cases, their names and how they compare.
import { compareText, distinct, groupBy } from './collections.js';
import { formatParams, isNumber } from './format.js';

/** @import { Identity, Params, Point, Series, Status } from './types.js' */
/** @typedef {{key: string, label: string, params: Params, series: Series[]}} Case */

/** @param {Status} status */
export function isFailing(status) {
  return status !== 'ok' && status !== 'skipped';
}

/** @param {Series} series */
export function isOnCpu({ device_kind }) {
  return device_kind === 'cpu';
}

/**
 * What a line shows of it: null leaves a gap.
 * @param {Point} point
 */
export function drawnValue({ status, excluded, value }) {
  return status === 'ok' && !excluded ? value : null;
}

/**
 * Series with the same measure can share an axis.
 * @param {Pick<Identity, 'metric' | 'unit'>} series
 */
export function measureOf({ metric, unit }) {
  return `${metric} (${unit})`;
}

/**
 * Splits a benchmark into cases, smallest first. The params that every variant has name the case;
 * the others are one variant's tuning.
 * @param {Series[]} series
 * @returns {Case[]}
 */
export function findCases(series) {
  const axes = sharedAxes(series);
  /** @param {Series} one */
  const caseParams = (one) => pick(one.params, (name) => axes.includes(name));

  return [...groupBy(series, (one) => caseKey(caseParams(one)))]
    .map(([key, members]) => {
      const params = caseParams(members[0]);
      return { key, label: formatParams(params) || 'No parameters', params, series: members };
    })
    .sort((a, b) => compareParams(a.params, b.params, axes));
}

/**
 * The variant's name, with its tuning.
 * @param {Identity} series
 * @param {Params} caseParams
 */
export function variantLabel({ variant, params }, caseParams) {
  const tuning = formatParams(pick(params, (name) => !Object.hasOwn(caseParams, name)));
  const name = variant || 'default';
  return tuning ? `${name} (${tuning})` : name;
}

/**
 * The best of the CPU variants whose latest result is ok. A trial counts only where none is tracked.
 * @param {Series[]} series of one case and measure
 * @returns {Series | undefined}
 */
export function bestOnCpu(series) {
  const usable = series.filter((one) => isOnCpu(one) && one.latest.status === 'ok');
  const tracked = usable.filter((one) => one.latest.purpose === 'track');
  return (tracked.length > 0 ? tracked : usable).sort(
    (a, b) => (a.higher_is_better ? -1 : 1) * (Number(a.latest.value) - Number(b.latest.value)),
  )[0];
}

/**
 * @param {Series} series
 * @param {Series | undefined} baseline
 */
export function speedUp({ latest, higher_is_better }, baseline) {
  const base = baseline?.latest.value ?? 0;
  const value = latest.value ?? 0;
  if (latest.status !== 'ok' || value <= 0 || base <= 0) return null;
  return higher_is_better ? value / base : base / value;
}

/**
 * Billions a second: GB/s for bytes, GFLOP/s for operations.
 * @param {number | null} work
 * @param {{status: Status, value: number | null}} result
 * @param {string} unit
 */
export function gigaRate(work, { status, value }, unit) {
  return status === 'ok' && unit === 'ns' && work && value ? work / value : null;
}

/** @param {Series[]} series */
function sharedAxes(series) {
  // A failed build knows no params, which must not turn every axis into tuning.
  const withParams = series.filter((one) => Object.keys(one.params).length > 0);
  const namesByVariant = [...groupBy(withParams, (one) => one.variant).values()].map((members) =>
    members.flatMap((one) => Object.keys(one.params)),
  );
  const names = distinct(namesByVariant.flat()).sort(compareText);
  const shared = names.filter((name) => namesByVariant.every((own) => own.includes(name)));
  // Variants with no axis in common have no case in common either.
  return shared.length > 0 ? shared : names;
}

/**
 * @param {Params} params
 * @param {(name: string) => boolean} wanted
 */
function pick(params, wanted) {
  const entries = Object.entries(params).filter(([name]) => wanted(name));
  return Object.fromEntries(entries.sort(([a], [b]) => compareText(a, b)));
}

/** @param {Params} params */
export function caseKey(params) {
  return Object.entries(params)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
    .join(',');
}

/**
 * @param {Params} a
 * @param {Params} b
 * @param {string[]} axes
 */
function compareParams(a, b, axes) {
  for (const axis of axes) {
    const [left, right] = [a[axis] ?? '', b[axis] ?? ''];
    const order =
      isNumber(left) && isNumber(right) ? left - right : compareText(`${left}`, `${right}`);
    if (order !== 0) return order;
  }
  return 0;
}
