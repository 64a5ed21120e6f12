// One attempt: what it measured, what changed in its code and its kernels, and its review.
import { actionButton, linkButton } from '../../components/buttons.js';
import { comparisonTable } from '../../components/comparison.js';
import { ask } from '../../components/dialog.js';
import { diffView } from '../../components/diff.js';
import { card, notice } from '../../components/layout.js';
import { privateCard } from '../../components/private.js';
import { stateBadge, userText } from '../../components/values.js';
import { post } from '../../lib/actions.js';
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { href } from '../../lib/location.js';
import { evidenceView } from './evidence.js';
import { noteButton } from './notes.js';

/** @import { Attempt } from '../../lib/campaign.js' */

const VERDICTS = [
  { value: 'pass', label: 'Pass: the change is sound' },
  { value: 'fail', label: 'Fail: set it aside, with what was built on it' },
];

/**
 * @param {string} path of the attempt in the API
 * @param {Attempt} attempt
 */
function reviewButtons(path, { number, can_review, can_approve, trade_off }) {
  const comment = { name: 'text', label: 'Comment', type: 'textarea' };
  const review = () =>
    ask({
      title: `Review attempt ${number}`,
      text: 'An attempt that fails its review stops being the best.',
      fields: [{ name: 'verdict', label: 'Verdict', options: VERDICTS }, comment],
      confirm: 'Save',
      submit: (values) => post(`${path}/review`, values),
    });
  const approve = () =>
    ask({
      title: `Approve attempt ${number}`,
      text: `It becomes the best, despite its trade-off: ${trade_off}`,
      fields: [comment],
      confirm: 'Approve',
      submit: (values) => post(`${path}/approve`, values),
    });
  return [
    can_review && actionButton('Review', review),
    can_approve && actionButton('Approve', approve, { look: 'primary' }),
  ];
}

/**
 * @param {string} campaignPath
 * @param {Attempt} attempt
 * @param {boolean} isTarget
 */
export function attemptCard(campaignPath, attempt, isTarget) {
  const { number, message, reason, outcome, parent, trade_off, standing, job } = attempt;
  const path = `${campaignPath}/attempts/${number}`;
  const title = `Attempt ${number}`;
  return privateCard(title, async () => {
    /** @type {{diff: string | null, comparison: import('../../components/comparison.js').Comparison | null}} */
    const { diff, comparison } = await get(path);
    const isBroken = outcome === 'wrong' || outcome === 'build-failed';
    const controls = [
      stateBadge(standing),
      job && linkButton(href(['jobs', job]), 'Job'),
      noteButton(campaignPath, number),
      reviewButtons(path, attempt),
    ];
    return card(
      { title, note: userText(message, 2000), controls, isTarget },
      isBroken && notice('bad', 'Reason', h('pre', {}, reason)),
      trade_off && notice('warn', 'The case for this trade-off', userText(trade_off, 2000)),
      comparison &&
        comparisonTable(comparison, [parent ? `Attempt ${parent}` : 'Baseline', title], false),
      h(
        'div',
        { class: 'beside' },
        diff && h('div', {}, diffView(diff)),
        comparison && evidenceView(comparison),
      ),
    );
  });
}
