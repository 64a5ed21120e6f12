// Series over commits, one line each.
import { groupBy } from '../lib/collections.js';
import {
  formatClock,
  formatDay,
  formatInterval,
  formatTime,
  formatValue,
  shortCommit,
  shorten,
} from '../lib/format.js';
import { scalingLines } from '../lib/joined.js';
import { changeQuery, href } from '../lib/location.js';
import { noiseBand } from '../lib/noise.js';
import { DAY_MS } from '../lib/recent.js';
import { drawnValue, isFailing } from '../lib/series.js';
import { alignHistories } from '../lib/timeline.js';
import { token, valueAxis } from './chart.js';
import { colourOf, DASH, shapeOf } from './marks.js';
import {
  eventFlags,
  FLAG_STRIP_HEIGHT,
  GAP_STRIP_HEIGHT,
  gapMarks,
  lineMarkers,
  noiseBands,
} from './overlays.js';
import { zoomableChart } from './zoom.js';

/** @import { JoinedPoint as Point } from '../lib/joined.js' */
/** @typedef {{label: string, device: string, mark: import('./marks.js').Mark, points: Point[]}} Line */
/** @typedef {{x: number, y: number | null, point: Point, line: Line}} Datum */

/** @typedef {import('../pages/benchmark/events.js').TrendEvent} TrendEvent */

const MARKERS_PER_LINE = 15;
const PIXELS_PER_TICK = 95;
const DOTS = [1.5, 3.5];
const TOOLTIP_WIDTH = 44;

// A denser line is a smear unless it is thin, and takes many times as long to paint.
const MOST_ON_THICK_LINE = 300;

export const NO_ZOOM = { from: null, to: null, first: null, last: null };

/**
 * @param {{description: string, lines: Line[], unit: string, log: boolean, byDate: boolean,
 *   events: TrendEvent[]}} trend
 */
export function trendChart({ description, lines, unit, log, byDate, events }) {
  const { slots, positions } = alignHistories(lines.map((line) => line.points));
  const times = slots.map(({ time }) => Date.parse(time));
  const data = lines.map((line, lineIndex) =>
    line.points
      .map((point, index) => {
        const x = byDate ? Date.parse(point.time) : positions[lineIndex][index];
        return { x, y: drawnValue(point), point, line };
      })
      .sort((a, b) => a.x - b.x)
      .flatMap(withBreak),
  );
  const all = data.flat();
  const excluded = all.filter(({ point }) => point.excluded).map(({ x }) => x);
  const failed = all
    .filter(({ point }) => isFailing(point.status) && !point.excluded)
    .map(({ x }) => x);
  const flags = events.map((event, i) => {
    const position = positionOf(event, slots, times);
    return { x: byDate ? times[position] : position, number: i + 1, tone: event.tone };
  });
  const gapStrip = flags.length + failed.length + excluded.length > 0 ? GAP_STRIP_HEIGHT : 4;
  const stops = new Map(all.map(({ x, point }) => [x, point]));

  return zoomableChart({
    description,
    under: [
      noiseBands(lines.flatMap((line, index) => bands(line, data[index]))),
      eventFlags(flags),
    ],
    over: [
      lineMarkers(lines.map((line, index) => markers(line, data[index]))),
      gapMarks(failed, 'failed'),
      gapMarks(excluded, 'excluded'),
    ],
    stops: [...stops.keys()].sort((a, b) => a - b),
    describeStop: (x) => whenText(/** @type {Point} */ (stops.get(x))),
    onZoom: (from, to) =>
      zoom(
        all.filter(({ x }) => x >= from && x <= to),
        byDate,
      ),
    onReset: () => changeQuery(NO_ZOOM),
    config: {
      data: { datasets: lines.map((line, index) => dataset(line, data[index])) },
      options: {
        layout: { padding: { top: gapStrip + (flags.length > 0 ? FLAG_STRIP_HEIGHT : 0) } },
        parsing: false,
        interaction: { mode: 'nearest', intersect: true },
        scales: {
          x: byDate ? dateAxis(times) : commitAxis(slots),
          y: { ...valueAxis(unit, { log }), title: scalingTitle(all) },
        },
        plugins: { tooltip: { callbacks: tooltip(unit) } },
        onHover(_event, elements, chart) {
          chart.canvas.classList.toggle('clickable', elements.length > 0);
        },
        onClick(_event, [element]) {
          if (!element) return;
          location.hash = href(['results', data[element.datasetIndex][element.index].point.result]);
        },
      },
    },
  });
}

/**
 * It is on the canvas, so that a copied picture says it too.
 * @param {Datum[]} data
 */
function scalingTitle(data) {
  const display = data.some(({ point }) => point.scaling);
  return { display, text: 'Dotted: scaled, not measured' };
}

