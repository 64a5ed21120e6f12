// One job, with its log as it is written.
import { actionButton, linkButton } from '../components/buttons.js';
import { comparisonTable } from '../components/comparison.js';
import { gateCards, gateSubject } from '../components/gate.js';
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

/** @import { Comparison } from '../components/comparison.js' */
/** @import { Gate } from '../components/gate.js' */
/** @import { Job, Result } from '../lib/types.js' */

/**
 * @typedef {object} Details
 * @property {boolean} can_rerun
 * @property {string | null} campaign
 * @property {number | null} attempt
 * @property {{word: string, text: string} | null} verdict
 * @property {(Partial<Comparison> & {id?: number, results?: Result[], attempt?: {comparison: Comparison | null}}) | null} result
 */

const LAST_LINES = 500;

/** @type {import('../components/table.js').Column<Result>[]} */
const COLUMNS = [
  {
    title: 'Case',
    cell: (result) =>
      result.id
        ? h('a', { href: href(['results', result.id]) }, userText(caseName(result)))
        : userText(caseName(result)),
  },
  { title: 'Metric', cell: ({ metric }) => userText(metric, 30) },
  { title: 'Value', kind: 'number', cell: ({ value, unit }) => formatValue(value, unit) },
  { title: 'Statistic', cell: ({ statistic }) => userText(statistic, 30) },
  { title: 'Status', kind: 'wide', cell: ({ status }) => stateBadge(status) },
];

/** @param {number} id */
export function logCard(id) {
  return privateCard('Log', () => loadLogCard(id));
}

/** @param {number} id */
async function loadLogCard(id) {
  /** @type {{id: number, text: string, progress: boolean}[]} */
  const lines = await getAll(`jobs/${id}/log`);
  const lasting = lines.filter(({ progress }, i) => !progress || i === lines.length - 1);
  const shown = lasting.slice(-LAST_LINES).map(({ id, text }) => h('div', { key: id }, text));
  return card(
    { title: 'Log', note: lasting.length > LAST_LINES && `The last ${LAST_LINES} entries.` },
    h('pre', { class: 'log' }, shown.length > 0 ? shown : 'Nothing has been logged.'),
  );
}

/**
 * @param {Details} job
 * @param {Gate | null} gate whose cases have cards of their own
 */
function verdictCard({ verdict, result }, gate) {
  if (!verdict) return null;
  const { comparisons, differences = [] } = result?.attempt?.comparison ?? result ?? {};
  return card(
    { title: 'Verdict', controls: stateBadge(verdict.word) },
    h(
      'div',
      { class: 'prose' },
      h('p', {}, userText(verdict.text, 600)),
      gate && h('p', {}, gateSubject(gate)),
    ),
    !gate && comparisons && comparisonTable({ comparisons, differences }, ['Before', 'After']),
  );
}

/**
 * The id of the tuning that it has finished, or is at work on.
 * @param {Job & Details} job
 * @returns {Promise<number | undefined>}
 */
async function findTuning({ id, kind, result }) {
  if (kind !== 'tune') return undefined;
  return result?.id ?? (await get('tunings', { job: id })).items[0]?.id;
}

/** @param {import('../routes.js').View} view */
export async function jobPage({ params, overview, query }) {
  /** @type {Job & Details} */
  const job = await get(`jobs/${encodeURIComponent(params.id)}`);
  const { id, campaign, attempt } = job;
  const isOver = job.state !== 'queued' && job.state !== 'running';
  const results = job.result?.results ?? [];
  const gate = job.kind === 'gate' ? /** @type {Gate | null} */ (job.result) : null;
  const tuning = await findTuning(job);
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
        campaign && linkButton(href(['campaigns', campaign], { attempt }), 'Open the campaign'),
        tuning && linkButton(href(['tunings', tuning]), 'Open the tuning'),
        !isOver && actionButton('Cancel', () => post(`jobs/${id}/cancel`)),
        isOver && job.can_rerun && actionButton('Run again', () => startJob(`jobs/${id}/rerun`)),
      ),
      job.error && notice('bad', 'It failed', h('pre', {}, job.error)),
      verdictCard(job, gate),
      gate && gateCards(gate, query),
      results.length > 0 && card({ title: 'Results' }, longTable(COLUMNS, results, query, 'rows')),
      await logCard(id),
    ],
  };
}
