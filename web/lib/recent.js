// What has changed lately, as the API gives it, and the period that "lately" is.

/**
 * @typedef {object} RecentChange
 * @property {'slower' | 'same' | 'faster'} direction
 * @property {number} ratio of costs: above 1 is worse
 * @property {number} before
 * @property {number} after
 * @property {number} support how many of the last results are at the new level
 * @property {number | null} regression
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
 * Of those that have moved, the worst; if none has, the worst of the rest.
 * @template {{change?: RecentChange | null}} Item
 * @param {Item[]} items
 * @returns {(Item & {change: RecentChange}) | undefined}
 */
export function mostChanged(items) {
  const measured = items.flatMap((item) => (item.change ? { ...item, change: item.change } : []));
  const moved = measured.filter(({ change }) => change.direction !== 'same');
  return (moved.length > 0 ? moved : measured).sort(
    ({ change: a }, { change: b }) =>
      DIRECTIONS.indexOf(a.direction) - DIRECTIONS.indexOf(b.direction) ||
      (a.direction === 'faster' ? a.ratio - b.ratio : b.ratio - a.ratio),
  )[0];
}
