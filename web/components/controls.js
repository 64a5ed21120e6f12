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

/**
 * @param {string} label
 * @param {() => unknown} act
 */
export function actionButton(label, act, isPrimary = false) {
  const attributes = {
    class: isPrimary ? 'button primary' : 'button',
    type: 'button',
    'data-key': label,
    onclick: () => act(),
  };
  return h('button', attributes, label);
}

/**
 * @param {string} address
 * @param {string} label
 */
export function linkButton(address, label) {
  return h('a', { class: 'button', href: address, rel: 'noreferrer', 'data-key': label }, label);
}

/**
 * @param {string} label
 * @param {() => string} makeText
 */
export function copyButton(label, makeText) {
  const button = actionButton(label, () => {
    // navigator.clipboard exists only on HTTPS and loopback, and dashboards are often on neither.
    /** @param {ClipboardEvent} event */
    const supply = (event) => {
      event.clipboardData?.setData('text/plain', makeText());
      event.preventDefault();
    };
    document.addEventListener('copy', supply, { once: true });
    button.textContent = document.execCommand('copy') ? 'Copied' : 'Could not copy';
    setTimeout(() => (button.textContent = label), 1500);
  });
  return button;
}

/**
 * Writes the parameter `q`, once typing pauses.
 * @param {string} label
 * @param {URLSearchParams} query
 */
export function searchBox(label, query) {
  let timer = 0;
  const input = h('input', {
    type: 'search',
    placeholder: label,
    'aria-label': label,
    'data-key': 'q',
    value: query.get('q'),
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(() => changeQuery({ q: input.value || null }), 250);
    },
  });
  return input;
}

/**
 * @param {{name: string, label: string, hint: string, value?: string, isOptional?: boolean}[]} fields
 * @param {string} action the button's label
 * @param {(values: Record<string, string>) => unknown} submit
 */
export function form(fields, action, submit) {
  const inputs = fields.map(({ name, hint, value, isOptional }) =>
    h('input', {
      id: `enter-${name}`,
      name,
      value,
      placeholder: hint,
      required: !isOptional,
      'data-key': name,
    }),
  );
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(inputs.map(({ name, value }) => [name, value.trim()])));
  };
  return h(
    'form',
    { class: 'controls', onsubmit },
    inputs.map((input, i) =>
      h('div', { class: 'field' }, h('label', { for: input.id }, fields[i].label), input),
    ),
    h('button', { class: 'button primary', 'data-key': action }, action),
  );
}
