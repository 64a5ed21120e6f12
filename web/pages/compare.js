// The stored results of two commits, runs or checkpoints, side by side.
import { copyButton, form, segmented } from '../components/controls.js';
import { card, figures, notice, pageHeading } from '../components/layout.js';
import { emptyState } from '../components/states.js';
import { longTable } from '../components/table.js';
import { badge, stateBadge, userText } from '../components/values.js';
import { ApiError, get } from '../lib/api.js';
import { distinct } from '../lib/collections.js';
import { h, svg } from '../lib/dom.js';
import {
  formatChange,
  formatNumber,
  formatValue,
  isNumber,
  MISSING,
  shortCommit,
} from '../lib/format.js';
import { changeQuery, href } from '../lib/location.js';
import { caseName } from '../lib/names.js';
import { trendAddress } from '../lib/regression.js';

/** @typedef {import('../lib/types.js').Identity & {id: number, series: number, status: string, value: number | null}} Stored */
/** @typedef {{a: Stored, b: Stored, ratio: number | null, low: number | null, high: number | null, excess: number | null, reading: string}} Row */
/** @typedef {{rows: Row[], only_a: Stored[], only_b: Stored[], counts: Record<string, number>, mean: number | null, warning: string | null}} Report */

// Of each list; a page of the API.
const LISTED = 1000;

const READINGS = [
  { value: '', label: 'All' },
  { value: 'failed,worse', label: 'Worse' },
  { value: 'better', label: 'Better' },
];

/** @param {import('../routes.js').View} view */
export async function comparePage({ query }) {
  const [a, b] = [query.get('a') ?? '', query.get('b') ?? ''];
  const fields = [
    { name: 'a', label: 'Before', value: a, hint: 'commit, run:12 or checkpoint:3' },
    { name: 'b', label: 'After', value: b, hint: 'commit, run:13 or checkpoint:4' },
  ];
  const heading = pageHeading(
    { title: 'Compare', summary: 'Stored results, held against the noise of their own history.' },
    form(fields, 'Compare', changeQuery),
  );
  if (!a || !b) return { title: 'Compare', content: [heading, await suggestion()] };
  try {
    const [project, reading] = [query.get('project'), query.get('reading')];
    const filter = { ...(project && { project }), ...(reading && { reading }) };
    const report = await get('compare', { a, b, ...filter, limit: LISTED });
    return { title: 'Compare', content: [heading, ...reportCards(report, [a, b], query)] };
  } catch (error) {
    if (!(error instanceof ApiError) || ![400, 404].includes(Number(error.status))) throw error;
    return {
      title: 'Compare',
      content: [heading, notice('warn', 'Nothing to compare', error.message)],
    };
  }
}

async function suggestion() {
  /** @type {{items: (import('../lib/types.js').Run & {project: string})[]}} */
  const { items } = await get('runs', { purpose: 'track', limit: 200 });
  const [b, a] = distinct(
    items.flatMap(({ commit, project }) => (project === items[0].project && commit) || []),
  );
  const link =
    a &&
    h(
      'a',
      { href: href(['compare'], { a, b }), 'data-key': 'latest' },
      'Compare the last two commits',
    );
  return card(
    { title: 'Results' },
    emptyState('h3', 'Choose two sides', 'Each is a commit, a run or a checkpoint.', link),
  );
}

/** @param {Row} row */
function intervalText({ low, high }) {
  return isNumber(low) ? `${formatChange(low)} to ${formatChange(high)}` : MISSING;
}

/** @param {Row} row */
function reading({ reading, b }) {
  if (reading === 'failed') return stateBadge(b.status);
  if (reading === 'worse') return badge('bad', 'up', 'Worse');
  if (reading === 'better') return badge('good', 'down', 'Better');
  return badge('plain', 'minus', reading === 'unknown' ? 'Noise unknown' : 'Within noise');
}

/**
 * @param {Row} row
 * @param {number} reach the logarithm of the ratio at the picture's edge
 */
function intervalPicture({ ratio, low, high, reading }, reach) {
  if (!isNumber(ratio)) return null;
  /** @param {number} value */
  const x = (value) => (60 + 56 * Math.max(-1, Math.min(1, Math.log(value) / reach))).toFixed(1);
  const tone = { worse: 'bad', better: 'good' }[reading] ?? 'plain';
  return svg(
    'svg',
    { class: `sparkline interval ${tone}`, viewBox: '0 0 120 28', 'aria-hidden': 'true' },
    svg('path', { d: 'M60 2v24', class: 'zero' }),
    svg('path', { d: `M${x(low ?? ratio)} 14H${x(high ?? ratio)}` }),
    svg('circle', { cx: x(ratio), cy: 14, r: 3.2 }),
  );
}

