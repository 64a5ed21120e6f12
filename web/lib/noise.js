// How much a series wanders when nothing changes.

const REACH = 3;
const FEWEST = 8;

/** @param {number[]} values */
export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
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
  return values.map((_, i) => {
    const level = median(values.slice(Math.max(0, i - REACH), i + REACH + 1));
    return { low: level / spread, high: level * spread };
  });
}
