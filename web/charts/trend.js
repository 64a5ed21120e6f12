// Series over commits, one line each.
import {
  formatClock,
  formatDay,
  formatInterval,
  formatTime,
  formatValue,
  shortCommit,
  shorten,
} from '../lib/format.js';
import { changeQuery, href } from '../lib/location.js';
import { noiseBand } from '../lib/noise.js';
import { isFailing } from '../lib/series.js';
import { alignHistories } from '../lib/timeline.js';
import { chartElement, crossesAbove, CROSS_STRIP_HEIGHT, token, valueAxis } from './chart.js';
import { colourOf, DASH, shapeOf } from './marks.js';
import { dragToZoom, eventFlags, FLAG_STRIP_HEIGHT, noiseBands } from './overlays.js';

/** @import { Point } from '../lib/types.js' */
/** @typedef {{label: string, device: string, mark: import('./marks.js').Mark, points: Point[]}} Line */
/** @typedef {{x: number, y: number | null, point: Point, line: Line}} Datum */

const MARKERS_PER_LINE = 15;
const PIXELS_PER_TICK = 95;

/**
 * @param {import('../routes.js').View} view
 * @param {{description: string, lines: Line[], unit: string, log: boolean, byDate: boolean,
 *   events: import('../pages/benchmark/events.js').TrendEvent[]}} trend
 */
export function trendChart(view, { description, lines, unit, log, byDate, events }) {
  const { slots, positions } = alignHistories(lines.map((line) => line.points));
  const times = slots.map(({ time }) => Date.parse(time));
  const data = lines.map((line, lineIndex) =>
    line.points
      .map((point, index) => {
        const y = point.status === 'ok' && !point.excluded ? point.value : null;
        return { x: byDate ? Date.parse(point.time) : positions[lineIndex][index], y, point, line };
      })
      .sort((a, b) => a.x - b.x),
  );
  const failures = data.flat().filter(({ point }) => isFailing(point.status));
  const flags = events.map(({ time, commit, tone }, i) => {
    const own = slots.findIndex((slot) => commit && slot.commit === commit);
    const slot = own >= 0 ? own : times.findIndex((other) => other >= Date.parse(time));
    const position = slot < 0 ? slots.length - 1 : slot;
    return { x: byDate ? times[position] : position, number: i + 1, tone };
  });
  const top =
    flags.length > 0
      ? CROSS_STRIP_HEIGHT + FLAG_STRIP_HEIGHT
      : failures.length > 0
        ? CROSS_STRIP_HEIGHT
        : 4;

  return chartElement(view, description, {
    type: 'line',
    data: { datasets: lines.map((line, index) => dataset(line, data[index])) },
    plugins: [
      noiseBands(lines.map((line, index) => band(line, data[index]))),
      eventFlags(flags),
      crossesAbove(failures.map(({ x }) => x)),
      dragToZoom((from, to) => zoom(data.flat().filter(({ x }) => x >= from && x <= to))),
    ],
    options: {
      layout: { padding: { top } },
      parsing: false,
      interaction: { mode: 'nearest', intersect: true },
      scales: { x: byDate ? dateAxis(times) : commitAxis(slots), y: valueAxis(unit, { log }) },
      plugins: { tooltip: { callbacks: tooltip(unit) } },
      onHover(_event, elements, chart) {
        chart.canvas.classList.toggle('clickable', elements.length > 0);
      },
      onClick(_event, [element]) {
        if (!element) return;
        location.hash = href(['results', data[element.datasetIndex][element.index].point.result]);
      },
    },
  });
}

/** @param {Datum[]} chosen */
function zoom(chosen) {
  const times = chosen.map(({ point }) => Date.parse(point.time)).sort((a, b) => a - b);
  if (times.length === 0) return;
  const [from, to] = [times[0], times[times.length - 1] + 1].map((time) =>
    new Date(time).toISOString(),
  );
  changeQuery({ from, to });
}

