// The trend chart with its controls, its legend and the table behind it.
import { swatch } from '../../charts/marks.js';
import { NO_ZOOM, trendChart } from '../../charts/trend.js';
import { linkButton } from '../../components/buttons.js';
import { dropdown, segmented, toggle } from '../../components/controls.js';
import { card, notice } from '../../components/layout.js';
import { emptyState } from '../../components/states.js';
import { userText } from '../../components/values.js';
import { compareText, distinct } from '../../lib/collections.js';
import { h } from '../../lib/dom.js';
import { shorten } from '../../lib/format.js';
import { joinEntries } from '../../lib/joined.js';
import { currentLocation, hrefWith } from '../../lib/location.js';
import { drawnValue, isFailing } from '../../lib/series.js';
import { byDevice, hiddenSeries } from './entries.js';
import { eventList, eventsInView, flagged } from './events.js';
import { pointsTable } from './points.js';

/** @import { Entry } from './entries.js' */
/** @import { JoinedPoint as Point } from '../../lib/joined.js' */

// Beyond this ratio a linear axis presses the fast variants into one line.
const WIDEST_LINEAR_SPREAD = 20;

/**
 * @param {import('../../routes.js').View} view
 * @param {Entry[]} entries
 * @param {import('./events.js').TrendEvent[]} allEvents
 * @param {boolean} [hasJoins] only if `entries` are all the series of their case
 */
export function trendCard(view, entries, allEvents, hasJoins = false) {
  const { query } = view;
  const measured = entries.filter(({ series }) => series.latest.purpose === 'track');
  const isJoined = hasJoins && query.get('history') === 'joined';
  const tracked = isJoined ? joinEntries(measured) : measured;
  if (tracked.length === 0) {
    const text = 'This case has only trials, which stay off the trend line. They are listed below.';
    return card({ title: 'Trend' }, emptyState('h3', 'No tracked results', text));
  }

  const branches = distinct(tracked.flatMap((entry) => entry.tracked.map(({ branch }) => branch)));
  const branch = branches.find((name) => name && name === query.get('branch')) ?? '';
  const hidden = hiddenSeries(query);
  const lines = tracked
    .filter(({ series }) => !hidden.includes(series.id))
    .map((entry) => ({
      ...entry,
      points: entry.tracked.filter((point) => !branch || point.branch === branch),
    }));
  const points = lines.flatMap((line) => line.points);
  const values = points.flatMap((point) => drawnValue(point) ?? []);
  const canLog = values.every((value) => value > 0);
  const log = canLog && (query.get('scale') ?? defaultScale(values)) === 'log';
  const asTable = query.get('as') === 'table';
  const byDate = query.get('x') === 'date';
  const { metric, unit } = entries[0].series;
  const asRate = !asTable && unit === 'ns' && query.get('y') === 'throughput';
  const isZoomed = Object.keys(NO_ZOOM).some((end) => currentLocation().query.has(end));
  const isNarrowed = isZoomed || Date.parse(query.get('to') ?? '') < Date.now();
  const controls = [
    isZoomed && linkButton(hrefWith(NO_ZOOM), 'Reset zoom'),
    branches.length > 1 && branchChooser(branches, branch),
    hasJoins &&
      choice('History', 'history', ['Measured', 'Joined'], isJoined ? 'joined' : 'measured'),
    !asTable && choice('Along', 'x', ['Commit', 'Date'], byDate ? 'date' : 'commit'),
    !asTable &&
      unit === 'ns' &&
      choice('Show', 'y', ['Time', 'Throughput'], asRate ? 'throughput' : 'time'),
    !asTable && canLog && choice('Scale', 'scale', ['Linear', 'Log'], log ? 'log' : 'linear'),
    choice('Show as', 'as', ['Chart', 'Table'], asTable ? 'table' : 'chart'),
  ];

  const events = eventsInView(allEvents, measured, isNarrowed);
  const isScaled = points.some(({ scaling }) => scaling);
  const description = `Trend of ${metric} by variant${isScaled ? ', partly scaled' : ''}. The Table button lists its points.`;
  const chart = () =>
    values.length > 0
      ? trendChart({
          description,
          log,
          byDate,
          events: flagged(events, query),
          ...(asRate ? asThroughput(lines) : { lines, unit }),
        })
      : emptyState('h3', 'Nothing to draw', 'None of the chosen series has a result that is OK.');
  return card(
    { title: 'Trend', note: note(entries[0], asTable ? [] : points, asRate), controls },
    isScaled && scalingNotice(asTable),
    asTable ? pointsTable(lines, query, 'points') : chart(),
    legend(tracked, hidden),
    eventList(events, measured, query, isNarrowed),
  );
}

