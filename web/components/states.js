// What stands in for content that is loading, absent or broken.
import { h } from '../lib/dom.js';

export function loadingState() {
  return h('div', { class: 'loading', role: 'status' }, 'Loading…');
}

/**
 * @param {'h1' | 'h3'} level h1 for a whole page, h3 inside a card
 * @param {string} title
 * @param {string} text
 * @param {...import('../lib/dom.js').Child} content
 */
export function emptyState(level, title, text, ...content) {
  const heading = h(level, { tabindex: -1 }, title);
  return h('div', { class: 'empty' }, heading, h('p', {}, text), ...content);
}

/**
 * @param {string} message
 * @param {() => void} retry
 */
export function errorState(message, retry) {
  const button = h('button', { class: 'button', type: 'button', onclick: retry }, 'Try again');
  return emptyState('h1', 'This page could not be loaded', message, button);
}
