// Describes elements, which Preact then makes or updates in place. Strings always become text
// nodes, so no name can turn into markup.
import { createElement } from '../vendor/preact.js';

/** @typedef {import('../vendor/preact.js').ComponentChildren} Child */

/**
 * @param {string} tag
 * @param {Record<string, unknown>} [attributes] `false` and `null` set none, and a function listens
 *   to `onEVENT`. `key` tells an item from its siblings when they come, go or move.
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const present = Object.entries(attributes).filter(
    ([, value]) => value !== false && value !== null,
  );
  return createElement(tag, Object.fromEntries(present), ...children);
}
