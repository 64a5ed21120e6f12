// What has changed lately, as the API gives it, and the period that "lately" is.
import { formatChange } from './format.js';

/**
 * @typedef {object} RecentChange
 * @property {'slower' | 'same' | 'faster'} direction
 * @property {number | null} ratio of costs: above 1 is worse. A change to or from zero has none
 * @property {number} before
 * @property {number} after
 * @property {number} support how many of the last results are at the new level
 * @property {number | null} regression
 * @property {string | null} state of that
 */

export const PERIODS = new Map([
  [1, 'Day'],
  [7, 'Week'],
  [30, 'Month'],
  [90, 'Quarter'],
  [365, 'Year'],
]);

export const DAY_MS = 864e5;

const DIRECTIONS = ['slower', 'same', 'faster'];

/** @param {URLSearchParams} query */
export function daysOf(query) {
  const days = Number(query.get('days'));
  return PERIODS.has(days) ? days : 7;
}

/**
 * The change of the value itself, as alerts give it: a halved rate is −50%.
 * @param {RecentChange} change
 */
export function changeText({ ratio, before, after, direction }) {
  if (ratio === null) return direction === 'slower' ? 'Worse' : 'Better';
  const isRate = (after - before) * (ratio - 1) < 0;
  return formatChange(isRate ? 1 / ratio : ratio);
}

/** @param {RecentChange} change */
function sizeOf({ ratio, direction }) {
  if (ratio === null) return Number.MAX_VALUE;
  return direction === 'faster' ? 1 / ratio : ratio;
}

/**
 * The worst first; and of the faster, the most.
 * @param {RecentChange} a
 * @param {RecentChange} b
 */
export function compareChanges(a, b) {
  return DIRECTIONS.indexOf(a.direction) - DIRECTIONS.indexOf(b.direction) || sizeOf(b) - sizeOf(a);
}

/**
 * Of those that have moved, the worst; if none has, the worst of the rest.
 * @template {{change?: RecentChange | null}} Item
 * @param {Item[]} items
 * @returns {(Item & {change: RecentChange}) | undefined}
 */
export function mostChanged(items) {
  const measured = items.flatMap((item) => (item.change ? { ...item, change: item.change } : []));
  const moved = measured.filter(({ change }) => change.direction !== 'same');
  return (moved.length > 0 ? moved : measured).sort((a, b) =>
    compareChanges(a.change, b.change),
  )[0];
}
