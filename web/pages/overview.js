// The front page: is anything wrong, what is measured, on what, and what is running.
import { icon } from '../components/icons.js';
import { card, figures, notice, pageHeading } from '../components/layout.js';
import { emptyState } from '../components/states.js';
import { table } from '../components/table.js';
import { age, badge, stateBadge, userText } from '../components/values.js';
import { get } from '../lib/api.js';
import { compareText, distinct } from '../lib/collections.js';
import { h } from '../lib/dom.js';
import { formatNumber, formatValue, plural } from '../lib/format.js';
import { href } from '../lib/location.js';

/** @import { Benchmark, Device, Job, Overview } from '../lib/types.js' */
/** @typedef {{items: Device[], gpu_problem: string | null}} Devices */

const JOBS_SHOWN = 6;
const JOB_ORDER = ['running', 'queued'];

const FIRST_COMMANDS = [
  ['Measure the bundled benchmarks', 'warptrend run'],
  ['Measure a kernel of your own', 'warptrend run ./saxpy.cu'],
  ['See what works on this machine', 'warptrend doctor'],
];

/** @param {import('../routes.js').View} view */
export async function overviewPage({ overview }) {
  /** @type {[Devices, {items: Job[]}, {items: Job[]}]} */
  const [devices, running, recent] = await Promise.all([
    get('devices'),
    get('jobs', { state: 'running' }),
    get('jobs', { limit: JOBS_SHOWN }),
  ]);
  // A long queue pushes the running jobs out of the newest few.
  const jobs = [
    ...new Map([...running.items, ...recent.items].map((job) => [job.id, job])).values(),
  ];

  return {
    title: 'Overview',
    content: [
      pageHeading({ title: 'Overview' }),
      overview.benchmarks.length > 0 && headline(overview),
      h(
        'div',
        { class: 'columns' },
        benchmarksCard(overview),
        h(
          'div',
          { class: 'stack' },
          devicesCard(devices),
          queueCard(overview, jobs, devices.items),
        ),
      ),
    ],
  };
}

/** @param {Overview} overview */
function headline({ benchmarks }) {
  const failing = benchmarks.filter((benchmark) => benchmark.failing > 0);
  /** @param {'series' | 'failing'} field */
  const total = (field) => benchmarks.reduce((sum, benchmark) => sum + benchmark[field], 0);
  const times = benchmarks.flatMap(({ last_time }) => last_time ?? []);
  const newest = times.sort((a, b) => Date.parse(b) - Date.parse(a))[0];
  const deviceNames = distinct(benchmarks.flatMap(({ devices }) => devices));

  return figures([
    {
      label: 'Failing series',
      value: h('span', { class: failing.length > 0 && 'alarm' }, formatNumber(total('failing'))),
      detail:
        failing.length > 0
          ? `in ${plural(failing.length, 'benchmark')}`
          : 'Nothing needs attention',
    },
    { label: 'Benchmarks', value: formatNumber(benchmarks.length) },
    {
      label: 'Series',
      value: formatNumber(total('series')),
      detail: `on ${plural(deviceNames.length, 'device model')}`,
    },
    { label: 'Last result', value: age(newest) },
  ]);
}

/** @param {Overview} overview */
function benchmarksCard({ benchmarks, jobs }) {
  if (benchmarks.length === 0) return card({ title: 'Benchmarks' }, firstSteps(jobs));

  const severalProjects = distinct(benchmarks.map(({ project }) => project)).length > 1;
  const failingFirst = [...benchmarks].sort(
    (a, b) =>
      Math.sign(b.failing) - Math.sign(a.failing) ||
      compareText(a.project, b.project) ||
      compareText(a.benchmark, b.benchmark),
  );
  /** @type {import('../components/table.js').Column<Benchmark>[]} */
  const columns = [
    {
      title: 'Benchmark',
      cell({ project, benchmark }) {
        const address = href(['benchmarks', project, benchmark]);
        return [
          h('a', { href: address, 'data-key': address }, userText(benchmark)),
          severalProjects && h('div', { class: 'detail' }, userText(project, 40)),
        ];
      },
    },
    {
      title: 'Status',
      cell: ({ failing }) =>
        failing > 0 ? badge('bad', 'cross', `${formatNumber(failing)} failing`) : stateBadge('ok'),
    },
    { title: 'Series', kind: 'number', cell: ({ series }) => formatNumber(series) },
    { title: 'Last result', kind: 'number', cell: ({ last_time }) => age(last_time) },
    {
      title: 'Devices',
      kind: 'wide',
      cell: ({ devices }) =>
        devices.map((name) => h('div', { class: 'detail' }, userText(name, 48))),
    },
  ];
  return card({ title: 'Benchmarks' }, table(columns, failingFirst));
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

/** @param {Devices} devices */
function devicesCard({ items, gpu_problem }) {
  const hasGpu = items.some(({ kind }) => kind === 'gpu');
  return card(
    { title: 'Devices' },
    h('ul', { class: 'rows' }, items.map(deviceRow)),
    !hasGpu &&
      notice(
        'plain',
        'No GPU, so only CPU variants run',
        gpu_problem && userText(gpu_problem, 400),
      ),
  );
}

/** @param {Device} device */
function deviceRow(device) {
  const memory = device.memory && formatValue(device.memory, 'B', 3);
  const traits = [deviceLabel(device), device.architecture, memory].filter(Boolean).join(' · ');
  return h(
    'li',
    {},
    h('span', { class: 'emblem' }, icon(device.kind)),
    h('div', {}, userText(device.name), h('div', { class: 'detail' }, traits)),
  );
}

/** @param {Device} device */
function deviceLabel({ kind, index }) {
  return kind === 'cpu' ? 'CPU' : `GPU ${index}`;
}

/**
 * @param {Overview} overview
 * @param {Job[]} jobs
 * @param {Device[]} devices
 */
function queueCard({ jobs: { running, queued } }, jobs, devices) {
  /** @param {Job} job */
  const rank = ({ state }) => (JOB_ORDER.includes(state) ? JOB_ORDER.indexOf(state) : Infinity);
  const rows = jobs.sort((a, b) => rank(a) - rank(b) || b.id - a.id);
  return card(
    { title: 'Queue', note: `${formatNumber(running)} running, ${formatNumber(queued)} waiting` },
    rows.length > 0
      ? h(
          'ul',
          { class: 'rows' },
          rows.map((job) => jobRow(job, devices)),
        )
      : h('p', { class: 'card-footer' }, 'No job has been queued yet.'),
  );
}

/**
 * @param {Job} job
 * @param {Device[]} devices
 */
function jobRow(job, devices) {
  const device = devices.find(({ id }) => id === job.device);
  return h(
    'li',
    {},
    h(
      'div',
      {},
      userText(job.title, 60),
      h(
        'div',
        { class: 'detail' },
        job.device && [device ? deviceLabel(device) : userText(job.device, 20), ' · '],
        age(job.finished ?? job.started ?? job.created),
      ),
      job.error && h('div', { class: 'detail' }, userText(job.error, 200)),
    ),
    stateBadge(job.state),
  );
}
