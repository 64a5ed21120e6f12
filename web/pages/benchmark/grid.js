// Every case of a benchmark on every device, each as a small chart of its variants.
import { periodChooser } from '../../components/controls.js';
import { card } from '../../components/layout.js';
import { sparklines } from '../../components/sparkline.js';
import { rowsShown, showMore, table } from '../../components/table.js';
import { badge, recentBadge, stateBadge, userText } from '../../components/values.js';
import { getAll } from '../../lib/api.js';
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
const TONES = ['bad', 'warn', 'good', 'plain'];

/**
 * @param {Case[]} cases
 * @param {Series[]} series those of the chosen measure
 * @param {URLSearchParams} query
 */
export async function gridCard(cases, series, query) {
  const { project, benchmark } = series[0];
  const open = await getAll('regressions', { project, benchmark, kind: 'slower', state: 'open' });
  const regressed = new Set(open.flatMap((regression) => regression.series));
  /** @param {Case} one */
  const hasNews = (one) => one.series.some((member) => toneOf(member, regressed) !== 'plain');
  const wanted = new Set(series);
  const all = cases
    .map((one) => ({ ...one, series: one.series.filter((member) => wanted.has(member)) }))
    .filter((one) => one.series.length > 0);
  const count = rowsShown(query, 'cases');
  // Where not all fit, no case with news may be among those left out.
  if (all.length > count) all.sort((a, b) => Number(hasNews(b)) - Number(hasNews(a)));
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
      cell: (/** @type {Case} */ row) => tile(row, device, points, regressed),
    })),
  ];
  const note = `Each line is a variant over ${daysDrawn} days. The figure is the largest change in the period.`;
  return card(
    { title: 'All cases', note, controls: periodChooser(days) },
    h('div', { class: 'grid' }, table(columns, rows), showMore('cases', rows.length, all.length)),
  );
}

/**
 * @param {Series} series
 * @param {Set<number>} regressed the series of open regressions, which may be older than the period
 */
function toneOf({ id, latest, change }, regressed) {
  if (isFailing(latest.status) || change?.direction === 'slower') return 'bad';
  if (regressed.has(id)) return 'warn';
  return change?.direction === 'faster' ? 'good' : 'plain';
}

/**
 * @param {Case} row
 * @param {string} device
 * @param {Map<number, {points: Point[]}>} points
 * @param {Set<number>} regressed
 */
function tile({ key, label, params, series: all }, device, points, regressed) {
  const series = all.filter((one) => one.device === device);
  if (series.length === 0) return MISSING;
  const lines = series.map((one) => {
    const values = (points.get(one.id)?.points ?? [])
      .filter(({ branch }) => branch === one.main_line)
      .flatMap((point) => drawnValue(point) ?? []);
    const usual = Math.abs(median(values)) || 1;
    return { values: values.map((value) => value / usual), tone: toneOf(one, regressed) };
  });
  const link = {
    class: `tile ${TONES.find((tone) => lines.some((line) => line.tone === tone))}`,
    href: hrefWith({ view: null, case: key, measure: measureOf(series[0]) }),
    title: `${label} on ${device}`,
    onclick: () => scrollTo(0, 0),
  };
  /**
   * @param {import('../../lib/dom.js').Child} mark
   * @param {Series} one
   */
  const caption = (mark, one) =>
    h('span', {}, mark, h('span', { class: 'detail' }, userText(variantLabel(one, params), 28)));
  const failing = series.find(({ latest }) => isFailing(latest.status));
  const unfixed = series.find((one) => toneOf(one, regressed) === 'warn');
  const changed = mostChanged(series);
  const captions = [
    failing && caption(stateBadge(failing.latest.status), failing),
    changed &&
      (!unfixed || changed.change.direction !== 'same') &&
      caption(recentBadge(changed.change), changed),
    unfixed && caption(badge('warn', 'warning', 'Open regression'), unfixed),
  ].filter(Boolean);
  return h(
    'a',
    link,
    sparklines(lines, { width: 260, height: 56, class: 'sparkline' }),
    captions.length > 0
      ? captions
      : h('span', { class: 'detail' }, 'Too few results in the period'),
  );
}
