// The lists of campaigns and of tunings, and a search through all the campaigns' logs.
import { searchBox } from '../components/controls.js';
import { card, pageHeading } from '../components/layout.js';
import { emptyState } from '../components/states.js';
import { longTable, rowsShown, showMore, table } from '../components/table.js';
import { tuningsCard } from '../components/tunings.js';
import { age, stateBadge, userText } from '../components/values.js';
import { get, getAll } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { formatRatio, formatValue } from '../lib/format.js';
import { href } from '../lib/location.js';

/** @typedef {{id: number, kind: string, text: string}} Note */

/**
 * An attempt, or without a number a note on a whole campaign.
 * @typedef {Pick<import('../lib/campaign.js').Attempt, 'time' | 'message' | 'tags' | 'standing' | 'speedup'>
 *   & {id: number, campaign: string, number: number | null, notes: Note[]}} Hit
 */

/** @type {import('../components/table.js').Column<import('../lib/campaign.js').Campaign>[]} */
const COLUMNS = [
  {
    title: 'Campaign',
    key: ({ name }) => name,
    cell: ({ name }) => h('a', { href: href(['campaigns', name]) }, name),
  },
  { title: 'Device', cell: ({ device_name }) => userText(device_name, 40) },
  {
    title: 'Best',
    kind: 'number',
    cell: ({ best, best_value }) => formatValue(best_value, best.unit ?? ''),
  },
  { title: 'Speed-up', kind: 'number', cell: ({ speedup }) => formatRatio(speedup) },
  {
    title: 'Attempts',
    kind: 'number',
    cell: ({ attempts_used, max_attempts }) => `${attempts_used} of ${max_attempts}`,
  },
  { title: 'Started', cell: ({ created }) => age(created) },
  { title: 'State', kind: 'wide', cell: ({ state }) => stateBadge(state) },
];

/** @type {import('../components/table.js').Column<Hit>[]} */
const HIT_COLUMNS = [
  {
    title: 'Attempt',
    key: ({ id, number }) => `${number === null ? 'note' : 'attempt'} ${id}`,
    cell({ campaign, number, message, tags, notes }) {
      const address = href(['campaigns', campaign], {
        attempt: number,
        note: notes[0]?.id ?? null,
      });
      const name = number === null ? campaign : `${campaign}:${number}`;
      return [
        h('a', { href: address }, userText(message, 120)),
        h('div', { class: 'detail' }, userText([name, ...(tags ?? [])].join(' · '), 120)),
        number !== null &&
          notes.map(({ kind, text }) =>
            h('div', { class: 'detail' }, `${kind}: `, userText(text, 200)),
          ),
      ];
    },
  },
  { title: 'Speed-up', kind: 'number', cell: ({ speedup }) => formatRatio(speedup ?? null) },
  { title: 'When', cell: ({ time }) => age(time) },
  { title: 'Outcome', kind: 'wide', cell: ({ standing }) => stateBadge(standing) },
];

/**
 * @param {Note & {campaign: string, time: string}} note that belongs to no attempt
 * @returns {Hit}
 */
function asHit(note) {
  const { id, campaign, time, text, kind } = note;
  return {
    id,
    campaign,
    time,
    number: null,
    message: text,
    standing: kind,
    tags: null,
    notes: [note],
  };
}

/** @param {URLSearchParams} query */
async function attemptsCard(query) {
  const limit = rowsShown(query, 'attempts');
  const { items, notes = [], next } = await get('attempts', { q: query.get('q'), limit });
  const hits = [...notes.map(asHit), ...items];
  return card(
    {
      title: 'Attempts',
      note: 'Did anyone try this already?',
      controls: searchBox('Search attempts and notes', query),
    },
    hits.length > 0
      ? table(HIT_COLUMNS, hits)
      : emptyState('h3', 'Nobody has', 'No message, tag or note has all of these words.'),
    next && showMore('attempts', limit, null),
  );
}

/** @param {import('../routes.js').View} view */
export async function campaignsPage({ query }) {
  const [campaigns, tunings, attempts] = await Promise.all([
    getAll('campaigns'),
    tuningsCard(query),
    attemptsCard(query),
  ]);
  const example = h('div', { class: 'commands' }, h('pre', {}, 'warptrend opt start ./kernel.cu'));
  return {
    title: 'Optimization log',
    content: [
      pageHeading({ title: 'Optimization log', summary: 'What was tried, and what it gained.' }),
      card(
        { title: 'Campaigns' },
        campaigns.length > 0
          ? longTable(COLUMNS, campaigns, query, 'rows')
          : emptyState('h3', 'No campaigns yet', 'A campaign begins with a baseline.', example),
      ),
      tunings,
      campaigns.length > 0 && attempts,
    ],
  };
}
