// What a daemon shows only with a token: on one that others can reach, source, diffs and logs.
import { signIn } from '../lib/actions.js';
import { hasStatus } from '../lib/api.js';
import { actionButton } from './buttons.js';
import { card } from './layout.js';
import { emptyState } from './states.js';

/**
 * @param {'h1' | 'h3'} level
 * @param {string} title
 */
export function privateState(level, title) {
  const button = actionButton('Enter a token', () => signIn(''));
  return emptyState(level, title, 'Any token of this daemon will do.', button);
}

/**
 * The card that `make` gives, or in its place one that asks for a token.
 * @param {string} title
 * @param {() => Promise<import('../lib/dom.js').Child>} make
 */
export async function privateCard(title, make) {
  try {
    return await make();
  } catch (error) {
    if (!hasStatus(error, 401)) throw error;
    return card({ title }, privateState('h3', 'This needs a token'));
  }
}
