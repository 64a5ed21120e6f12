// The stored results of two commits, runs or checkpoints, side by side.
import { copyButton, form } from '../components/buttons.js';
import { projectChooser, segmented } from '../components/controls.js';
import { card, figures, notice, pageHeading } from '../components/layout.js';
import { emptyState } from '../components/states.js';
import { longTable } from '../components/table.js';
import { badge, stateBadge, userText } from '../components/values.js';
import { get, hasStatus } from '../lib/api.js';
import { distinct } from '../lib/collections.js';
import { h } from '../lib/dom.js';
import {
  formatChange,
  formatNumber,
  formatValue,
  isNumber,
  MISSING,
  plural,
  shortCommit,
} from '../lib/format.js';
import { changeQuery, hrefWith } from '../lib/location.js';
import { caseName } from '../lib/names.js';
import { DAY_MS } from '../lib/recent.js';
import { trendAddress } from '../lib/regression.js';

/** @typedef {import('../lib/types.js').Identity & {id: number, series: number, status: string, value: number | null}} Stored */
/** @typedef {{a: Stored, b: Stored, ratio: number | null, low: number | null, high: number | null, excess: number | null, reading: string, direction: string}} Row */
/** @typedef {{rows: Row[], only_a: Stored[], only_b: Stored[], counts: Record<string, number>, directions: Record<string, number>, mean: number | null, warning: string | null}} Report */

// Of each list; a page of the API.
const LISTED = 1000;

const BOTH = 'Name both sides: each a commit, a run or a checkpoint.';

const DIRECTIONS = [
  { value: '', label: 'All' },
  { value: 'failed,worse', label: 'Worse' },
  { value: 'better', label: 'Better' },
];

/** @param {import('../routes.js').View} view */
export async function comparePage({ query, overview }) {
  const [a, b] = [query.get('a') ?? '', query.get('b') ?? ''];
  const fields = [
    { name: 'a', label: 'Before', value: a, hint: 'commit, run:12 or checkpoint:3', ifEmpty: BOTH },
    { name: 'b', label: 'After', value: b, hint: 'commit, run:13 or checkpoint:4', ifEmpty: BOTH },
  ];
  const heading = pageHeading(
    { title: 'Compare', summary: 'Stored results, held against the noise of their own history.' },
    projectChooser(overview.totals.projects, query),
    form(fields, 'Compare', changeQuery),
  );
  if (!a || !b)
    return {
      title: 'Compare',
      content: [heading, await suggestion(query.get('project') || null, overview)],
    };
  try {
    const filter = { project: query.get('project') || null, direction: query.get('direction') };
    const report = await get('compare', { a, b, ...filter, limit: LISTED });
    return { title: 'Compare', content: [heading, ...reportCards(report, [a, b], query)] };
  } catch (error) {
    if (!hasStatus(error, 400, 404)) throw error;
    return {
      title: 'Compare',
      content: [heading, notice('warn', 'Nothing to compare', error.message)],
    };
  }
}

/**
 * @param {string | null} chosen project
 * @param {import('../lib/types.js').Overview} overview
 */
async function suggestion(chosen, { totals }) {
  // Runs are listed as they arrived, and old history may have arrived last.
  const since = new Date(
    Math.max(Date.parse(totals.last_time ?? '') - 30 * DAY_MS, 0) || 0,
  ).toISOString();
  /** @type {{items: (import('../lib/types.js').Run & {project: string})[]}} */
  const { items } = await get('runs', { purpose: 'track', project: chosen, since, limit: 1000 });
  items.sort((a, b) => Date.parse(b.commit_time ?? b.time) - Date.parse(a.commit_time ?? a.time));
  const [b, a] = distinct(
    items.flatMap(({ commit, project }) => (project === items[0].project && commit) || []),
  );
  const link = a && h('a', { href: hrefWith({ a, b }) }, 'Compare the last two commits');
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
function readingText({ reading, direction }) {
  if (reading !== 'unknown') return reading[0].toUpperCase() + reading.slice(1);
  const side = { worse: 'Worse', better: 'Better', 'within noise': 'Same' }[direction];
  return side ? `${side}, noise unknown` : 'Unknown';
}

/** @param {Row} row */
function readingBadge(row) {
  const { reading, direction, b } = row;
  if (reading === 'failed') return stateBadge(b.status);
  const isSure = reading !== 'unknown';
  if (direction === 'worse') return badge(isSure ? 'bad' : 'warn', 'up', readingText(row));
  if (direction === 'better') return badge(isSure ? 'good' : 'plain', 'down', readingText(row));
  return badge('plain', 'minus', readingText(row));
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
  return h(
    'svg',
    { class: `sparkline interval ${tone}`, viewBox: '0 0 120 28', 'aria-hidden': 'true' },
    h('path', { d: 'M60 2v24', class: 'zero' }),
    h('path', { d: `M${x(low ?? ratio)} 14H${x(high ?? ratio)}` }),
    h('circle', { cx: x(ratio), cy: 14, r: 3.2 }),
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
    readingText(row),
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
  const { rows, only_a, only_b, counts, directions, mean, warning } = report;
  /**
   * @param {string} label
   * @param {string} direction
   */
  const count = (label, direction) => {
    const unsure = directions[direction] - counts[direction];
    const detail = unsure > 0 && `${formatNumber(unsure)} of unknown noise`;
    return { label, value: formatNumber(directions[direction]), detail };
  };
  const compared = Object.values(directions).reduce((sum, one) => sum + one);
  const selected = query.get('direction') ?? '';
  const lone = counts.only_a + counts.only_b;
  const logs = rows.flatMap(({ ratio }) => (ratio ? Math.log(ratio) : []));
  const reach = 1.2 * logs.reduce((most, log) => Math.max(most, Math.abs(log)), 0.02);
  /** @param {Stored} one */
  const name = (one) => [
    h('a', { href: trendAddress(one) }, userText(caseName(one))),
    h('div', { class: 'detail' }, userText(one.device, 50)),
  ];
  /** @type {import('../components/table.js').Column<Row>[]} */
  const columns = [
    { title: 'Case', key: ({ b }) => b.id, cell: ({ b }) => name(b) },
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
    { title: 'Reading', kind: 'wide', cell: readingBadge },
  ];
  const unpaired = [
    ...only_a.map((one) => ({ one, side: 'Before' })),
    ...only_b.map((one) => ({ one, side: 'After' })),
  ];
  return [
    warning && notice('warn', 'Take care', warning),
    figures([
      count('Worse', 'worse'),
      count('Better', 'better'),
      count('Failed', 'failed'),
      count('No change', 'within noise'),
      {
        label: 'Geometric mean',
        value: formatChange(mean),
        detail: `${plural(compared, 'case')} on both sides`,
      },
    ]),
    card(
      {
        title: 'Results',
        note:
          rows.length < LISTED
            ? 'The worst comes first.'
            : `The worst ${formatNumber(LISTED)}. The figures above count every case.`,
        controls: [
          segmented({ label: 'Reading', parameter: 'direction', options: DIRECTIONS, selected }),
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