/**
 * @param {Report} report
 * @param {string[]} sides
 */
function toMarkdown({ rows }, sides) {
  /** @param {string} text */
  const escape = (text) => text.replace(/[\\`*_[\]<>|&~@#]/g, '\\$&').replace(/\s+/g, ' ');
  const cells = rows.map((row) => [
    caseName(row.b),
    row.b.device,
    formatValue(row.a.value, row.a.unit),
    formatValue(row.b.value, row.b.unit),
    formatChange(row.ratio),
    intervalText(row),
    row.reading,
  ]);
  const head = ['Case', 'Device', ...sides.map(shortCommit), 'Cost', '99% interval', 'Reading'];
  const lines = [head, ...cells].map((row) => `| ${row.map(escape).join(' | ')} |\n`);
  lines.splice(1, 0, '|---|---|--:|--:|--:|--:|---|\n');
  return lines.join('');
}

/** @param {string} filter */
function noRows(filter) {
  return filter
    ? emptyState('h3', 'None', 'No case has that reading.')
    : emptyState('h3', 'No case in common', 'The two sides measured different things.');
}

/**
 * @param {Report} report
 * @param {string[]} sides
 * @param {URLSearchParams} query
 */
function reportCards(report, sides, query) {
  const { rows, only_a, only_b, counts, mean, warning } = report;
  /** @param {string} wanted */
  const count = (wanted) => formatNumber(counts[wanted]);
  const selected = query.get('reading') ?? '';
  const lone = counts.only_a + counts.only_b;
  const logs = rows.flatMap(({ ratio }) => (ratio ? Math.log(ratio) : []));
  const reach = 1.2 * logs.reduce((most, log) => Math.max(most, Math.abs(log)), 0.02);
  /** @param {Stored} one */
  const name = (one) => [
    h('a', { href: trendAddress(one), 'data-key': `row-${one.id}` }, userText(caseName(one))),
    h('div', { class: 'detail' }, userText(one.device, 50)),
  ];
  /** @type {import('../components/table.js').Column<Row>[]} */
  const columns = [
    { title: 'Case', cell: ({ b }) => name(b) },
    { title: 'Before', kind: 'number', cell: ({ a }) => formatValue(a.value, a.unit) },
    { title: 'After', kind: 'number', cell: ({ b }) => formatValue(b.value, b.unit) },
    {
      title: 'Cost',
      kind: 'number',
      cell: (row) =>
        h(
          'span',
          { class: 'trending' },
          intervalPicture(row, reach),
          h('strong', {}, formatChange(row.ratio)),
        ),
    },
    { title: '99% interval', kind: 'number', cell: intervalText },
    {
      title: 'Over noise',
      kind: 'number',
      cell: ({ excess }) => (isNumber(excess) ? `${excess.toFixed(1)}×` : MISSING),
    },
    { title: 'Reading', kind: 'wide', cell: reading },
  ];
  const unpaired = [
    ...only_a.map((one) => ({ one, side: 'Before' })),
    ...only_b.map((one) => ({ one, side: 'After' })),
  ];
  return [
    warning && notice('warn', 'Take care', warning),
    figures([
      { label: 'Worse', value: count('worse') },
      { label: 'Better', value: count('better') },
      { label: 'Failed', value: count('failed') },
      { label: 'Within noise', value: count('within noise') },
      { label: 'Geometric mean', value: formatChange(mean) },
    ]),
    card(
      {
        title: 'Results',
        note:
          rows.length < LISTED
            ? 'The worst comes first.'
            : `The worst ${formatNumber(LISTED)}. The figures above count every case.`,
        controls: [
          segmented({ label: 'Reading', parameter: 'reading', options: READINGS, selected }),
          copyButton('Copy as Markdown', () => toMarkdown(report, sides)),
        ],
      },
      rows.length > 0 ? longTable(columns, rows, query, 'rows') : noRows(selected),
    ),
    unpaired.length > 0 &&
      card(
        {
          title: 'On one side only',
          note: unpaired.length < lone && `${formatNumber(lone)} in all.`,
        },
        longTable(
          [
            { title: 'Case', cell: ({ one }) => name(one) },
            { title: 'Side', cell: ({ side }) => side },
          ],
          unpaired,
          query,
          'unpaired',
        ),
      ),
  ];
}
