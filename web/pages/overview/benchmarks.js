// The overview's benchmarks, a page at a time, so that their number does not matter.
import { dropdown, searchBox, segmented } from '../../components/controls.js';
import { card } from '../../components/layout.js';
import { sparkline } from '../../components/sparkline.js';
import { emptyState } from '../../components/states.js';
import { groupedTable } from '../../components/table.js';
import { age, badge, stateBadge, userText } from '../../components/values.js';
import { get } from '../../lib/api.js';
import { groupBy } from '../../lib/collections.js';
import { h } from '../../lib/dom.js';
import { formatChange, formatNumber } from '../../lib/format.js';
import { href, hrefWith } from '../../lib/location.js';
import { shortKernelName } from '../../lib/names.js';
import { recentChange } from '../../lib/noise.js';

/** @import { Benchmark, Overview } from '../../lib/types.js' */

const PAGE = 30;
const FILTERS = ['q', 'project', 'status', 'cursor'];

const FIRST_COMMANDS = [
  ['Measure the bundled benchmarks, or a file of your own', 'warptrend run'],
  ['Bring the results that you have', 'warptrend import results.json'],
  ['Measure a repository every night', 'warptrend watch add . bench.cu'],
];

/** @type {import('../../components/table.js').Column<Benchmark>[]} */
const COLUMNS = [
  {
    title: 'Benchmark',
    cell({ project, benchmark }) {
      const address = href(['benchmarks', project, benchmark]);
      return h('a', { href: address, 'data-key': address }, userText(shortKernelName(benchmark)));
    },
  },
  { title: 'Status', cell: status },
  {
    title: 'Recent change',
    kind: 'number',
    cell: ({ recent }) =>
      h(
        'span',
        { class: 'trending' },
        sparkline(recent),
        h('span', {}, formatChange(recentChange(recent))),
      ),
  },
  { title: 'Series', kind: 'number', cell: ({ series }) => formatNumber(series) },
  { title: 'Last result', kind: 'number', cell: ({ last_time }) => age(last_time) },
  {
    title: 'Devices',
    kind: 'wide',
    cell: ({ devices }) => h('span', { class: 'detail' }, userText(devices.join(', '), 70)),
  },
];

/** @param {Benchmark} benchmark */
function status({ wrong, crashed, missing, slower }) {
  const badges = [
    wrong > 0 && badge('bad', 'cross', `${formatNumber(wrong)} wrong`),
    crashed > 0 && badge('bad', 'bolt', `${formatNumber(crashed)} failing`),
    slower && badge('warn', 'up', 'Slower'),
    missing > 0 && badge('plain', 'minus', `${formatNumber(missing)} missing`),
  ].filter(Boolean);
  return badges.length > 0 ? h('span', { class: 'badges' }, badges) : stateBadge('ok');
}

/**
 * The first page starts with those that fail.
 * @param {Overview} overview
 * @param {URLSearchParams} query
 * @returns {Promise<{items: Benchmark[], next: string | null}>}
 */
async function load({ benchmarks, more_benchmarks, totals }, query) {
  const filter = Object.fromEntries(
    [...query].filter(([name, value]) => FILTERS.includes(name) && value),
  );
  if (Object.keys(filter).length > 0) return get('benchmarks', { ...filter, limit: PAGE });
  /** @type {Benchmark[]} */
  const failing =
    totals.failing > 0 ? (await get('benchmarks', { status: 'failing', limit: PAGE })).items : [];
  const others = benchmarks.filter(({ id }) => !failing.some((one) => one.id === id));
  return { items: [...failing, ...others], next: more_benchmarks };
}

/**
 * @param {Overview} overview
 * @param {URLSearchParams} query
 */
export async function benchmarksCard(overview, query) {
  const { totals, jobs } = overview;
  if (totals.series === 0) return card({ title: 'Benchmarks' }, firstSteps(jobs));
  const { items: rows, next } = await load(overview, query);
  const groups = [...groupBy(rows, ({ project }) => project)].map(([project, members]) => ({
    heading: totals.projects.length > 1 && userText(project),
    rows: members,
  }));
  const projects = [
    { value: '', label: 'All' },
    ...totals.projects.map((value) => ({ value, label: value })),
  ];
  const statuses = [
    { value: '', label: 'All' },
    { value: 'failing', label: 'Failing' },
  ];
  const controls = [
    searchBox('Search benchmarks', query),
    totals.projects.length > 1 &&
      dropdown({
        label: 'Project',
        parameter: 'project',
        options: projects,
        selected: query.get('project') ?? '',
      }),
    segmented({
      label: 'Status',
      parameter: 'status',
      options: statuses,
      selected: query.get('status') ?? '',
    }),
  ];
  return card(
    {
      title: 'Benchmarks',
      note: 'The line is of a series that has slowed down, or else of the first.',
      controls,
    },
    rows.length > 0
      ? groupedTable(COLUMNS, groups)
      : emptyState('h3', 'Nothing matches', 'No benchmark passes these filters.'),
    next &&
      h(
        'p',
        { class: 'card-footer' },
        h('a', { href: hrefWith({ cursor: next }), 'data-key': 'next' }, 'Next page'),
      ),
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
