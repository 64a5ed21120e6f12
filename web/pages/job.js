// One job, with its log as it is written.
import { actionButton } from '../components/controls.js';
import { deviceLabel } from '../components/jobs.js';
import { card, notice, pageHeading } from '../components/layout.js';
import { privateCard } from '../components/private.js';
import { longTable } from '../components/table.js';
import { age, stateBadge, userText } from '../components/values.js';
import { post } from '../lib/actions.js';
import { get, getAll } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { formatValue } from '../lib/format.js';
import { href } from '../lib/location.js';
import { caseName } from '../lib/names.js';
import { startJob } from './jobs.js';

/** @import { Job, Result } from '../lib/types.js' */

const LAST_LINES = 500;

/** @type {import('../components/table.js').Column<Result>[]} */
const COLUMNS = [
  {
    title: 'Case',
    cell: (result) =>
      result.id
        ? h(
            'a',
            { href: href(['results', result.id]), 'data-key': `result-${result.id}` },
            userText(caseName(result)),
          )
        : userText(caseName(result)),
  },
  { title: 'Median', kind: 'number', cell: ({ value, unit }) => formatValue(value, unit) },
  { title: 'Status', kind: 'wide', cell: ({ status }) => stateBadge(status) },
];

/** @param {number} id */
export function logCard(id) {
  return privateCard('Log', () => loadLogCard(id));
}

/** @param {number} id */
async function loadLogCard(id) {
  /** @type {{text: string, progress: boolean}[]} */
  const lines = await getAll(`jobs/${id}/log`);
  const lasting = lines.filter(({ progress }, i) => !progress || i === lines.length - 1);
  const text = lasting
    .slice(-LAST_LINES)
    .map((line) => line.text)
    .join('\n');
  return card(
    { title: 'Log', note: lasting.length > LAST_LINES && `The last ${LAST_LINES} entries.` },
    h('pre', { class: 'log' }, text || 'Nothing has been logged.'),
  );
}

/** @param {import('../routes.js').View} view */
export async function jobPage({ params, overview, query }) {
  /** @type {Job & {result: {results?: Result[]} | null}} */
  const job = await get(`jobs/${encodeURIComponent(params.id)}`);
  const isOver = job.state !== 'queued' && job.state !== 'running';
  const results = job.result?.results ?? [];
  const summary = [
    stateBadge(job.state),
    ` ${job.kind} on `,
    deviceLabel(overview.devices, job.device),
    ' · ',
    age(job.finished ?? job.started ?? job.created),
  ];
  return {
    title: job.title,
    content: [
      pageHeading(
        { title: job.title, summary, trail: [['Jobs', '#/jobs']] },
        isOver
          ? actionButton('Run again', () => startJob(`jobs/${job.id}/rerun`))
          : actionButton('Cancel', () => post(`jobs/${job.id}/cancel`)),
      ),
      job.error && notice('bad', 'It failed', h('pre', {}, job.error)),
      await logCard(job.id),
      results.length > 0 && card({ title: 'Results' }, longTable(COLUMNS, results, query, 'rows')),
    ],
  };
}
