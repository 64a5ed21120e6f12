// One result's samples in the order they were taken, which shows drift as well as spread.
import { formatNumber, formatValue, plural } from '../lib/format.js';
import { chartElement, token, valueAxis } from './chart.js';

export const MOST_SAMPLES_DRAWN = 4000;

/** @param {{samples: number[], median: number | null, unit: string}} result */
export function samplesChart({ samples, median, unit }) {
  const dots = {
    data: thinned(samples.map((y, index) => ({ x: index + 1, y }))),
    showLine: false,
    pointRadius: samples.length > 200 ? 1.75 : 3,
    pointBorderWidth: 0,
    pointBackgroundColor: token('series-0'),
  };
  const medianLine = {
    data: [0, samples.length + 1].map((x) => ({ x, y: median })),
    borderColor: token('text'),
    borderWidth: 1,
    borderDash: [5, 4],
    pointRadius: 0,
    pointHoverRadius: 0,
  };

  return chartElement({
    description: `${plural(samples.length, 'sample')} in the order taken`,
    config: {
      data: { datasets: [medianLine, dots] },
      options: {
        interaction: { mode: 'nearest', intersect: false },
        scales: {
          x: {
            type: 'linear',
            min: 0,
            max: samples.length + 1,
            border: { color: token('line-strong') },
            grid: { display: false },
            ticks: { precision: 0, maxRotation: 0, maxTicksLimit: 10, includeBounds: false },
          },
          y: valueAxis(unit, {}),
        },
        plugins: {
          tooltip: {
            filter: (item) => item.datasetIndex === 1,
            callbacks: {
              title: ([item]) => (item ? `Sample ${formatNumber(item.parsed.x)}` : ''),
              label: (item) => formatValue(item.parsed.y, unit),
            },
          },
        },
      },
    },
  });
}

/**
 * Keeps the lowest and highest of each stretch, so that no outlier disappears.
 * @param {{x: number, y: number}[]} points
 */
function thinned(points) {
  if (points.length <= MOST_SAMPLES_DRAWN) return points;
  const stretch = Math.ceil((2 * points.length) / MOST_SAMPLES_DRAWN);
  const kept = [];
  for (let start = 0; start < points.length; start += stretch) {
    const sorted = points.slice(start, start + stretch).sort((a, b) => a.y - b.y);
    kept.push(sorted[0], sorted[sorted.length - 1]);
  }
  return kept;
}
