// Controls that do something. Each does it once, however often it is clicked meanwhile.
import { download } from '../lib/actions.js';
import { h } from '../lib/dom.js';
import { Component, createElement } from '../vendor/preact.js';
import { tellOfFailure } from './dialog.js';
import { labelledField, readFields } from './fields.js';

/** @type {WeakSet<EventTarget>} */
const working = new WeakSet();

/**
 * @template {UIEvent | SubmitEvent} Happening
 * @param {(event: Happening) => unknown} act
 */
function once(act) {
  return async (/** @type {Happening} */ event) => {
    const control = /** @type {EventTarget} */ (event.currentTarget);
    event.preventDefault();
    if (working.has(control) || isSecondClick(event)) return;
    working.add(control);
    try {
      await act(event);
    } catch (error) {
      await tellOfFailure(error);
    }
    working.delete(control);
  };
}

/**
 * By then the first may have finished, and another button may be in its place.
 * @param {Event} event
 */
function isSecondClick(event) {
  return event instanceof MouseEvent && event.detail > 1;
}

/**
 * @param {string} label
 * @param {() => unknown} act
 * @param {{look?: 'primary' | 'small' | false, name?: string}} [options] `name` is read out for the label
 */
export function actionButton(label, act, { look, name } = {}) {
  const classes = look ? `button ${look}` : 'button';
  return h(
    'button',
    { class: classes, type: 'button', 'aria-label': name, onclick: once(act) },
    label,
  );
}

/**
 * @param {string} address
 * @param {string} label
 */
export function linkButton(address, label) {
  return h('a', { class: 'button', href: address, rel: 'noreferrer' }, label);
}

/**
 * @param {string} label
 * @param {string} path in the API
 * @param {string} name of the file
 */
export function downloadButton(label, path, name) {
  return actionButton(label, () => download(path, name));
}

/** @extends {Component<{label: string, makeText: () => string}, {outcome: string | null}>} */
class CopyButton extends Component {
  copy = () => {
    // navigator.clipboard exists only on HTTPS and loopback, and dashboards are often on neither.
    /** @param {ClipboardEvent} event */
    const supply = (event) => {
      event.clipboardData?.setData('text/plain', this.props.makeText());
      event.preventDefault();
    };
    document.addEventListener('copy', supply, { once: true });
    const isCopied = document.execCommand('copy');
    this.setState({ outcome: isCopied ? 'Copied' : 'Could not copy' });
    setTimeout(() => this.setState({ outcome: null }), 1500);
  };

  render() {
    return actionButton(this.state.outcome ?? this.props.label, this.copy);
  }
}

/**
 * @param {string} label
 * @param {() => string} makeText
 */
export function copyButton(label, makeText) {
  return createElement(CopyButton, { label, makeText });
}

/**
 * @param {import('./fields.js').Field[]} fields
 * @param {string} action the button's label
 * @param {(values: Record<string, string>) => unknown} submit
 */
export function form(fields, action, submit) {
  const onsubmit = once((/** @type {SubmitEvent} */ event) => submit(readFields(fields, event)));
  /** @param {MouseEvent} click */
  const onclick = (click) => isSecondClick(click) && click.preventDefault();
  return h(
    'form',
    { class: 'controls', onsubmit },
    fields.map((field) => labelledField(field, 'enter')),
    h('button', { class: 'button primary', onclick }, action),
  );
}
