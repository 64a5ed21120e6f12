// The series that the benchmark page shows, each with its name, its mark and its points.
import { swatch } from '../../charts/marks.js';
import { userText } from '../../components/values.js';
import { get } from '../../lib/api.js';
import { compareText, groupBy } from '../../lib/collections.js';
import { h } from '../../lib/dom.js';
import { href } from '../../lib/location.js';
import { isOnCpu, variantLabel } from '../../lib/series.js';

/** @import { JoinedPoint, Scale } from '../../lib/joined.js' */
/** @import { Params, Point, Series } from '../../lib/types.js' */

/**
 * @typedef {object} Entry
 * @property {Series} series
 * @property {string} label
 * @property {string} device with the method of measuring
 * @property {import('../../charts/marks.js').Mark} mark
 * @property {JoinedPoint[]} tracked
 * @property {Scale[]} scales of those, if the history is joined
 * @property {Point[]} trials
 */

const MOST_POINTS = 1000;
const MOST_TRIALS = 200;
const SERIES_AT_ONCE = 100;

// Several replies are made and read side by side, where one large one would be waited for.
const POINTS_AT_ONCE = 3000;

/**
 * CPU first; then variants in the order that they were first stored, which is their author's.
 * @param {Series[]} series
 * @param {Params} caseParams
 * @param {URLSearchParams} query
 * @returns {Promise<Entry[]>}
 */
export async function loadEntries(series, caseParams, query) {
  const ordered = [...series].sort(
    (a, b) =>
      Number(isOnCpu(b)) - Number(isOnCpu(a)) ||
      compareText(a.device, b.device) ||
      compareText(a.method, b.method) ||
      a.id - b.id,
  );
  const zoom = {
    since: query.get('from'),
    until: query.get('to'),
    first: query.get('first'),
    last: query.get('last'),
  };
  const history = query.get('history') === 'joined' ? 'joined' : null;
  // A hidden series may have points for a joined line that is shown.
  const hidden = history ? [] : hiddenSeries(query);
  const ids = ordered.map(({ id }) => id);
  const [tracked, trials] = await Promise.all([
    loadPoints(
      ids.filter((id) => !hidden.includes(id)),
      { max_points: MOST_POINTS, history, ...zoom },
    ),
    loadPoints(ids, { max_points: MOST_TRIALS, purpose: 'trial' }),
  ]);
  return ordered.map((one, index) => ({
    series: one,
    label: variantLabel(one, caseParams),
    device: one.method ? `${one.device} · ${one.method}` : one.device,
    mark: { index, dashed: isOnCpu(one) },
    tracked: tracked.get(one.id)?.points ?? [],
    scales: tracked.get(one.id)?.scales ?? [],
    trials: trials.get(one.id)?.points ?? [],
  }));
}

/** @param {URLSearchParams} query */
export function hiddenSeries(query) {
  return (query.get('hide') ?? '').split('.').filter(Boolean).map(Number);
}

/**
 * @param {number[]} ids
 * @param {import('../../lib/api.js').Query & {max_points: number}} filter
 */
export async function loadPoints(ids, filter) {
  const batch = Math.min(SERIES_AT_ONCE, Math.floor(POINTS_AT_ONCE / filter.max_points));
  /** @type {Promise<{items: {series: number, points: Point[], scales?: Scale[]}[]}>[]} */
  const requests = [];
  for (let first = 0; first < ids.length; first += batch) {
    requests.push(get('points', { ...filter, series: ids.slice(first, first + batch).join(',') }));
  }
  const items = (await Promise.all(requests)).flatMap((reply) => reply.items);
  return new Map(items.map((item) => [item.series, item]));
}

/** @param {Entry[]} entries */
export function byDevice(entries) {
  return [...groupBy(entries, ({ device }) => device)];
}

/**
 * The entry's mark and name, leading to one of its results.
 * @param {Entry} entry
 * @param {Point} point
 */
export function resultLink({ mark, label }, { result }) {
  const attributes = { href: href(['results', result]) };
  return h('span', { class: 'marked' }, swatch(mark), h('a', attributes, userText(label)));
}
