// Messages and what became of them, as the overview and the messages page both show them.
import { post } from '../lib/actions.js';
import { h } from '../lib/dom.js';
import { formatTime, plural } from '../lib/format.js';
import { actionButton } from './buttons.js';
import { ask } from './dialog.js';
import { age, stateBadge, userText } from './values.js';

/** @import { Delivery, Message, Overview } from '../lib/types.js' */

/**
 * @param {{pending: number, failed: number}} counts
 * @returns {string} empty if there are none
 */
export function undeliveredText({ pending, failed }) {
  return [
    failed > 0 && plural(failed, 'failed delivery', 'failed deliveries'),
    pending > 0 && plural(pending, 'pending delivery', 'pending deliveries'),
  ]
    .filter(Boolean)
    .join(', ');
}

/** @param {Overview['undelivered']} undelivered */
export function failedButtons({ failed }) {
  const dismiss = () =>
    ask({
      title: `Dismiss ${undeliveredText({ failed, pending: 0 })}?`,
      text: 'They stay in the list of all messages, where each can still be sent again.',
      confirm: 'Dismiss',
      submit: () => post('messages/dismiss'),
    });
  return (
    failed > 0 && [
      actionButton('Send all failed again', () => post('messages/resend'), { look: 'primary' }),
      actionButton('Dismiss all failed', dismiss),
    ]
  );
}

/** @param {Message[]} messages */
export function messageList(messages) {
  return h('ul', { class: 'rows messages' }, messages.map(messageRow));
}

/** @param {Message} message */
function messageRow({ id, kind, title, time, deliveries }) {
  /**
   * @param {string} label
   * @param {string} action
   */
  const button = (label, action) => actionButton(label, () => post(`messages/${id}/${action}`));
  const unsent = kind === 'test' ? [] : deliveries.filter(({ state }) => state !== 'sent');
  return h(
    'li',
    { key: id },
    h(
      'div',
      {},
      h('strong', {}, userText(title, 120)),
      h('div', { class: 'detail' }, `Message ${id} · `, age(time)),
      deliveries.map(deliveryLine),
      deliveries.length === 0 && h('div', { class: 'detail' }, 'No channel wanted it.'),
    ),
    h(
      'span',
      { class: 'controls' },
      unsent.length > 0 && button('Send again', 'resend'),
      unsent.some(({ dismissed }) => !dismissed) && button('Dismiss', 'dismiss'),
    ),
  );
}

/** @param {Delivery} delivery */
function deliveryLine({ channel, state, dismissed, attempts, next_attempt, problem }) {
  const plan = next_attempt
    ? `next at ${formatTime(next_attempt)}`
    : 'the channel is not in the configuration';
  const progress = [plural(attempts, 'attempt'), state === 'pending' && plan].filter(Boolean);
  return h(
    'div',
    { class: 'delivery' },
    stateBadge(dismissed ? 'dismissed' : state),
    h(
      'div',
      {},
      userText(channel, 40),
      state !== 'sent' && h('span', { class: 'detail' }, ` · ${progress.join(', ')}`),
      problem && h('div', { class: 'detail' }, userText(problem, 300)),
    ),
  );
}
