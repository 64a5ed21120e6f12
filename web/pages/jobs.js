// The queue, and a way to add to it.
import { actionButton, form } from '../components/buttons.js';
import { GivenUp } from '../components/dialog.js';
import { pullRequestsCard } from '../components/gate.js';
import { deviceLabel, deviceOptions, devicesCard, jobLink } from '../components/jobs.js';
import { card, pageHeading } from '../components/layout.js';
import { emptyState } from '../components/states.js';
import { olderLink, table } from '../components/table.js';
import { age, stateBadge, userText } from '../components/values.js';
import { post } from '../lib/actions.js';
import { get, getAll } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { href } from '../lib/location.js';

/** @import { Job, Overview } from '../lib/types.js' */

/** @param {import('../routes.js').View} view */
export async function jobsPage({ overview, query }) {
  /** @type {{items: Job[], next: string | null}[]} */
  const [running, recent] = await Promise.all([
    get('jobs', { state: 'running' }),
    get('jobs', { limit: 30, cursor: query.get('cursor') ?? '' }),
  ]);
  /** @type {import('../components/gate.js').GatingWatch[]} */
  const gating = overview.watches.some((watch) => watch.pull_requests)
    ? await getAll('pull-requests')
    : [];
  // A long queue pushes the running jobs out of the newest few.
  const jobs = [
    ...running.items,
    ...recent.items.filter(({ id }) => !running.items.some((one) => one.id === id)),
  ];
  /** @type {import('../components/table.js').Column<Job>[]} */
  const columns = [
    {
      title: 'Job',
      key: ({ id }) => id,
      cell: (job) => [
        jobLink(job),
        h('div', { class: 'detail' }, userText(job.error ?? job.progress ?? job.kind, 120)),
      ],
    },
    { title: 'Device', cell: ({ device }) => deviceLabel(overview.devices, device) },
    { title: 'When', cell: (job) => age(job.finished ?? job.started ?? job.created) },
    { title: 'State', kind: 'wide', cell: ({ state }) => stateBadge(state) },
  ];
  const queue = card(
    { title: 'Queue', note: `${overview.jobs.running} running, ${overview.jobs.queued} waiting` },
    jobs.length > 0
      ? table(columns, jobs)
      : emptyState('h3', 'No jobs yet', 'Start one here, or with warptrend run.'),
    olderLink(recent.next),
  );
  return {
    title: 'Jobs and devices',
    content: [
      pageHeading({ title: 'Jobs and devices' }),
      h(
        'div',
        { class: 'columns' },
        h(
          'div',
          { class: 'stack' },
          gating.map((watch) => pullRequestsCard(watch, overview.devices, query)),
          queue,
        ),
        h('div', { class: 'stack' }, devicesCard(overview, running.items), startCard(overview)),
      ),
    ],
  };
}

/**
 * Posts what makes a job, and goes to it.
 * @param {string} path
 * @param {object} [request]
 */
export async function startJob(path, request) {
  const job = await post(path, request);
  location.hash = href(['jobs', job.id]);
}

/**
 * Several nights have no one page to go to, and appear in the queue.
 * @param {import('../lib/types.js').Watch} watch
 */
async function startNights({ name, wanted_devices }) {
  const request = { kind: 'watch', watch: name };
  if (wanted_devices.length < 2) return startJob('jobs', request);
  /** @type {unknown[]} */
  const refusals = [];
  for (const device of wanted_devices) {
    await post('jobs', { ...request, device }).catch((error) => {
      if (error instanceof GivenUp) throw error;
      refusals.push(error);
    });
  }
  // A card that has gone keeps none of the others from running.
  if (refusals.length > 0) throw refusals[0];
}

/** @param {Overview} overview */
function startCard({ watches, devices }) {
  const fields = [
    {
      name: 'benchmark',
      label: 'Benchmark',
      hint: 'sum, or a path on the server',
      ifEmpty: 'Name a benchmark.',
    },
    {
      name: 'device',
      label: 'Device',
      options: deviceOptions(devices),
    },
  ];
  return card(
    { title: 'Start a job' },
    h(
      'div',
      { class: 'prose' },
      form(fields, 'Run', ({ benchmark, device }) =>
        startJob('jobs', { benchmark, device: device || null }),
      ),
      h(
        'div',
        { class: 'controls' },
        watches.map((watch) => actionButton(`Run ${watch.name} now`, () => startNights(watch))),
      ),
    ),
  );
}
