// A modal question. It lives outside the page, so a refresh cannot take away what is being typed.
import { h } from '../lib/dom.js';

/**
 * Answers the field's text, or null if it was cancelled.
 * @param {{title: string, text: string, confirm: string, field?: {label: string, type?: string}, canCancel?: boolean}} question
 * @returns {Promise<string | null>}
 */
export function ask({ title, text, confirm, field, canCancel = Boolean(field) }) {
  const input = h('input', { id: 'answer', type: field?.type ?? 'text', autocomplete: 'off' });
  const cancel = { class: 'button', type: 'button', onclick: () => dialog.close() };
  const dialog = h(
    'dialog',
    { 'aria-labelledby': 'question' },
    h(
      'form',
      { method: 'dialog' },
      h('h2', { id: 'question' }, title),
      h('p', { class: 'detail' }, text),
      field && [h('label', { for: input.id }, field.label), input],
      h(
        'div',
        { class: 'controls' },
        h('button', { class: 'button primary', value: 'yes' }, confirm),
        canCancel && h('button', cancel, 'Cancel'),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes' ? input.value : null);
    });
  });
}
