// One history across changes of driver, toolkit or device, from the scales that the API gives.
import { groupBy } from './collections.js';
import { formatNumber, formatValue } from './format.js';
import { alignHistories } from './timeline.js';

/** @import { Point, Series } from './types.js' */
/** @typedef {{series: number, setup: {device: string}}} Place */
/** @typedef {{factor: number, low: number, high: number}} Factor */

/** @typedef {Factor & {setup: Place['setup'], target: Place, changes: string[], joins: number[]}} Scale */

/**
 * The factor is null for a break, which has a reason.
 * @typedef {(Factor | {factor: null}) & {id: number, time: string, changes: string[], commit: string,
 *   paired: boolean, result: number | null, reason: string | null,
 *   old: Place & {value: number | null}, new: Place & {value: number | null}}} Join
 */

/**
 * A line is broken between points of different parts. One with a `scaling` has a computed value.
 * @typedef {Point & {part?: string, scaling?: Scale & {stored: number | null, unit: string}}} JoinedPoint
 */

/**
 * Gives each point its scaled value, and hands it to its target's series. A series that has given
 * away all of its points is left out.
 * @template {{series: Series, tracked: JoinedPoint[], scales: Scale[]}} Entry
 * @param {Entry[]} entries
 * @returns {Entry[]}
 */
export function joinEntries(entries) {
  const histories = entries.map(({ series, tracked, scales }) =>
    tracked.map((point) => scalePoint(point, series, scales[point.scale ?? -1])),
  );
  return entries.flatMap((entry) => {
    const shares = histories.map((history) =>
      history.filter(({ owner }) => owner === entry.series.id).map(({ point }) => point),
    );
    const tracked = interleave(shares.filter((points) => points.length > 0));
    return tracked.length > 0 || entry.tracked.length === 0 ? [{ ...entry, tracked }] : [];
  });
}

/**
 * @param {Point} point
 * @param {Series} series
 * @param {Scale | undefined} scale
 * @returns {{owner: number, point: JoinedPoint}}
 */
function scalePoint(point, { id, unit }, scale) {
  if (!scale) return { owner: id, point };
  const owner = scale.target.series;
  const part = JSON.stringify(scale.target);
  if (scale.joins.length === 0) return { owner, point: { ...point, part } };
  const scaling = { ...scale, stored: point.value, unit };
  const value = point.scaled ?? null;
  return { owner, point: { ...point, part, scaling, value, low: null, high: null } };
}

/**
 * In the order of commits, and the nights of one commit by time.
 * @param {JoinedPoint[][]} histories
 */
function interleave(histories) {
  if (histories.length < 2) return histories.flat();
  /** @param {Point} point */
  const source = ({ commit, run }) => commit ?? `run ${run}`;
  const ofSource = groupBy(histories.flat(), source);
  return [...groupBy(alignHistories(histories).slots, source).keys()].flatMap((key) =>
    (ofSource.get(key) ?? []).sort((a, b) => Date.parse(a.time) - Date.parse(b.time)),
  );
}

/** @param {Factor} estimate */
export function factorText({ factor, low, high }) {
  return `× ${formatNumber(factor, 4)} (${formatNumber(low, 4)} – ${formatNumber(high, 4)})`;
}

/**
 * Where a scaled value comes from, a line at a time.
 * @param {NonNullable<JoinedPoint['scaling']>} scaling
 */
export function scalingLines(scaling) {
  return [
    `Measured: ${formatValue(scaling.stored, scaling.unit)}`,
    `Factor: ${factorText(scaling)}`,
    ...scaling.changes,
  ];
}
