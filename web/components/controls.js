// Controls keep no state: each writes a query parameter, and the page is drawn from the address.
import { h } from '../lib/dom.js';
import { shorten } from '../lib/format.js';
import { changeQuery } from '../lib/location.js';

/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {string} parameter
 * @property {{value: string, label: string}[]} options
 * @property {string} selected
 */

/** @param {Choice} choice */
export function dropdown({ label, parameter, options, selected }) {
  const select = h(
    'select',
    {
      id: `choose-${parameter}`,
      'data-key': parameter,
      onchange: () => changeQuery({ [parameter]: select.value }),
    },
    options.map(({ value, label }) =>
      h('option', { value, selected: value === selected }, shorten(label, 80)),
    ),
  );
  return h('div', { class: 'field' }, h('label', { for: select.id }, label), select);
}

/** @param {Choice} choice */
export function segmented({ label, parameter, options, selected }) {
  return h(
    'div',
    { class: 'segmented', role: 'group', 'aria-label': label },
    options.map(({ value, label }) =>
      toggle(`${parameter}-${value}`, value === selected, { [parameter]: value }, label),
    ),
  );
}

/**
 * @param {string} key
 * @param {boolean} pressed
 * @param {import('../lib/location.js').QueryChanges} changes what a press does to the address
 * @param {...import('../lib/dom.js').Child} content
 */
export function toggle(key, pressed, changes, ...content) {
  const attributes = {
    type: 'button',
    'data-key': key,
    'aria-pressed': String(pressed),
    onclick: () => changeQuery(changes),
  };
  return h('button', attributes, ...content);
}