/** @param {boolean} asTable */
function scalingNotice(asTable) {
  const which = asTable ? 'Values with ≈' : 'Dotted lines and pale marks';
  const text = `${which} are results from an earlier driver, toolkit or device, times the factor that was measured at the move.`;
  return notice('plain', 'Some values are scaled, not measured', text);
}

/**
 * In bytes where every result declares them, and otherwise in calls.
 * @param {(Entry & {points: Point[]})[]} lines
 */
function asThroughput(lines) {
  const hasBytes = lines.every(({ points }) =>
    points.every((point) => point.bytes || drawnValue(point) === null),
  );
  const converted = lines.map((line) => {
    const points = line.points.map((point) => {
      /** @param {number | null} time */
      const rate = (time) => time && (hasBytes ? Number(point.bytes) : 1e9) / time;
      return { ...point, value: rate(point.value), low: rate(point.high), high: rate(point.low) };
    });
    return { ...line, points };
  });
  return { lines: converted, unit: hasBytes ? 'GB/s' : 'calls/s' };
}

/** @param {number[]} values */
function defaultScale(values) {
  const lowest = values.reduce((a, b) => Math.min(a, b), Infinity);
  return values.some((value) => value > lowest * WIDEST_LINEAR_SPREAD) ? 'log' : 'linear';
}

/**
 * @param {Entry} entry
 * @param {Point[]} drawn
 * @param {boolean} asRate
 */
function note({ series }, drawn, asRate) {
  const direction = series.higher_is_better || asRate ? 'higher' : 'lower';
  const metric = asRate
    ? 'Throughput'
    : series.metric === 'time'
      ? 'Time'
      : shorten(series.metric, 40);
  const sentences = [
    `${metric}; ${direction} is better.`,
    drawn.some(({ status, excluded }) => isFailing(status) && !excluded) && '✕ marks a failure.',
    drawn.some(({ excluded }) => excluded) && '○ marks an excluded result.',
    drawn.length > 1 && 'Drag to zoom.',
  ];
  return sentences.filter(Boolean).join(' ');
}

/**
 * @param {string} label
 * @param {string} parameter
 * @param {string[]} labels
 * @param {string} selected
 */
function choice(label, parameter, labels, selected) {
  const options = labels.map((text) => ({ value: text.toLowerCase(), label: text }));
  return segmented({ label, parameter, options, selected });
}

/**
 * @param {(string | null)[]} branches
 * @param {string} selected
 */
function branchChooser(branches, selected) {
  const names = branches.flatMap((name) => name || []).sort(compareText);
  const options = [{ value: '', label: 'All' }, ...names.map((value) => ({ value, label: value }))];
  return dropdown({ label: 'Branch', parameter: 'branch', options, selected });
}

/**
 * @param {Entry[]} entries
 * @param {number[]} hidden series ids
 */
function legend(entries, hidden) {
  /** @param {Entry} entry */
  const item = ({ series: { id }, mark, label, tracked }) => {
    const shown = !hidden.includes(id);
    const next = shown ? [...hidden, id] : hidden.filter((other) => other !== id);
    const changes = { hide: next.join('.') || null };
    const remark =
      tracked.some(({ scaling }) => scaling) && h('em', { class: 'detail' }, ' partly scaled');
    return toggle(`legend-${id}`, shown, changes, swatch(mark), userText(label, 40), remark);
  };
  return h(
    'div',
    { class: 'legend' },
    byDevice(entries).map(([device, members]) =>
      h(
        'div',
        { role: 'group', 'aria-label': device },
        h('div', { class: 'detail' }, userText(device)),
        members.map(item),
      ),
    ),
  );
}
