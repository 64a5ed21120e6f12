// Labelled inputs. What is typed in one stays there when its page is drawn again.
import { h } from '../lib/dom.js';
import { Component, createElement, createRef } from '../vendor/preact.js';

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {string} [type] of an input, or `textarea`
 * @property {{value: string, label: string}[]} [options] to choose among
 * @property {string} [value] that it starts with
 * @property {string} [hint]
 * @property {string} [ifEmpty] what to say then, if it must be filled
 */

/**
 * Takes its `value` only when that changes, as it does when the back button is pressed.
 * @extends {Component<Record<string, any>>}
 */
class Input extends Component {
  element = createRef();

  /** @param {Record<string, any>} previous */
  componentDidUpdate(previous) {
    if (previous.value !== this.props.value) this.element.current.value = this.props.value;
  }

  render() {
    const { tag, value, ...attributes } = this.props;
    return h(tag, { ...attributes, defaultValue: value, ref: this.element });
  }
}

/**
 * @param {Field} field
 * @param {string} form tells its fields from those of other forms
 */
export function labelledField({ name, label, type = 'text', options, value = '', hint }, form) {
  const id = `${form}-${name}`;
  const kind = type === 'textarea' ? { tag: type, rows: 3 } : { tag: 'input', type };
  const control = options
    ? h(
        'select',
        { id, name },
        options.map((one) =>
          h('option', { value: one.value, defaultSelected: one.value === value }, one.label),
        ),
      )
    : createElement(Input, { ...kind, id, name, value, placeholder: hint, autocomplete: 'off' });
  return h('div', { class: 'field', key: name }, h('label', { for: id }, label), control);
}

/**
 * Throws if one that must be filled is not.
 * @param {Field[]} fields
 * @param {SubmitEvent} event
 * @returns {Record<string, string>}
 */
export function readFields(fields, { target }) {
  const data = new FormData(/** @type {HTMLFormElement} */ (target));
  const values = Object.fromEntries(
    fields.map(({ name }) => [name, String(data.get(name)).trim()]),
  );
  const empty = fields.find(({ name, ifEmpty }) => ifEmpty && !values[name]);
  if (empty) throw new Error(empty.ifEmpty);
  return values;
}
