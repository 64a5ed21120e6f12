// One benchmark, a case at a time: its trend, its variants and its trials.
import { dropdown, segmented } from '../components/controls.js';
import { notice, pageHeading } from '../components/layout.js';
import { userText } from '../components/values.js';
import { ApiError, get, getAll } from '../lib/api.js';
import { distinct } from '../lib/collections.js';
import { h } from '../lib/dom.js';
import { plural, shorten } from '../lib/format.js';
import { hrefWith } from '../lib/location.js';
import { shortKernelName } from '../lib/names.js';
import { findCases, isFailing, measureOf } from '../lib/series.js';
import { loadEntries } from './benchmark/entries.js';
import { trialsCard } from './benchmark/points.js';
import { studyCards } from './benchmark/studies.js';
import { trendCard } from './benchmark/trend.js';
import { variantsCard } from './benchmark/variants.js';

/** @import { Case } from '../lib/series.js' */
/** @import { Series } from '../lib/types.js' */

const FAILURES_LINKED = 6;

/**
 * A series whose results are all excluded has no latest one. It shows as a gap, which leads to them.
 * @param {Omit<Series, 'latest'> & {latest: Series['latest'] | null}} series
 * @returns {Promise<Series>}
 */
async function withLatest({ latest, ...series }) {
  if (latest) return { ...series, latest };
  const { items } = await get(`series/${series.id}/points`, { purpose: 'all', max_points: 5 });
  const gap = { status: 'skipped', reason: 'Its results are excluded.' };
  const unknown = { value: null, low: null, high: null, bytes: null, flops: null };
  return { ...series, latest: { ...items.at(-1), ...gap, ...unknown } };
}

/** @param {import('../routes.js').View} view */
export async function benchmarkPage(view) {
  const { project, benchmark } = view.params;
  const series = await Promise.all(
    (await getAll('series', { project, benchmark })).map(withLatest),
  );
  if (series.length === 0) {
    throw new ApiError(404, `No results are stored for “${shorten(benchmark, 80)}”.`);
  }

  const cases = findCases(series);
  const chosen = chooseCase(cases, view.query);
  const measures = distinct(chosen.series.map(measureOf));
  const measure =
    measures.find((one) => one === view.query.get('measure')) ??
    measureOf(chosen.series.find(({ metric }) => metric === 'time') ?? chosen.series[0]);
  const shown = chosen.series.filter((one) => measureOf(one) === measure);
  const canStudy = shown[0].unit === 'ns' && !shown[0].higher_is_better;
  const isStudy = canStudy && view.query.get('view') === 'studies';

  const heading = pageHeading(
    {
      title: shortKernelName(benchmark),
      trail: [['Overview', '#/']],
      summary: summary(series, cases),
    },
    canStudy &&
      segmented({
        label: 'View',
        parameter: 'view',
        options: [
          { value: 'history', label: 'History' },
          { value: 'studies', label: 'Studies' },
        ],
        selected: isStudy ? 'studies' : 'history',
      }),
    (cases.length > 1 || chosen.key !== '') && caseChooser(cases, chosen),
    measures.length > 1 &&
      dropdown({
        label: 'Metric',
        parameter: 'measure',
        options: measures.map((value) => ({ value, label: value })),
        selected: measure,
      }),
  );
  return {
    title: benchmark,
    content: [
      heading,
      view.query.has('case') &&
        view.query.get('case') !== chosen.key &&
        notice('warn', 'The case in this address has no results', 'Another is shown instead.'),
      failuresElsewhere(cases, shown),
      isStudy
        ? await studyCards(view, chosen.params, shown[0].metric)
        : await historyCards(view, await loadEntries(shown, chosen.params, view.query)),
    ],
  };
}

/**
 * @param {import('../routes.js').View} view
 * @param {import('./benchmark/entries.js').Entry[]} entries
 */
async function historyCards(view, entries) {
  return [await trendCard(view, entries), variantsCard(entries), trialsCard(view, entries)];
}

/**
 * The case in the address; else the one with the most results, and of those the largest.
 * @param {Case[]} cases
 * @param {URLSearchParams} query
 */
function chooseCase(cases, query) {
  /** @param {Case} one */
  const measured = (one) => one.series.filter(({ latest }) => latest.status !== 'skipped').length;
  const requested = query.get('series');
  return (
    cases.find(({ key }) => key === query.get('case')) ??
    cases.find(({ series }) => series.some(({ id }) => String(id) === requested)) ??
    cases.reduce((best, next) => (measured(next) >= measured(best) ? next : best))
  );
}

/**
 * @param {Series[]} series
 * @param {Case[]} cases
 */
function summary(series, cases) {
  const { project } = series[0];
  return [
    project !== 'default' && `Project ${shorten(project, 40)}`,
    plural(distinct(series.map(({ variant }) => variant)).length, 'variant'),
    plural(cases.length, 'case'),
    plural(distinct(series.map(({ device }) => device)).length, 'device'),
  ]
    .filter(Boolean)
    .join(' · ');
}

/**
 * @param {Case[]} cases
 * @param {Case} chosen
 */
function caseChooser(cases, chosen) {
  const options = cases.map(({ key, label, series }) => ({
    value: key,
    label: series.some(({ latest }) => isFailing(latest.status)) ? `${label} (failing)` : label,
  }));
  return dropdown({ label: 'Case', parameter: 'case', options, selected: chosen.key });
}

/**
 * The front page counts every failure, so those that this view does not show are linked.
 * @param {Case[]} cases
 * @param {Series[]} shown
 */
function failuresElsewhere(cases, shown) {
  const failures = cases.flatMap((owner) =>
    owner.series
      .filter((series) => isFailing(series.latest.status) && !shown.includes(series))
      .map((series) => ({ owner, series })),
  );
  if (failures.length === 0) return null;

  const links = failures.slice(0, FAILURES_LINKED).map(({ owner, series }) => {
    const address = hrefWith({ case: owner.key, measure: measureOf(series) });
    const label = `${series.variant || 'default'}: ${owner.label}`;
    return h(
      'li',
      {},
      h('a', { href: address, 'data-key': `failure-${series.id}` }, userText(label)),
    );
  });
  const title = `${plural(failures.length, 'failing series', 'failing series')} outside this view`;
  return notice('bad', title, h('ul', { class: 'inline' }, links));
}
