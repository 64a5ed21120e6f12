// Every case of a benchmark on every device, each as a small chart of its variants.
import { periodChooser } from '../../components/controls.js';
import { card } from '../../components/layout.js';
import { sparklines } from '../../components/sparkline.js';
import { rowsShown, showMore, table } from '../../components/table.js';
import { recentBadge, stateBadge, userText } from '../../components/values.js';
import { compareText, distinct } from '../../lib/collections.js';
import { h } from '../../lib/dom.js';
import { MISSING, shorten } from '../../lib/format.js';
import { hrefWith } from '../../lib/location.js';
import { median } from '../../lib/noise.js';
import { DAY_MS, daysOf, mostChanged } from '../../lib/recent.js';
import { drawnValue, isFailing, measureOf, variantLabel } from '../../lib/series.js';
import { loadPoints } from './entries.js';

/** @import { Case } from '../../lib/series.js' */
/** @import { Point, Series } from '../../lib/types.js' */

const POINTS = 60;
const FEWEST_DAYS_DRAWN = 30;
const TONES = { slower: 'bad', same: 'plain', faster: 'good' };

/**
 * @param {Case[]} cases
 * @param {Series[]} series those of the chosen measure
 * @param {URLSearchParams} query
 */
export async function gridCard(cases, series, query) {
  const wanted = new Set(series);
  const all = cases
    .map((one) => ({ ...one, series: one.series.filter((member) => wanted.has(member)) }))
    .filter((one) => one.series.length > 0);
  const count = rowsShown(query, 'cases');
  // Where not all fit, no case with news may be among those left out.
  if (all.length > count) all.sort((a, b) => Number(hasNews(b.series)) - Number(hasNews(a.series)));
  const rows = all.slice(0, count);

  const days = daysOf(query);
  const daysDrawn = Math.max(2 * days, FEWEST_DAYS_DRAWN);
  const newest = series.reduce((most, { latest }) => Math.max(most, Date.parse(latest.time)), 0);
  const points = await loadPoints(
    rows.flatMap((row) => row.series.map(({ id }) => id)),
    { max_points: POINTS, since: new Date(Math.max(newest - daysDrawn * DAY_MS, 0)).toISOString() },
  );
  const devices = distinct(series.map(({ device }) => device)).sort(compareText);
  /** @type {import('../../components/table.js').Column<Case>[]} */
  const columns = [
    { title: 'Case', key: ({ key }) => key, cell: ({ label }) => userText(label) },
    ...devices.map((device) => ({
      title: shorten(device, 40),
      cell: (/** @type {Case} */ row) => tile(row, device, points),
    })),
  ];
  const note = `${daysDrawn} days, with each variant against its own usual level. The figure is the period's change.`;
  return card(
    { title: 'All cases', note, controls: periodChooser(days) },
    h('div', { class: 'grid' }, table(columns, rows), showMore('cases', rows.length, all.length)),
  );
}

/** @param {Series[]} series */
function hasNews(series) {
  return series.some(
    ({ latest, change }) => isFailing(latest.status) || (change && change.direction !== 'same'),
  );
}

/**
 * @param {Case} row
 * @param {string} device
 * @param {Map<number, Point[]>} points
 */
function tile({ key, label, params, series: all }, device, points) {
  const series = all.filter((one) => one.device === device);
  if (series.length === 0) return MISSING;
  const failing = series.find(({ latest }) => isFailing(latest.status));
  const changed = mostChanged(series);
  const lines = series.map(({ id, change }) => {
    const values = (points.get(id) ?? []).flatMap((point) => drawnValue(point) ?? []);
    const usual = Math.abs(median(values)) || 1;
    return {
      values: values.map((value) => value / usual),
      tone: TONES[change?.direction ?? 'same'],
    };
  });
  const link = {
    class: `tile ${failing ? 'bad' : TONES[changed?.change.direction ?? 'same']}`,
    href: hrefWith({ view: null, case: key, measure: measureOf(series[0]) }),
    title: `${label} on ${device}`,
    onclick: () => scrollTo(0, 0),
  };
  /** @param {Series} one */
  const name = (one) => h('span', { class: 'detail' }, userText(variantLabel(one, params), 28));
  return h(
    'a',
    link,
    sparklines(lines, { width: 220, height: 56, class: 'sparkline' }),
    failing && h('span', {}, stateBadge(failing.latest.status), name(failing)),
    changed && h('span', {}, recentBadge(changed.change), name(changed)),
    !changed && !failing && h('span', { class: 'detail' }, 'No change to tell'),
  );
}
