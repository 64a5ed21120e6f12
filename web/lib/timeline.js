// Puts the points of several series on one axis, keeping the order that the API gave each of them.

/** @import { Point } from './types.js' */
/** @typedef {{key: string, point: Point}} Step */

/**
 * Each commit has one position, so devices line up, and one more for each time it was run again.
 * @param {Point[][]} histories each oldest first
 * @returns {{slots: Point[], positions: number[][]}} a point that stands for each position, and the
 *   position of every point of every history
 */
export function alignHistories(histories) {
  const sequences = histories.map(toSteps);
  const merged = merge(sequences);
  const positionOf = new Map(merged.map(({ key }, position) => [key, position]));
  return {
    slots: merged.map(({ point }) => point),
    positions: sequences.map((steps) => steps.map(({ key }) => Number(positionOf.get(key)))),
  };
}

/** @param {Point[]} points */
function toSteps(points) {
  /** @type {Map<string, number>} */
  const repeats = new Map();
  return points.map((point) => {
    const source = point.commit ? `commit ${point.commit}` : `run ${point.run}`;
    return { key: `${source} ${count(repeats, source, 1)}`, point };
  });
}

/**
 * The time of measuring only decides between steps that no sequence puts in order, because an old
 * commit may have been measured today.
 * @param {Step[][]} sequences
 */
function merge(sequences) {
  const stacks = sequences.map((steps) => [...steps].reverse());
  /** @type {Map<string, number>} how many sequences have something to place before a step */
  const waiting = new Map();
  for (const { key } of sequences.flatMap((steps) => steps.slice(1))) count(waiting, key, 1);

  /** @type {Map<string, Step>} */
  const placed = new Map();
  for (;;) {
    const heads = stacks.flatMap((stack) => stack.at(-1) ?? []);
    if (heads.length === 0) return [...placed.values()];
    const ready = heads.filter(({ key }) => !waiting.get(key));
    // None is ready only where two sequences contradict each other.
    const next = (ready.length > 0 ? ready : heads).reduce(earlier);
    placed.set(next.key, next);

    for (const stack of stacks.filter((steps) => steps.at(-1)?.key === next.key)) {
      stack.pop();
      const head = stack.at(-1);
      if (head) count(waiting, head.key, -1);
    }
  }
}

/**
 * @param {Step} a
 * @param {Step} b
 */
function earlier(a, b) {
  return Date.parse(b.point.time) < Date.parse(a.point.time) ? b : a;
}

/**
 * @param {Map<string, number>} counts
 * @param {string} key
 * @param {number} change
 */
function count(counts, key, change) {
  const total = (counts.get(key) ?? 0) + change;
  counts.set(key, total);
  return total;
}
