// The list of campaigns.
import { searchBox } from '../components/controls.js';
import { card, pageHeading } from '../components/layout.js';
import { emptyState } from '../components/states.js';
import { longTable } from '../components/table.js';
import { age, stateBadge, userText } from '../components/values.js';
import { get, getAll } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { formatRatio, formatValue } from '../lib/format.js';
import { href } from '../lib/location.js';

/** @type {import('../components/table.js').Column<import('../lib/campaign.js').Campaign>[]} */
const COLUMNS = [
  {
    title: 'Campaign',
    cell: ({ name }) => h('a', { href: href(['campaigns', name]), 'data-key': name }, name),
  },
  { title: 'Device', cell: ({ device_name }) => userText(device_name, 40) },
  { title: 'Best', kind: 'number', cell: ({ best }) => formatValue(best.value, best.unit ?? '') },
  { title: 'Speed-up', kind: 'number', cell: ({ speedup }) => formatRatio(speedup) },
  {
    title: 'Attempts',
    kind: 'number',
    cell: ({ attempts_used, max_attempts }) => `${attempts_used} of ${max_attempts}`,
  },
  { title: 'Started', cell: ({ created }) => age(created) },
  { title: 'State', kind: 'wide', cell: ({ state }) => stateBadge(state) },
];

/** @type {import('../components/table.js').Column<import('../lib/campaign.js').Attempt & {campaign: string}>[]} */
const ATTEMPT_COLUMNS = [
  {
    title: 'Attempt',
    cell: ({ campaign, number, message, tags }) => [
      h(
        'a',
        {
          href: href(['campaigns', campaign], { attempt: number }),
          'data-key': `${campaign}:${number}`,
        },
        userText(message, 120),
      ),
      h(
        'div',
        { class: 'detail' },
        userText([`${campaign}:${number}`, ...(tags ?? [])].join(' · '), 120),
      ),
    ],
  },
  { title: 'Speed-up', kind: 'number', cell: ({ speedup }) => formatRatio(speedup ?? null) },
  { title: 'When', cell: ({ time }) => age(time) },
  { title: 'Outcome', kind: 'wide', cell: ({ outcome }) => stateBadge(outcome) },
];

/** @param {import('../routes.js').View} view */
export async function campaignsPage({ query }) {
  const [campaigns, attempts] = await Promise.all([
    getAll('campaigns'),
    get('attempts', { q: query.get('q') ?? '', limit: 500 }),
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
      campaigns.length > 0 &&
        card(
          {
            title: 'Attempts',
            note: 'Did anyone try this already?',
            controls: searchBox('Search messages and tags', query),
          },
          attempts.items.length > 0
            ? longTable(ATTEMPT_COLUMNS, attempts.items, query, 'attempts')
            : emptyState('h3', 'Nobody has', 'No attempt has this in its message or tags.'),
        ),
    ],
  };
}
