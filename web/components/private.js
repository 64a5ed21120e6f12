// Source, diffs and logs, which a daemon that others can reach shows only with a token.
import { askForToken } from '../lib/actions.js';
import { ApiError } from '../lib/api.js';
import { actionButton } from './controls.js';
import { card } from './layout.js';
import { emptyState } from './states.js';

async function signIn() {
  if (await askForToken('Paste any token of this daemon.')) dispatchEvent(new Event('datachange'));
}

/**
 * The card that `make` gives, or in its place one that asks for a token.
 * @param {string} title
 * @param {() => Promise<HTMLElement>} make
 */
export async function privateCard(title, make) {
  try {
    return await make();
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 401) throw error;
    const text = 'This daemon shows source, diffs and logs only to those who have one.';
    return card(
      { title },
      emptyState('h3', 'This needs a token', text, actionButton('Enter a token', signIn)),
    );
  }
}
