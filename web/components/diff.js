import { h } from '../lib/dom.js';
import { plural } from '../lib/format.js';

const MOST_LINES = 2000;

/** @param {string} line */
function kindOf(line) {
  if (/^(diff |--- |\+\+\+ |@@)/.test(line)) return 'plain';
  return { '+': 'good', '-': 'bad' }[line[0]];
}

/** @param {string} diff in the unified format */
export function diffView(diff) {
  const lines = diff.trimEnd().split('\n');
  const shown = lines.slice(0, MOST_LINES).map((line) => h('div', { class: kindOf(line) }, line));
  const rest = lines.length - shown.length;
  return [
    h('pre', { class: 'diff', tabindex: 0, role: 'group', 'aria-label': 'Diff' }, shown),
    rest > 0 && h('p', { class: 'card-footer' }, `And ${plural(rest, 'more line')}.`),
  ];
}
