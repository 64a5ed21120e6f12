// Puts the points of several series on one axis, in the order of their commits.
import { compareText } from './collections.js';

/** @import { Point } from './types.js' */

/**
 * Each commit has one position, so devices line up, and one more for each time it was run again.
 * @param {Point[][]} histories each oldest first
 * @returns {{slots: Point[], positions: number[][]}} a point that stands for each position, and the
 *   position of every point of every history
 */
export function alignHistories(histories) {
  /** @type {Map<string, {point: Point, repeat: number}>} */
  const slots = new Map();

  const keys = histories.map((points) => {
    /** @type {Map<string, number>} */
    const seen = new Map();
    return points.map((point) => {
      const moment = `${point.order_time} ${point.commit}`;
      const repeat = seen.get(moment) ?? 0;
      seen.set(moment, repeat + 1);
      const key = `${moment} ${repeat}`;
      if (!slots.has(key)) slots.set(key, { point, repeat });
      return key;
    });
  });

  const ordered = [...slots].sort(
    ([, a], [, b]) =>
      Date.parse(a.point.order_time) - Date.parse(b.point.order_time) ||
      compareText(a.point.commit ?? '', b.point.commit ?? '') ||
      a.repeat - b.repeat,
  );
  const positionOf = new Map(ordered.map(([key], position) => [key, position]));
  return {
    slots: ordered.map(([, { point }]) => point),
    positions: keys.map((history) => history.map((key) => Number(positionOf.get(key)))),
  };
}
