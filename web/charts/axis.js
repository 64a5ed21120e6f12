// The time against one axis of a tuning: the fastest at each value, among all that were tried.
import { formatParams, formatValue, shorten } from '../lib/format.js';
import { coverageText, isNumeric } from '../lib/tuning.js';
import { chartElement, token, valueAxis } from './chart.js';
import { GAP_STRIP_HEIGHT, gapMarks } from './overlays.js';

/** @import { Bands, Cell } from '../lib/tuning.js' */

const LOG_SCALE_SPAN = 4;

/** The most values that a small chart can show with large points, and each with its label. */
export const FEW_VALUES = 12;

/**
 * @param {Bands} bands
 * @param {Cell[]} cells
 * @param {{low: number, high: number}} range of the times, which all of a tuning's charts share
 */
export function axisChart({ axis, labels }, cells, range) {
  const failed = [...cells.keys()].filter((x) => cells[x].failed > 0 && !cells[x].fastest);
  const fastest = {
    label: axis.name,
    data: cells.map((cell, x) => ({ x, y: cell.fastest?.value ?? null })),
    showLine: isNumeric(axis),
    borderColor: token('series-0'),
    backgroundColor: token('series-0'),
    borderWidth: 2,
    pointRadius: cells.length > FEW_VALUES ? 3 : 4,
  };
  /** @type {import('chart.js').ChartOptions<'line'>['plugins']} */
  const plugins = {
    tooltip: {
      callbacks: {
        title: ([{ dataIndex }]) => `${shorten(axis.name, 30)} = ${labels[dataIndex]}`,
        label: ({ parsed }) => formatValue(parsed.y, 'ns'),
        afterLabel: ({ dataIndex }) =>
          Object.entries(cells[dataIndex].fastest?.configuration ?? {}).map((entry) =>
            shorten(formatParams(Object.fromEntries([entry])), 36),
          ),
        footer: ([{ dataIndex }]) => coverageText(cells[dataIndex]),
      },
    },
  };
  return chartElement({
    description: `The fastest time at each value of ${axis.name}. The table has the numbers.`,
    under: [otherLooks(cells)],
    over: [gapMarks(failed, 'failed')],
    config: {
      data: { datasets: [fastest] },
      options: {
        layout: { padding: { top: GAP_STRIP_HEIGHT } },
        interaction: { mode: 'nearest', axis: 'x', intersect: false },
        scales: { x: bandAxis(labels), y: timeAxis(range) },
        plugins,
      },
    },
  });
}

/**
 * Those that fall on the same pixel are painted once, for there can be 100,000.
 * @param {Cell[]} cells
 * @returns {import('./chart.js').Painter}
 */
function otherLooks(cells) {
  return ({ ctx, chartArea, scales }) => {
    const width = Math.max(1, Math.min(10, chartArea.width / cells.length - 1));
    ctx.fillStyle = token('muted');
    ctx.globalAlpha = 0.4;
    for (const [index, { tried }] of cells.entries()) {
      const left = scales.x.getPixelForValue(index) - width / 2;
      const times = tried.flatMap(({ value }) => value ?? []);
      for (const y of new Set(times.map((time) => Math.round(scales.y.getPixelForValue(time))))) {
        if (y >= chartArea.top) ctx.fillRect(left, y - 0.75, width, 1.5);
      }
    }
  };
}

/**
 * Values are evenly spaced, which suits both texts and powers of two.
 * @param {string[]} labels
 * @returns {import('chart.js').ScaleOptions<'linear'>}
 */
function bandAxis(labels) {
  return {
    type: 'linear',
    min: -0.5,
    max: labels.length - 0.5,
    border: { color: token('line-strong') },
    grid: { drawOnChartArea: false, color: token('line-strong') },
    afterBuildTicks(axis) {
      axis.ticks = labels.map((_, value) => ({ value }));
    },
    ticks: {
      autoSkip: labels.length > FEW_VALUES,
      autoSkipPadding: 12,
      maxRotation: labels.length > FEW_VALUES ? 0 : 60,
      callback: (index) => shorten(labels[Number(index)], 16),
    },
  };
}

/** @param {{low: number, high: number}} range */
function timeAxis({ low, high }) {
  const axis = valueAxis('ns', { log: high > LOG_SCALE_SPAN * low });
  return { ...axis, min: low, max: high, ticks: { ...axis.ticks, includeBounds: false } };
}
