// How much a series wanders when nothing changes.

const REACH = 3;
const FEWEST = 8;

// More would be finer than a faint band can be seen, and slow to paint.
const MOST_CORNERS = 250;

/** @param {number[]} values */
export function median(values) {
  const sorted = Float64Array.from(values).sort();
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/**
 * Two standard deviations around the running median. The deviation is from the differences of
 * neighbours, which a step hardly inflates. Too few values have no band.
 * @param {number[]} values above zero
 */
export function noiseBand(values) {
  if (values.length < FEWEST) return [];
  const steps = values.slice(1).map((value, i) => Math.abs(Math.log(value / values[i])));
  const spread = Math.exp((2 * 1.4826 * median(steps)) / Math.SQRT2);
  const corners = Math.min(values.length, MOST_CORNERS);
  return Array.from({ length: corners }, (_, corner) => {
    const index = Math.round((corner * (values.length - 1)) / (corners - 1));
    const level = median(values.slice(Math.max(0, index - REACH), index + REACH + 1));
    return { index, low: level / spread, high: level * spread };
  });
}
