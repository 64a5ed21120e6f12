// Small lines: decoration beside a number that says the same.
import { h } from '../lib/dom.js';

const MARGIN = 3;

// Any smaller range is drawn as small, or noise would look like news.
const SMALLEST_RANGE = 0.12;

/**
 * Lines on one scale, each stretched to the whole width.
 * @param {{values: number[], tone: string}[]} lines
 * @param {{width: number, height: number, class: string}} box
 */
export function sparklines(lines, { width, height, class: look }) {
  const drawn = lines.filter(({ values }) => values.length >= 2);
  if (drawn.length === 0) return null;
  const all = drawn.flatMap(({ values }) => values);
  const [low, high] = [all.reduce((a, b) => Math.min(a, b)), all.reduce((a, b) => Math.max(a, b))];
  const middle = (low + high) / 2;
  const range = Math.max(high - low, Math.abs(middle) * SMALLEST_RANGE) || 1;
  const shapes = drawn.map(({ values, tone }) => {
    const points = values.map((value, i) => [
      (MARGIN + ((width - 2 * MARGIN) * i) / (values.length - 1)).toFixed(1),
      (height / 2 - ((height - 2 * MARGIN) * (value - middle)) / range).toFixed(1),
    ]);
    const [cx, cy] = points[points.length - 1];
    return h(
      'g',
      { class: tone },
      h('polyline', { points: points.join(' ') }),
      h('circle', { cx, cy, r: 2.2 }),
    );
  });
  return h(
    'svg',
    { class: look, viewBox: `0 0 ${width} ${height}`, 'aria-hidden': 'true' },
    shapes,
  );
}

/**
 * @param {number[]} values
 * @param {string} [tone]
 */
export function sparkline(values, tone = 'active') {
  return sparklines([{ values, tone }], { width: 120, height: 28, class: 'sparkline' });
}
