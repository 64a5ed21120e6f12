// The outbox: every message, and whether each channel got it.
import { segmented } from '../components/controls.js';
import { card, pageHeading } from '../components/layout.js';
import { failedButtons, messageList, undeliveredText } from '../components/messages.js';
import { emptyState } from '../components/states.js';
import { olderLink } from '../components/table.js';
import { get } from '../lib/api.js';

const STATUSES = [
  { value: '', label: 'All' },
  { value: 'undelivered', label: 'Undelivered' },
];

/** @param {import('../routes.js').View} view */
export async function messagesPage({ query, overview: { undelivered } }) {
  const status = query.get('status') ?? '';
  const [{ items, next }, channels] = await Promise.all([
    get('messages', { limit: 30, cursor: query.get('cursor') ?? '', ...(status && { status }) }),
    get('channels'),
  ]);
  const calm =
    channels.items.length > 0
      ? 'No delivery is pending or has failed.'
      : 'The configuration has no channels, so nobody is told of anything.';
  const controls = segmented({
    label: 'Status',
    parameter: 'status',
    options: STATUSES,
    selected: status,
  });
  return {
    title: 'Messages',
    content: [
      pageHeading(
        { title: 'Messages', summary: undeliveredText(undelivered) || calm },
        failedButtons(undelivered),
      ),
      card(
        { title: 'Newest first', controls },
        items.length > 0
          ? messageList(items)
          : emptyState('h3', 'None', 'There is no such message.'),
        olderLink(next),
      ),
    ],
  };
}
