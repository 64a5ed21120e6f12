// The overview's benchmarks: those that got slower, and the list of all.
import { dropdown, searchBox, segmented } from '../../components/controls.js';
import { card } from '../../components/layout.js';
import { sparkline } from '../../components/sparkline.js';
import { emptyState } from '../../components/states.js';
import { rowsShown, showMore, table } from '../../components/table.js';
import { age, badge, recentBadge, stateBadge, userText } from '../../components/values.js';
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { formatDay, formatNumber, formatValue, MISSING, plural } from '../../lib/format.js';
import { href } from '../../lib/location.js';
import { caseName, shortKernelName } from '../../lib/names.js';
import { daysOf } from '../../lib/recent.js';
import { trendAddress } from '../../lib/regression.js';

/** @import { Benchmark, Overview } from '../../lib/types.js' */
/** @typedef {import('../../components/table.js').Column<Benchmark>} Column */
/** @typedef {{items: Benchmark[], remaining: number, since: string}} List */

const FIRST_ROWS = 30;
const TONES = { slower: 'bad', same: 'active', faster: 'good' };

const STATUSES = [
  { value: '', label: 'All' },
  { value: 'slower', label: 'Slower' },
  { value: 'failing', label: 'Failing' },
];

const ORDERS = [
  { value: 'change', label: 'Worst first' },
  { value: 'name', label: 'Name' },
  { value: 'time', label: 'Last result' },
];

const FIRST_COMMANDS = [
  ['Measure the bundled benchmarks, or a file of your own', 'warptrend run'],
  ['Bring the results that you have', 'warptrend import results.json'],
  ['Measure a repository every night', 'warptrend watch add . bench.cu'],
];

/**
 * Leads to the case whose change is shown.
 * @param {string} title
 * @param {(benchmark: Benchmark) => string} nameOf
 * @param {Overview} overview
 * @param {URLSearchParams} query
 * @returns {Column}
 */
function nameColumn(title, nameOf, { totals }, query) {
  const namesProject = totals.projects.length > 1 && !query.get('project');
  const days = query.get('days');
  return {
    title,
    key: ({ id }) => id,
    cell(item) {
      const { project, benchmark, shown, shown_case, change } = item;
      const address =
        change && shown_case
          ? trendAddress({ project, benchmark, series: shown, ...shown_case }, { days })
          : href(['benchmarks', project, benchmark], { days });
      return [
        namesProject && h('span', { class: 'detail' }, userText(project, 24), ' / '),
        h('a', { href: address }, userText(nameOf(item))),
      ];
    },
  };
}

/** @type {Column} */
const CHANGE_COLUMN = {
  title: 'Recent change',
  kind: 'number',
  cell: ({ recent, change }) =>
    h(
      'span',
      { class: 'trending' },
      sparkline(recent, change ? TONES[change.direction] : 'plain'),
      h('span', {}, recentBadge(change)),
    ),
};

/** @type {Column[]} */
const SLOWER_COLUMNS = [
  CHANGE_COLUMN,
  {
    title: 'From, to',
    kind: 'number',
    cell: ({ change, shown_case }) =>
      [change?.before, change?.after]
        .map((value) => formatValue(value, shown_case?.unit ?? '', 3))
        .join(' → '),
  },
  {
    title: 'Slower series',
    kind: 'number',
    cell: ({ slower_series, series }) =>
      `${formatNumber(slower_series)} of ${formatNumber(series)}`,
  },
  {
    title: 'Device',
    kind: 'wide',
    cell: ({ shown_case }) => h('span', { class: 'detail' }, userText(shown_case?.device, 28)),
  },
  {
    title: 'Evidence',
    kind: 'wide',
    cell({ change }) {
      if (!change) return MISSING;
      if (!change.regression)
        return h('span', { class: 'detail' }, `Seen in ${plural(change.support, 'result')}`);
      return h(
        'a',
        { href: href(['regressions', change.regression]) },
        `Regression ${change.regression}${change.state === 'accepted' ? ', accepted' : ''}`,
      );
    },
  },
];

/** @type {Column[]} */
const LIST_COLUMNS = [
  { title: 'Status', cell: status },
  CHANGE_COLUMN,
  { title: 'Series', kind: 'number', cell: ({ series }) => formatNumber(series) },
  { title: 'Last result', kind: 'number', cell: ({ last_time }) => age(last_time) },
  {
    title: 'Devices',
    kind: 'wide',
    cell: ({ devices }) => h('span', { class: 'detail' }, userText(devices.join(', '), 70)),
  },
];

