// Writes to the API. The token is asked for once, and kept in this browser.
import { ask } from '../components/dialog.js';
import { apiUrl, request, TOKEN_KEY } from './api.js';

/** @param {string} [problem] */
export async function askForToken(problem) {
  const token = await ask({
    title: 'This needs a token',
    text: problem ?? 'Paste a token, such as the one in run.token in the data directory.',
    field: { label: 'Token', type: 'password' },
    confirm: 'Continue',
  });
  if (token) localStorage.setItem(TOKEN_KEY, token.trim());
  return token?.trim();
}

/**
 * Answers the reply, or null if it was given up or refused, which the user has then been told.
 * @param {string} path
 * @param {object} [body]
 */
export async function post(path, body = {}) {
  for (let token = localStorage.getItem(TOKEN_KEY) ?? (await askForToken()); token;) {
    try {
      const reply = await request(apiUrl(path), { method: 'POST', body: JSON.stringify(body) });
      dispatchEvent(new Event('datachange'));
      return reply;
    } catch (error) {
      const { status, message } = /** @type {import('./api.js').ApiError} */ (error);
      if (status !== 401 && status !== 403) {
        await ask({ title: 'That did not work', text: message, confirm: 'Close' });
        return null;
      }
      token = await askForToken('That token is not accepted for this. Paste another.');
    }
  }
  return null;
}
