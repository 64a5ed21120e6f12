// The boxes that pages are made of.
import { h } from '../lib/dom.js';
import { icon } from './icons.js';
import { userText } from './values.js';

/** @import { Child } from '../lib/dom.js' */

/**
 * @param {{title: string, summary?: Child, trail?: [label: string, href: string][]}} heading
 * @param {...Child} controls
 */
export function pageHeading({ title, summary, trail = [] }, ...controls) {
  const links = trail.map(([label, href]) => h('a', { href }, userText(label, 40)));
  return h(
    'div',
    { class: 'page-heading', key: 'heading' },
    h(
      'div',
      {},
      links.length > 0 && h('nav', { class: 'trail', 'aria-label': 'Breadcrumb' }, links),
      h('h1', { tabindex: -1 }, userText(title, 120)),
      summary && h('p', { class: 'summary' }, summary),
    ),
    h('div', { class: 'controls' }, ...controls),
  );
}

/**
 * @param {{title: string, note?: Child, controls?: Child, isTarget?: boolean}} heading
 *   the page opens at its target
 * @param {...Child} content
 */
export function card({ title, note, controls, isTarget }, ...content) {
  return h(
    'section',
    { class: 'card', key: title, 'aria-label': title, 'data-target': isTarget },
    h(
      'div',
      { class: 'card-heading' },
      h('div', {}, h('h2', {}, title), note && h('p', { class: 'detail' }, note)),
      controls && h('div', { class: 'controls' }, controls),
    ),
    ...content,
  );
}

/**
 * @param {'bad' | 'warn' | 'plain'} tone
 * @param {string} title
 * @param {...Child} content
 */
export function notice(tone, title, ...content) {
  return h(
    'div',
    { class: `notice ${tone}` },
    icon(tone === 'plain' ? 'info' : 'warning'),
    h('div', {}, h('strong', {}, title), h('div', {}, ...content)),
  );
}

/** @param {{label: string, value: Child, detail?: Child}[]} items */
export function figures(items) {
  return h(
    'dl',
    { class: 'figures' },
    items.map(({ label, value, detail }) =>
      h(
        'div',
        {},
        h('dt', {}, label),
        h('dd', { class: 'figure' }, value),
        detail && h('dd', { class: 'detail' }, detail),
      ),
    ),
  );
}

/** @param {[label: string, value: Child][]} items */
export function facts(items) {
  return h(
    'dl',
    { class: 'facts' },
    items.map(([label, value]) => h('div', {}, h('dt', {}, userText(label)), h('dd', {}, value))),
  );
}
