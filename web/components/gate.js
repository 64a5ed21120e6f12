// What the gate of a pull request has found, and the pull requests that watches gate.
import { groupBy } from '../lib/collections.js';
import { h } from '../lib/dom.js';
import { shorten } from '../lib/format.js';
import { href } from '../lib/location.js';
import { caseName } from '../lib/names.js';
import { comparisonTable } from './comparison.js';
import { deviceLabel } from './jobs.js';
import { card, notice } from './layout.js';
import { longTable } from './table.js';
import { age, commitText, stateBadge, userText } from './values.js';

/** @import { Device } from '../lib/types.js' */
/** @typedef {import('./comparison.js').ComparedCase & {benchmark: string, reason?: string | null, failed_side?: string | null}} GateCase */

/**
 * @typedef {object} Gate
 * @property {{number: number, url: string | null}} pull_request
 * @property {string} base
 * @property {string} head
 * @property {GateCase[]} comparisons
 * @property {GateCase[]} only_a
 * @property {GateCase[]} only_b
 * @property {GateCase[]} identical
 * @property {string[]} notes
 */

/**
 * @typedef {object} PullRequest
 * @property {number} number
 * @property {string} commit
 * @property {string} title
 * @property {string} author
 * @property {string | null} url
 * @property {string | null} standing
 * @property {string | null} error
 * @property {{id: number, device: string}[]} jobs
 */

/** @typedef {{watch: string, last_good: string | null, error: string | null, pull_requests: PullRequest[]}} GatingWatch */

/**
 * The address is the forge's word, so it is followed only if it is a web page's.
 * @param {string | null} url
 * @param {import('../lib/dom.js').Child} label
 */
function forgeLink(url, label) {
  return /^https?:\/\//.test(url ?? '') ? h('a', { href: url, rel: 'noreferrer' }, label) : label;
}

/** @param {Gate} gate */
export function gateSubject({ pull_request: { number, url }, head, base }) {
  const pull = forgeLink(url, `pull request #${number}`);
  return ['The head of ', pull, ', ', commitText(head), ', against ', commitText(base), '.'];
}

/** @type {import('./table.js').Column<GateCase>[]} */
const UNTIMED_COLUMNS = [
  {
    title: 'Case',
    cell: (item) => [
      userText(caseName(item)),
      item.failed_side === 'a' && h('div', { class: 'detail' }, 'At the base'),
      item.reason && h('div', { class: 'detail' }, userText(item.reason, 600)),
    ],
  },
  { title: 'Verdict', kind: 'wide', cell: ({ verdict }) => stateBadge(verdict) },
];

/**
 * The worst comes first.
 * @param {Gate} gate
 * @param {URLSearchParams} query
 */
export function gateCards({ comparisons, only_a, only_b, identical, notes }, query) {
  /** @type {(items: GateCase[], verdict: string) => GateCase[]} */
  const marked = (items, verdict) => items.map((item) => ({ ...item, verdict }));
  const untimed = [
    ...comparisons.filter(({ ratio }) => ratio === null),
    ...marked(only_a, 'missing'),
    ...marked(only_b, 'new'),
    ...marked(identical, 'identical'),
  ];
  const timed = comparisons
    .filter(({ ratio }) => ratio !== null)
    .sort((a, b) => Number(b.ratio) - Number(a.ratio));
  return [
    notes.map((sentence) => notice('plain', 'Note', userText(sentence, 300))),
    untimed.length > 0 &&
      card({ title: 'Cases without a ratio' }, longTable(UNTIMED_COLUMNS, untimed, query, 'rows')),
    [...groupBy(timed, ({ benchmark }) => benchmark)].map(([benchmark, cases]) =>
      card(
        { title: shorten(benchmark, 60) },
        comparisonTable({ comparisons: cases, differences: [] }, ['Base', 'This change']),
      ),
    ),
  ];
}

/**
 * @param {GatingWatch} gating
 * @param {Device[]} devices
 * @param {URLSearchParams} query
 */
export function pullRequestsCard({ watch, last_good, error, pull_requests }, devices, query) {
  /** @type {import('./table.js').Column<PullRequest>[]} */
  const columns = [
    {
      title: 'Pull request',
      key: ({ number }) => number,
      cell: (pull) => [
        forgeLink(pull.url, userText(`#${pull.number} ${pull.title}`, 60)),
        h('div', { class: 'detail' }, commitText(pull.commit), ' · ', userText(pull.author, 40)),
        pull.error && h('div', { class: 'detail' }, 'Not reported: ', userText(pull.error, 200)),
      ],
    },
    {
      title: 'Jobs',
      cell: ({ jobs }) =>
        jobs.map(({ id, device }) =>
          h('div', {}, h('a', { href: href(['jobs', id]) }, deviceLabel(devices, device))),
        ),
    },
    { title: 'Gate', kind: 'wide', cell: ({ standing }) => stateBadge(standing ?? 'new') },
  ];
  return card(
    {
      title: `Pull requests of ${watch}`,
      note: last_good ? ['Last in step with the forge: ', age(last_good)] : 'Not yet in step',
    },
    error && notice('bad', 'Reports are delayed', userText(error, 400)),
    pull_requests.length > 0
      ? longTable(columns, pull_requests, query, 'pulls')
      : last_good && h('p', { class: 'card-footer' }, 'None is open.'),
  );
}
