// Controls keep no state: each writes a query parameter, and the page is drawn from the address.
import { distinct } from '../lib/collections.js';
import { h } from '../lib/dom.js';
import { shorten } from '../lib/format.js';
import { changeQuery } from '../lib/location.js';
import { PERIODS } from '../lib/recent.js';
import { Component, createElement, createRef } from '../vendor/preact.js';

/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {string} parameter
 * @property {{value: string, label: string}[]} options
 * @property {string} selected
 * @property {(value: string) => import('../lib/location.js').QueryChanges} [also] what else a
 *   dropdown's choice changes
 */

const TYPING_PAUSE_MS = 250;

/** @param {Choice} choice */
export function dropdown({ label, parameter, options, selected, also }) {
  const id = `choose-${parameter}`;
  /** @param {{target: HTMLSelectElement}} event */
  const onchange = ({ target }) =>
    changeQuery({ [parameter]: target.value, ...also?.(target.value) });
  return h(
    'div',
    { class: 'field', key: parameter },
    h('label', { for: id }, label),
    h(
      'select',
      { id, value: selected, onchange },
      options.map(({ value, label }) => h('option', { key: value, value }, shorten(label, 80))),
    ),
  );
}

/** @param {Choice} choice */
export function segmented({ label, parameter, options, selected }) {
  return h(
    'div',
    { class: 'segmented', key: parameter, role: 'group', 'aria-label': label },
    options.map(({ value, label }) =>
      toggle(value, value === selected, { [parameter]: value }, label),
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
    key,
    type: 'button',
    'aria-pressed': String(pressed),
    onclick: () => changeQuery(changes),
  };
  return h('button', attributes, ...content);
}

/** @extends {Component<{label: string, value: string}>} */
class SearchBox extends Component {
  input = createRef();
  timer = 0;
  sent = this.props.value;

  send = () => {
    this.sent = this.input.current.value;
    changeQuery({ q: this.sent || null });
  };

  wait = () => {
    clearTimeout(this.timer);
    this.timer = setTimeout(this.send, TYPING_PAUSE_MS);
  };

  /** @param {{value: string}} previous */
  componentDidUpdate(previous) {
    // The address lags behind the typing, and is followed only where it went another way.
    const { value } = this.props;
    if (value === previous.value || value === this.sent) return;
    this.sent = value;
    this.input.current.value = value;
  }

  componentWillUnmount() {
    clearTimeout(this.timer);
  }

  render() {
    const { label, value } = this.props;
    return h('input', {
      type: 'search',
      placeholder: label,
      'aria-label': label,
      defaultValue: value,
      ref: this.input,
      oninput: this.wait,
    });
  }
}

/**
 * Writes the parameter `q`, once typing pauses.
 * @param {string} label
 * @param {URLSearchParams} query
 */
export function searchBox(label, query) {
  return createElement(SearchBox, { label, value: query.get('q') ?? '' });
}

/**
 * Shown wherever there is a choice, and wherever the address has made one.
 * @param {string[]} projects
 * @param {URLSearchParams} query
 */
export function projectChooser(projects, query) {
  const selected = query.get('project') ?? '';
  const options = distinct(['', ...projects, selected]).map((value) => ({
    value,
    label: value || 'All',
  }));
  return (
    (projects.length > 1 || selected) &&
    dropdown({ label: 'Project', parameter: 'project', options, selected })
  );
}

/** @param {number} days */
export function periodChooser(days) {
  const options = [...PERIODS].map(([length, label]) => ({ value: String(length), label }));
  return segmented({ label: 'Period', parameter: 'days', options, selected: String(days) });
}