/** @param {Benchmark} benchmark */
function status({ wrong, crashed, missing, slower, broken, slower_series }) {
  const badges = [
    wrong > 0 && badge('bad', 'cross', `${formatNumber(wrong)} wrong`),
    crashed > 0 && badge('bad', 'bolt', `${formatNumber(crashed)} failing`),
    slower_series > 0 && badge('warn', 'up', 'Slower'),
    ((slower && slower_series === 0) || (broken && wrong + crashed === 0)) &&
      badge('warn', 'warning', 'Open regression'),
    missing > 0 && badge('plain', 'minus', `${formatNumber(missing)} missing`),
  ].filter(Boolean);
  return badges.length > 0 ? h('span', { class: 'badges' }, badges) : stateBadge('ok');
}

/**
 * @param {URLSearchParams} query
 * @param {string} parameter holds the number of rows
 * @param {import('../../lib/api.js').Query} filter
 * @returns {Promise<List>}
 */
function load(query, parameter, filter) {
  const limit = rowsShown(query, parameter, FIRST_ROWS);
  return get('benchmarks', {
    project: query.get('project') || null,
    days: daysOf(query),
    limit,
    ...filter,
  });
}

/** @param {URLSearchParams} query */
export function loadSlower(query) {
  return load(query, 'slower', { status: 'slower', sort: 'change' });
}

/**
 * @param {Column[]} columns
 * @param {List} list
 * @param {string} parameter
 */
function listTable(columns, { items, remaining }, parameter) {
  return [table(columns, items), showMore(parameter, items.length, items.length + remaining)];
}

/**
 * @param {List} list
 * @param {Overview} overview
 * @param {URLSearchParams} query
 */
export function slowerCard(list, overview, query) {
  const since = formatDay(list.since);
  const title = 'Got slower';
  if (list.items.length === 0) {
    const isMeasured = Date.parse(String(overview.totals.last_time)) >= Date.parse(list.since);
    const what = isMeasured ? 'No benchmark has got slower' : 'Nothing was measured';
    return card({ title, note: `${what} since ${since}.` });
  }
  const name = nameColumn(
    'Worst case',
    (item) => caseName({ ...item, ...item.shown_case }),
    overview,
    query,
  );
  return card(
    { title, note: `Since ${since}, worst first.` },
    h('div', { class: 'dense' }, listTable([name, ...SLOWER_COLUMNS], list, 'slower')),
  );
}

/**
 * @param {Overview} overview
 * @param {URLSearchParams} query
 */
export async function benchmarksCard(overview, query) {
  const { totals, jobs } = overview;
  if (totals.series === 0) return card({ title: 'Benchmarks' }, firstSteps(jobs));
  const [status, sort] = [query.get('status') ?? '', query.get('sort') || 'change'];
  const list = await load(query, 'rows', { q: query.get('q'), status: status || null, sort });
  const name = nameColumn(
    'Benchmark',
    ({ benchmark }) => shortKernelName(benchmark),
    overview,
    query,
  );
  const controls = [
    searchBox('Search benchmarks', query),
    dropdown({ label: 'Sort', parameter: 'sort', options: ORDERS, selected: sort }),
    segmented({ label: 'Status', parameter: 'status', options: STATUSES, selected: status }),
  ];
  const note = `The change since ${formatDay(list.since)} is that of each one's worst series.`;
  return card(
    { title: 'Benchmarks', note, controls },
    list.items.length > 0
      ? listTable([name, ...LIST_COLUMNS], list, 'rows')
      : emptyState('h3', 'Nothing matches', 'No benchmark passes these filters.'),
  );
}

/** @param {Overview['jobs']} jobs */
function firstSteps({ queued, running }) {
  const text =
    queued + running > 0
      ? 'The first jobs are under way, and their results will appear here.'
      : 'Results appear here as soon as they are stored.';
  const steps = FIRST_COMMANDS.map(([purpose, command]) =>
    h('li', {}, h('span', { class: 'detail' }, purpose), h('pre', {}, command)),
  );
  return emptyState('h3', 'No results yet', text, h('ul', { class: 'commands' }, steps));
}