/**
 * Puts a gap before a point that no factor joins to the one before it.
 * @param {Datum} datum
 * @param {number} index
 * @param {Datum[]} data
 */
function withBreak(datum, index, data) {
  const [before, own] = [data[index - 1]?.point.part, datum.point.part];
  return before && own && before !== own ? [{ ...datum, y: null }, datum] : [datum];
}

/**
 * That of its commit, or else of what was measured soonest after it.
 * @param {TrendEvent} event
 * @param {Point[]} slots
 * @param {number[]} times of the slots
 */
function positionOf({ commit, time }, slots, times) {
  const own = slots.findIndex((slot) => commit && slot.commit === commit);
  if (own >= 0) return own;
  const moment = Date.parse(time);
  const soonest = Math.min(...times.filter((other) => other >= moment));
  return Number.isFinite(soonest) ? times.indexOf(soonest) : slots.length - 1;
}

/**
 * Along commits the ends are results, not times, since an old commit may have been measured today.
 * @param {Datum[]} chosen
 * @param {boolean} byDate
 */
function zoom(chosen, byDate) {
  if (chosen.length === 0) return;
  const ordered = chosen.sort(
    (a, b) => a.x - b.x || Date.parse(a.point.time) - Date.parse(b.point.time),
  );
  const [first, last] = [ordered[0], ordered[ordered.length - 1]];
  if (byDate) changeQuery({ from: first.point.time, to: new Date(last.x + 1).toISOString() });
  else changeQuery({ first: first.point.result, last: last.point.result });
}

/**
 * @param {Line} line
 * @param {Datum[]} data
 */
function markers({ mark }, data) {
  const stride = Math.ceil(data.length / MARKERS_PER_LINE);
  /** A point without a neighbour on each side ends a line, or would not show at all. */
  const endsLine = (/** @type {number} */ index) =>
    (data[index - 1]?.y ?? null) === null || (data[index + 1]?.y ?? null) === null;
  const points = data
    .filter(({ y }, index) => y !== null && (index % stride === 0 || endsLine(index)))
    .map(({ x, y, point }) => ({ x, y, isPale: Boolean(point.scaling) }));
  return { mark, radius: data.length > 8 ? 3.5 : 5.5, points };
}

/** @param {Point} point */
function whenText({ commit, time }) {
  return commit ? `${shortCommit(commit)} · ${formatTime(time)}` : formatTime(time);
}

/**
 * @param {Line} line
 * @param {Datum[]} data
 */
function bands({ mark }, data) {
  const positive = data.filter(({ y }) => y !== null && y > 0);
  return [...groupBy(positive, ({ point }) => point.part ?? '').values()].map((drawn) => {
    const points = noiseBand(drawn.map(({ y }) => Number(y))).map(({ index, ...ends }) => ({
      ...ends,
      x: drawn[index].x,
    }));
    return { colour: token(colourOf(mark)), points };
  });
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
        return last - first < 7 * DAY_MS ? [formatDay(time), formatClock(time)] : formatDay(time);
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
  /** @param {import('chart.js').ScriptableLineSegmentContext} ends */
  const borderDash = ({ p0DataIndex, p1DataIndex }) =>
    data[p0DataIndex].point.scaling || data[p1DataIndex].point.scaling ? DOTS : undefined;
  return {
    // Chart.js works out the look of every segment apart, once one has a look of its own.
    ...(data.some(({ point }) => point.scaling) && { segment: { borderDash } }),
    label,
    data,
    spanGaps: false,
    borderColor: colour,
    borderWidth: data.length > MOST_ON_THICK_LINE ? 1 : 1.75,
    borderDash: mark.dashed ? DASH : [],
    pointStyle: shape.style,
    pointRotation: shape.rotation,
    pointBackgroundColor: shape.filled ? colour : token('surface'),
    pointBorderWidth: 1.5,
    pointRadius: 0,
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

/**
 * A tooltip does not break its lines by itself.
 * @param {string} text
 */
function wrap(text) {
  return (
    shorten(text, 160).match(
      RegExp(`\\S.{0,${TOOLTIP_WIDTH - 1}}(?!\\S)|\\S{${TOOLTIP_WIDTH}}`, 'gu'),
    ) ?? []
  );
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
      if (point.scaling) {
        const value = `≈ ${formatValue(point.value, unit)}, scaled and not measured`;
        return [value, ...scalingLines(point.scaling).flatMap(wrap)];
      }
      const interval = point.low === null ? '' : ` (${formatInterval(point, unit)})`;
      return [formatValue(point.value, unit) + interval, shorten(line.device, TOOLTIP_WIDTH)];
    },
    /** @param {Item[]} items */
    footer: ([item]) => whenText(datum(item).point),
  };
}
