// What every chart shares: Chart.js, the theme's colours, and axes whose units scale.
import { h } from '../lib/dom.js';
import { formatValue } from '../lib/format.js';
import { Component, createElement, createRef } from '../vendor/preact.js';

/** @typedef {{x: number, y: number | null}[]} Data */
/** @typedef {import('chart.js').Chart<'line', any>} Chart */
/** @typedef {(chart: Chart) => void} Painter */

/**
 * @typedef {object} Picture
 * @property {string} description for those who cannot see it
 * @property {Pick<import('chart.js').ChartConfiguration<'line', Data>, 'data' | 'options'>} config
 * @property {Painter[]} [under] the lines
 * @property {Painter[]} [over] them
 */

/** @param {string} name of a custom property in tokens.css */
export function token(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** Chart.js is a third of the dashboard's size, so only pages with charts fetch it. */
export function loadCharts() {
  return import(new URL('../vendor/chart.js', import.meta.url).href);
}

/** @returns {typeof import('chart.js').Chart & {helpers: typeof import('chart.js/helpers')}} */
export function chartLibrary() {
  return Reflect.get(globalThis, 'Chart');
}

/**
 * A chart that outlives its page's redraws, and takes each one's data.
 * @template {Picture} Props
 * @extends {Component<Props>}
 */
export class ChartView extends Component {
  canvas = createRef();

  /** @type {Chart | undefined} */
  chart;

  /** @type {Props} what is on the canvas, which may be behind `props` */
  drawn = this.props;

  componentDidMount() {
    const Chart = chartLibrary();
    /** @type {import('chart.js').Plugin<'line'>} */
    const painters = {
      id: 'painters',
      beforeDatasetsDraw: (chart) => paintAll(chart, this.drawn.under ?? []),
      afterDatasetsDraw: (chart) => paintAll(chart, this.paintersOver()),
    };
    applyTheme(Chart.defaults);
    this.chart = new Chart(this.canvas.current, {
      type: 'line',
      ...this.drawn.config,
      plugins: [painters],
    });
  }

  componentDidUpdate() {
    this.catchUp();
  }

  catchUp() {
    if (!this.chart || this.drawn.config === this.props.config) return;
    this.drawn = this.props;
    applyTheme(chartLibrary().defaults);
    Object.assign(this.chart, this.drawn.config);
    this.chart.update('none');
  }

  componentWillUnmount() {
    this.chart?.destroy();
    this.chart = undefined;
  }

  paintersOver() {
    return this.drawn.over ?? [];
  }

  /** @returns {Record<string, unknown>} */
  attributes() {
    return { role: 'img', 'aria-label': this.props.description };
  }

  /** @returns {import('../lib/dom.js').Child} */
  render() {
    return h('div', { class: 'chart' }, h('canvas', { ...this.attributes(), ref: this.canvas }));
  }
}

/** @param {Picture} picture */
export function chartElement(picture) {
  return createElement(ChartView, picture);
}

/**
 * @param {Chart} chart
 * @param {Painter[]} painters
 */
function paintAll(chart, painters) {
  for (const paint of painters) {
    chart.ctx.save();
    paint(chart);
    chart.ctx.restore();
  }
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