/**
 * @param {Line} line
 * @param {Datum[]} data
 */
function band({ mark }, data) {
  const drawn = data.filter(({ y }) => y !== null && y > 0);
  const points = noiseBand(drawn.map(({ y }) => Number(y))).map((ends, i) => ({
    ...ends,
    x: drawn[i].x,
  }));
  return { colour: token(colourOf(mark)), points };
}

/**
 * @param {number[]} times
 * @returns {import('chart.js').ScaleOptions<'linear'>}
 */
function dateAxis(times) {
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const margin = Math.max((last - first) / 60, 1000);
  return {
    type: 'linear',
    min: first - margin,
    max: last + margin,
    border: { color: token('line-strong') },
    grid: { drawOnChartArea: false, color: token('line-strong') },
    ticks: {
      maxRotation: 0,
      maxTicksLimit: 9,
      includeBounds: false,
      callback(value) {
        const time = new Date(value).toISOString();
        return last - first < 7 * 864e5 ? [formatDay(time), formatClock(time)] : formatDay(time);
      },
    },
  };
}

/**
 * @param {Line} line
 * @param {Datum[]} data
 */
function dataset({ label, mark }, data) {
  const colour = token(colourOf(mark));
  const shape = shapeOf(mark);
  const stride = Math.ceil(data.length / MARKERS_PER_LINE);
  const radius = data.length > 8 ? 3.5 : 5.5;
  /** A point without a neighbour on each side ends a line, or would not show at all. */
  const endsLine = (/** @type {number} */ index) =>
    [data[index - 1], data[index + 1]].some((neighbour) => !neighbour || neighbour.y === null);

  return {
    label,
    data,
    spanGaps: false,
    borderColor: colour,
    borderWidth: 1.75,
    borderDash: mark.dashed ? DASH : [],
    pointStyle: shape.style,
    pointRotation: shape.rotation,
    pointBackgroundColor: shape.filled ? colour : token('surface'),
    pointBorderWidth: 1.5,
    pointRadius: data.map((_, index) => (index % stride === 0 || endsLine(index) ? radius : 0)),
    pointHoverRadius: 7,
    pointHitRadius: 10,
  };
}

/**
 * @param {Point[]} slots
 * @returns {import('chart.js').ScaleOptions<'linear'>}
 */
function commitAxis(slots) {
  const last = slots.length - 1;
  const margin = Math.max(0.4, last / 60);
  return {
    type: 'linear',
    min: -margin,
    max: last + margin,
    border: { color: token('line-strong') },
    grid: { drawOnChartArea: false, color: token('line-strong') },
    afterBuildTicks(axis) {
      const room = Math.max(2, Math.floor(axis.chart.width / PIXELS_PER_TICK) - 1);
      const stride = Math.ceil(slots.length / room);
      axis.ticks = slots
        .map((_, value) => ({ value }))
        .filter(({ value }) => (last - value) % stride === 0);
    },
    ticks: {
      maxRotation: 0,
      autoSkip: false,
      callback(position) {
        const { time, commit } = slots[Number(position)];
        return [formatDay(time), commit ? shortCommit(commit) : formatClock(time)];
      },
    },
  };
}

/** @param {string} unit */
function tooltip(unit) {
  /** @typedef {import('chart.js').TooltipItem<'line'>} Item */
  const datum = (/** @type {Item} */ item) => /** @type {Datum} */ (item.raw);
  return {
    /** @param {Item[]} items */
    title: ([item]) => shorten(datum(item).line.label, 40),
    /** @param {Item} item */
    label(item) {
      const { point, line } = datum(item);
      const interval = point.low === null ? '' : ` (${formatInterval(point, unit)})`;
      return [formatValue(point.value, unit) + interval, shorten(line.device, 44)];
    },
    /** @param {Item[]} items */
    footer([item]) {
      const { commit, time } = datum(item).point;
      return commit ? `${shortCommit(commit)} · ${formatTime(time)}` : formatTime(time);
    },
  };
}
