// What people have said in a campaign.
import { actionButton } from '../../components/buttons.js';
import { ask } from '../../components/dialog.js';
import { card } from '../../components/layout.js';
import { table } from '../../components/table.js';
import { age, userText } from '../../components/values.js';
import { post } from '../../lib/actions.js';
import { h } from '../../lib/dom.js';
import { MISSING } from '../../lib/format.js';
import { hrefWith } from '../../lib/location.js';

/** @import { Campaign, CampaignEvent } from '../../lib/campaign.js' */

const KINDS = [
  { value: 'note', label: 'A note' },
  { value: 'dead-end', label: 'A dead end, not to be tried again' },
];

/**
 * @param {string} path of the campaign in the API
 * @param {number | null} attempt
 */
export function noteButton(path, attempt) {
  const title = attempt === null ? 'Add a note' : `Add a note on attempt ${attempt}`;
  const add = () =>
    ask({
      title,
      text: 'It goes into the report, and searches find it.',
      fields: [
        { name: 'text', label: 'Note', type: 'textarea', ifEmpty: 'Write the note.' },
        { name: 'kind', label: 'It is', options: KINDS },
      ],
      confirm: 'Add',
      submit: ({ text, kind }) =>
        post(`${path}/notes`, { text, attempt, dead_end: kind === 'dead-end' }),
    });
  return actionButton('Add a note', add, { name: title });
}

/**
 * @param {string} path
 * @param {Campaign} campaign
 * @param {URLSearchParams} query whose `note` is the one that a search found
 */
export function notesCard(path, { events }, query) {
  /** @type {import('../../components/table.js').Column<CampaignEvent>[]} */
  const columns = [
    {
      title: 'Notes',
      key: ({ id }) => id,
      cell({ id, text }) {
        const isFound = String(id) === query.get('note');
        const mark = {
          class: 'written',
          'aria-current': isFound && 'true',
          'data-target': isFound,
        };
        return h('div', mark, userText(text || MISSING, 2000));
      },
    },
    { title: 'What', cell: ({ kind, verdict }) => (verdict ? `${kind}: ${verdict}` : kind) },
    {
      title: 'Attempt',
      kind: 'number',
      cell: ({ attempt }) =>
        attempt ? h('a', { href: hrefWith({ attempt, note: null }) }, attempt) : MISSING,
    },
    { title: 'By', cell: ({ author }) => userText(author, 40) },
    { title: 'When', cell: ({ time }) => age(time) },
  ];
  return card(
    {
      title: 'Reviews and notes',
      note: events.length === 0 && 'There are none yet.',
      controls: noteButton(path, null),
    },
    events.length > 0 && table(columns, events),
  );
}
