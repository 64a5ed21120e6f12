// One benchmark: the history of a case, a grid of all cases, or its studies.
import { dropdown, segmented } from '../components/controls.js';
import { notice, pageHeading } from '../components/layout.js';
import { recentBadge, userText } from '../components/values.js';
import { ApiError, get, getAll } from '../lib/api.js';
import { distinct } from '../lib/collections.js';
import { h } from '../lib/dom.js';
import { plural, shorten } from '../lib/format.js';
import { hrefWith } from '../lib/location.js';
import { shortKernelName } from '../lib/names.js';
import { changeText, daysOf, mostChanged } from '../lib/recent.js';
import { findCases, isFailing, measureOf } from '../lib/series.js';
import { loadEntries } from './benchmark/entries.js';
import { inOrder, loadEvents } from './benchmark/events.js';
import { gridCard } from './benchmark/grid.js';
import { changesOfModel, joinsCard, loadJoins } from './benchmark/joins.js';
import { trialsCard } from './benchmark/points.js';
import { studyCards } from './benchmark/studies.js';
import { trendCard } from './benchmark/trend.js';
import { variantsCard } from './benchmark/variants.js';

/** @import { Case } from '../lib/series.js' */
/** @import { Series } from '../lib/types.js' */

const MOST_LINKED = 6;

const VIEWS = [
  { value: 'history', label: 'History' },
  { value: 'cases', label: 'All cases' },
  { value: 'studies', label: 'Studies' },
];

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
  return { ...series, latest: { ...items.at(-1), ...gap, ...unknown, excluded: null } };
}

/** @param {import('../routes.js').View} view */
export async function benchmarkPage(view) {
  const { query } = view;
  const { project, benchmark } = view.params;
  const days = daysOf(query);
  const series = await Promise.all(
    (await getAll('series', { project, benchmark, days })).map(withLatest),
  );
  if (series.length === 0) {
    throw new ApiError(404, `No results are stored for “${shorten(benchmark, 80)}”.`);
  }

  const cases = findCases(series);
  const chosen = chooseCase(cases, query);
  const isGrid = query.get('view') === 'cases';
  const candidates = isGrid ? series : chosen.series;
  const measures = distinct(candidates.map(measureOf));
  const measure =
    measures.find((one) => one === query.get('measure')) ??
    measureOf(candidates.find(({ metric }) => metric === 'time') ?? candidates[0]);
  const shown = candidates.filter((one) => measureOf(one) === measure);
  const canStudy = shown[0].unit === 'ns' && !shown[0].higher_is_better;
  const views = VIEWS.filter(({ value }) => canStudy || value !== 'studies');
  const selected = views.find(({ value }) => value === query.get('view'))?.value ?? 'history';

  const heading = pageHeading(
    {
      title: shortKernelName(benchmark),
      trail: [['Overview', '#/']],
      summary: summary(series, cases),
    },
    !isGrid && (cases.length > 1 || chosen.key !== '') && caseChooser(cases, chosen),
    measures.length > 1 &&
      dropdown({
        label: 'Metric',
        parameter: 'measure',
        options: measures.map((value) => ({ value, label: value })),
        selected: measure,
      }),
    segmented({ label: 'View', parameter: 'view', options: views, selected }),
  );
  if (isGrid) return { title: benchmark, content: [heading, await gridCard(cases, shown, query)] };
  return {
    title: benchmark,
    content: [
      heading,
      query.has('case') &&
        query.get('case') !== chosen.key &&
        notice('warn', 'The case in this address has no results', 'Another is shown instead.'),
      ...newsElsewhere(cases, shown),
      selected === 'studies'
        ? await studyCards(view, chosen.params, shown[0].metric)
        : await historyCards(view, shown, chosen),
    ],
  };
}

/**
 * @param {import('../routes.js').View} view
 * @param {Series[]} shown
 * @param {Case} chosen
 */
async function historyCards(view, shown, { params }) {
  const [entries, events, joins, tunings] = await Promise.all([
    loadEntries(shown, params, view.query),
    loadEvents(shown),
    loadJoins(shown),
    loadTunings(view),
  ]);
  return [
    trendCard(view, entries, inOrder([...events, ...changesOfModel(joins)]), joins.length > 0),
    variantsCard(view, entries),
    joinsCard(view, entries, joins),
    trialsCard(view, entries),
    tunings,
  ];
}

/** @param {import('../routes.js').View} view */
async function loadTunings({ params: { project, benchmark }, query }) {
  const { items } = await get('tunings', { project, benchmark, limit: 1 });
  if (items.length === 0) return null;
  const { tuningsCard } = await import('../components/tunings.js');
  return tuningsCard(query, { project, benchmark });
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
  /** @param {Series[]} series */
  const remark = (series) => {
    if (series.some(({ latest }) => isFailing(latest.status))) return ' (failing)';
    const change = mostChanged(series)?.change;
    return change && change.direction !== 'same' ? ` (${changeText(change)})` : '';
  };
  const options = cases.map(({ key, label, series }) => ({
    value: key,
    label: label + remark(series),
  }));
  return dropdown({ label: 'Case', parameter: 'case', options, selected: chosen.key });
}

/**
 * The front page counts every failure and slowdown, so those that this view does not show are linked.
 * @param {Case[]} cases
 * @param {Series[]} shown
 */
function newsElsewhere(cases, shown) {
  const others = cases.flatMap((owner) =>
    owner.series.filter((series) => !shown.includes(series)).map((series) => ({ owner, series })),
  );
  /**
   * @param {'bad' | 'warn'} tone
   * @param {string} what
   * @param {typeof others} found
   */
  const list = (tone, what, found) => {
    const links = found.slice(0, MOST_LINKED).map(({ owner, series }) => {
      const address = hrefWith({ case: owner.key, measure: measureOf(series) });
      const label = `${series.variant || 'default'}: ${owner.label}`;
      const change = tone === 'warn' && [' ', recentBadge(series.change)];
      return h('li', { key: series.id }, h('a', { href: address }, userText(label)), change);
    });
    const title = `${plural(found.length, what, what)} outside this view`;
    return found.length > 0 && notice(tone, title, h('ul', { class: 'inline' }, links));
  };
  const slower = others
    .filter(({ series }) => series.change?.direction === 'slower')
    .sort((a, b) => Number(b.series.change?.ratio) - Number(a.series.change?.ratio));
  return [
    list(
      'bad',
      'failing series',
      others.filter(({ series }) => isFailing(series.latest.status)),
    ),
    list('warn', 'slower series', slower),
  ];
}
