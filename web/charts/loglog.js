// Lines and points on two logarithmic axes, with a legend.
import { userText } from '../components/values.js';
import { h } from '../lib/dom.js';
import { formatValue } from '../lib/format.js';
import { chartElement, token, valueAxis } from './chart.js';
import { colourOf, DASH, shapeOf, swatch } from './marks.js';

/** @typedef {{label: string, points: {x: number, y: number, note?: string}[], kind?: 'limit' | 'points' | 'dashed'}} Curve */

/** @param {{description: string, curves: Curve[], xTitle: string, unit: string}} chart */
export function logLogChart({ description, curves, xTitle, unit }) {
  const marks = curves.map(({ kind }, index) => ({ index, dashed: kind === 'dashed' }));
  const datasets = curves.map(({ label, points, kind }, i) => {
    const colour = token(kind === 'limit' ? 'muted' : colourOf(marks[i]));
    return {
      label,
      data: points,
      showLine: kind !== 'points',
      borderColor: colour,
      backgroundColor: shapeOf(marks[i]).filled ? colour : token('surface'),
      borderWidth: 2,
      borderDash: kind === 'dashed' ? DASH : [],
      pointStyle: shapeOf(marks[i]).style,
      pointRotation: shapeOf(marks[i]).rotation,
      pointRadius: kind === 'limit' ? 0 : 5,
    };
  });
  const chart = chartElement({
    description,
    over: [(drawn) => labelLimits(drawn, curves)],
    config: {
      data: { datasets },
      options: {
        interaction: { mode: 'nearest', intersect: false },
        scales: {
          x: { ...valueAxis('', { log: true }), title: { display: true, text: xTitle } },
          y: valueAxis(unit, { log: true }),
        },
        plugins: {
          tooltip: {
            callbacks: {
              label: (item) => `${item.dataset.label}: ${formatValue(item.parsed.y, unit)}`,
              afterLabel: (item) => curves[item.datasetIndex].points[item.dataIndex].note,
            },
          },
        },
      },
    },
  });
  const keys = curves.map(
    ({ label, kind }, i) => kind !== 'limit' && h('li', {}, swatch(marks[i]), userText(label, 40)),
  );
  return [chart, h('ul', { class: 'keys' }, keys)];
}

/**
 * Names each limit at its right end. Those that lie too close for a line each share one.
 * @param {import('./chart.js').Chart} chart
 * @param {Curve[]} curves
 */
function labelLimits({ ctx, scales }, curves) {
  const lineHeight = 14;
  const ends = curves
    .filter(({ kind }) => kind === 'limit')
    .flatMap(({ label, points }) => points.slice(-1).map((point) => ({ ...point, label })))
    .sort((a, b) => b.y - a.y);
  /** @type {{x: number, y: number, label: string}[]} */
  const lines = [];
  for (const { x, y, label } of ends) {
    const line = { x: scales.x.getPixelForValue(x), y: scales.y.getPixelForValue(y), label };
    const above = lines.at(-1);
    if (above && line.y - above.y < lineHeight) above.label += `, ${label}`;
    else lines.push(line);
  }
  ctx.font = `12px ${token('sans')}`;
  ctx.fillStyle = token('muted');
  ctx.textAlign = 'right';
  ctx.textBaseline = 'bottom';
  for (const { x, y, label } of lines) ctx.fillText(label, x, y - 2);
}
