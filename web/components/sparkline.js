import { svg } from '../lib/dom.js';

const [WIDTH, HEIGHT, MARGIN] = [120, 28, 3];

// Any smaller range is drawn as small, or noise would look like news.
const SMALLEST_RANGE = 0.12;

/**
 * Decoration beside a number that says the same.
 * @param {number[]} values
 * @param {string} [tone]
 */
export function sparkline(values, tone = 'active') {
  if (values.length < 2) return null;
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const middle = (low + high) / 2;
  const range = Math.max(high - low, Math.abs(middle) * SMALLEST_RANGE) || 1;
  const points = values.map((value, i) => [
    (MARGIN + ((WIDTH - 2 * MARGIN) * i) / (values.length - 1)).toFixed(1),
    (HEIGHT / 2 - ((HEIGHT - 2 * MARGIN) * (value - middle)) / range).toFixed(1),
  ]);
  const [cx, cy] = points[points.length - 1];
  return svg(
    'svg',
    { class: `sparkline ${tone}`, viewBox: `0 0 ${WIDTH} ${HEIGHT}`, 'aria-hidden': 'true' },
    svg('polyline', { points: points.join(' ') }),
    svg('circle', { cx, cy, r: 2.2 }),
  );
}
