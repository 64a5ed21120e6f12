// A modal question. It stays open until its answer is saved, so a failure loses nothing.
import { h } from '../lib/dom.js';
import { render } from '../vendor/preact.js';
import { labelledField, readFields } from './fields.js';

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} text
 * @property {string} confirm the button's label
 * @property {import('./fields.js').Field[]} [fields]
 * @property {(values: Record<string, string>) => unknown} [submit] without it, there is no Cancel
 */

/** The user cancelled a step that was needed, and has to be told nothing. */
export class GivenUp extends Error {}

let dialogs = 0;

/** @param {unknown} error */
function problemText(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Answers whether it was confirmed.
 * @param {Question} question
 * @returns {Promise<boolean>}
 */
export function ask({ title, text, confirm, fields = [], submit }) {
  const id = `dialog-${++dialogs}`;
  const dialog = document.createElement('dialog');
  let isSaving = false;

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (isSaving) return;
    isSaving = true;
    draw('');
    try {
      await submit?.(readFields(fields, event));
      dialog.close('yes');
    } catch (error) {
      draw(problemText(error));
    }
    isSaving = false;
  }

  /** @param {string} problem */
  function draw(problem) {
    const cancel = { class: 'button', type: 'button', onclick: () => dialog.close() };
    const form = h(
      'form',
      { onsubmit },
      h('h2', { id }, title),
      h('p', { class: 'detail' }, text),
      fields.map((field) => labelledField(field, id)),
      h('p', { class: 'alarm', role: 'alert' }, problem),
      h(
        'div',
        { class: 'controls' },
        h('button', { class: 'button primary' }, confirm),
        submit && h('button', cancel, 'Cancel'),
      ),
    );
    render(form, dialog);
  }

  dialog.setAttribute('aria-labelledby', id);
  draw('');
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    });
  });
}

/** @param {unknown} error */
export async function tellOfFailure(error) {
  if (error instanceof GivenUp) return;
  await ask({ title: 'That did not work', text: problemText(error), confirm: 'Close' });
}
