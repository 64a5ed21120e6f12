// Small pieces that show one value.
import { h } from '../lib/dom.js';
import { formatAge, formatTime, MISSING, shortCommit, shorten } from '../lib/format.js';
import { changeText } from '../lib/recent.js';
import { icon } from './icons.js';

/** @import { IconName } from './icons.js' */
/** @typedef {'good' | 'bad' | 'warn' | 'active' | 'plain'} Tone */

/** @type {Record<string, [Tone, IconName, string]>} */
const STATES = {
  ok: ['good', 'check', 'OK'],
  wrong: ['bad', 'cross', 'Wrong output'],
  crashed: ['bad', 'bolt', 'Crashed'],
  timeout: ['bad', 'clock', 'Timed out'],
  'build-failed': ['bad', 'warning', 'Build failed'],
  disturbed: ['warn', 'wave', 'Disturbed'],
  skipped: ['plain', 'minus', 'Skipped'],
  queued: ['plain', 'clock', 'Queued'],
  running: ['active', 'play', 'Running'],
  done: ['good', 'check', 'Done'],
  failed: ['bad', 'cross', 'Failed'],
  cancelled: ['plain', 'minus', 'Cancelled'],
  faster: ['good', 'down', 'Faster'],
  slower: ['bad', 'up', 'Slower'],
  same: ['plain', 'minus', 'Same'],
  inconclusive: ['warn', 'wave', 'Inconclusive'],
  interrupted: ['warn', 'minus', 'Interrupted'],
  open: ['active', 'play', 'Open'],
  stopped: ['plain', 'minus', 'Stopped'],
  baseline: ['plain', 'info', 'Baseline'],
  improved: ['good', 'down', 'Improved'],
  regressed: ['bad', 'up', 'Regressed'],
  mixed: ['warn', 'wave', 'Mixed'],
  'no-effect': ['plain', 'minus', 'No effect'],
  'trade-off': ['warn', 'warning', 'Trade-off'],
  approved: ['good', 'check', 'Approved'],
  'failed-review': ['bad', 'cross', 'Failed review'],
  missing: ['warn', 'minus', 'Missing'],
  suspected: ['plain', 'wave', 'Suspected'],
  confirmed: ['plain', 'warning', 'Confirmed'],
  acknowledged: ['active', 'play', 'Acknowledged'],
  accepted: ['plain', 'check', 'Accepted'],
  dismissed: ['plain', 'minus', 'Dismissed'],
  fixed: ['good', 'check', 'Fixed'],
  pending: ['warn', 'clock', 'Pending'],
  sent: ['good', 'check', 'Sent'],
  'dead-end': ['plain', 'minus', 'Dead end'],
  failure: ['bad', 'cross', 'Failure'],
  machine: ['warn', 'cpu', 'Machine change'],
  note: ['plain', 'info', 'Note'],
  excluded: ['warn', 'minus', 'Excluded'],
  'set-aside': ['warn', 'minus', 'Set aside'],
  passed: ['good', 'check', 'Passed'],
  refused: ['bad', 'cross', 'Not passed'],
  broken: ['bad', 'warning', 'Broken'],
  undecided: ['warn', 'wave', 'Undecided'],
  measuring: ['active', 'play', 'Measuring'],
  waiting: ['warn', 'clock', 'Needs approval'],
  new: ['plain', 'info', 'New'],
  identical: ['plain', 'check', 'Identical code'],
};

/**
 * @param {Tone} tone
 * @param {IconName} iconName
 * @param {string} text
 */
export function badge(tone, iconName, text) {
  return h('span', { class: `badge ${tone}` }, icon(iconName), text);
}

/** @param {string} state a status, state, verdict or outcome */
export function stateBadge(state) {
  return badge(...(STATES[state] ?? ['plain', 'info', state]));
}

/** @param {{status: string, reason: string | null, excluded?: string | null}} result */
export function statusWithReason({ status, reason, excluded }) {
  const why = excluded ?? reason;
  return [
    stateBadge(excluded ? 'excluded' : status),
    why && h('div', { class: 'detail' }, userText(why, 160)),
  ];
}

/**
 * A change that noise explains is only a number.
 * @param {import('../lib/recent.js').RecentChange | null | undefined} change
 */
export function recentBadge(change) {
  if (!change) return MISSING;
  const text = changeText(change);
  if (change.direction === 'same') return h('span', { class: 'detail' }, text);
  const tone = change.direction === 'slower' ? 'bad' : 'good';
  return badge(tone, change.after < change.before ? 'down' : 'up', text);
}

/**
 * Text of any length from outside. Where it is cut, the whole of it is in the tooltip.
 * @param {unknown} value
 */
export function userText(value, length = 80) {
  const text = String(value ?? MISSING);
  const shown = shorten(text, length);
  return h('span', { class: 'user-text', title: shown !== text && text }, shown);
}

/** @param {string | null} commit */
export function commitText(commit) {
  return commit ? h('code', { title: commit }, shortCommit(commit)) : MISSING;
}

/** @param {string | null} time */
export function age(time) {
  if (!time) return MISSING;
  return h('time', { datetime: time, title: formatTime(time) }, formatAge(time));
}

/**
 * A bar beside a number that says the same.
 * @param {number | null} fraction null leaves its room empty
 */
export function bar(fraction, colour = 'series-0') {
  const width = `${Math.max(1.5, 100 * (fraction ?? 0)).toFixed(1)}%`;
  return h(
    'svg',
    { class: `bar ${colour}`, 'aria-hidden': 'true' },
    fraction !== null && h('rect', { width, height: '100%', rx: 2 }),
  );
}
