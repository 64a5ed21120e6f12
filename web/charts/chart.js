// What every chart shares: Chart.js, the theme's colours, and axes whose units scale.
import { h } from '../lib/dom.js';
import { formatValue } from '../lib/format.js';

/** @typedef {import('chart.js').ChartConfiguration<'line', {x: number, y: number | null}[]>} Config */

export const CROSS_STRIP_HEIGHT = 18;

/** @param {string} name of a custom property in tokens.css */
export function token(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * A chart that lives as long as its page.
 * @param {import('../routes.js').View} view
 * @param {string} description for those who cannot see it
 * @param {Config} config
 */
export function chartElement(view, description, config) {
  const canvas = h('canvas', { role: 'img', 'aria-label': description });
  view.whileShown(() => {
    /** @type {typeof import('chart.js').Chart} */
    const Chart = Reflect.get(globalThis, 'Chart');
    applyTheme(Chart.defaults);
    const chart = new Chart(canvas, config);
    return () => chart.destroy();
  });
  return h('div', { class: 'chart' }, canvas);
}

/**
 * @param {string} unit
 * @param {{log?: boolean, fromZero?: boolean}} options
 * @returns {import('chart.js').ScaleOptions<'linear' | 'logarithmic'>}
 */
export function valueAxis(unit, { log = false, fromZero = false }) {
  const look = {
    border: { display: false },
    grid: { color: token('line'), tickLength: 0 },
    ticks: {
      padding: 8,
      /** @param {string | number} value */
      callback: (value) => formatValue(value, unit, 6),
    },
  };
  if (!log) {
    const ticks = { ...look.ticks, maxTicksLimit: 7 };
    return { ...look, ticks, type: 'linear', beginAtZero: fromZero, grace: '8%' };
  }
  return {
    ...look,
    type: 'logarithmic',
    afterDataLimits(axis) {
      const margin = Math.max((axis.max / axis.min) ** 0.06, 1.05);
      axis.min /= margin;
      axis.max *= margin;
    },
    afterBuildTicks(axis) {
      axis.ticks = logTicks(axis.min, axis.max).map((value) => ({ value }));
    },
  };
}

/**
 * The sparsest round values of which at least four are in range.
 * @param {number} min
 * @param {number} max
 */
export function logTicks(min, max) {
  const first = Math.floor(Math.log10(min));
  const decades = Array.from(
    { length: Math.ceil(Math.log10(max)) - first + 1 },
    (_, i) => first + i,
  );
  for (const steps of [[1], [1, 3], [1, 2, 5], [1, 1.5, 2, 3, 5, 7]]) {
    const ticks = decades
      .flatMap((decade) => steps.map((step) => step * 10 ** decade))
      .filter((value) => value >= min && value <= max);
    if (ticks.length >= 4) return ticks;
  }
  return [0.1, 0.35, 0.65, 0.9].map((part) => Number((min * (max / min) ** part).toPrecision(3)));
}

/**
 * Marks failures above the plot, where they cannot be read as values.
 * @param {number[]} positions
 * @returns {import('chart.js').Plugin<'line'>}
 */
export function crossesAbove(positions) {
  return {
    id: 'failures',
    afterDatasetsDraw({ ctx, chartArea, scales }) {
      const y = chartArea.top - CROSS_STRIP_HEIGHT / 2;
      ctx.save();
      ctx.strokeStyle = token('bad');
      ctx.lineWidth = 2;
      ctx.beginPath();
      for (const position of positions) {
        const x = scales.x.getPixelForValue(position);
        for (const slope of [4, -4]) {
          ctx.moveTo(x - 4, y - slope);
          ctx.lineTo(x + 4, y + slope);
        }
      }
      ctx.stroke();
      ctx.restore();
    },
  };
}

/** @param {import('chart.js').Defaults} defaults */
function applyTheme(defaults) {
  defaults.animation = false;
  defaults.maintainAspectRatio = false;
  defaults.color = token('muted');
  defaults.font.family = token('sans');
  defaults.plugins.legend.display = false;
  Object.assign(defaults.plugins.tooltip, {
    backgroundColor: token('text'),
    titleColor: token('surface'),
    bodyColor: token('surface'),
    footerColor: token('surface'),
    footerFont: { weight: 'normal' },
    displayColors: false,
    padding: 10,
  });
}
