// Writes to the API, and the token that they need.
import { ask, GivenUp } from '../components/dialog.js';
import { apiUrl, hasStatus, request, send } from './api.js';
import { keepToken, keptToken } from './token.js';

const DOWNLOAD_LIFE_MS = 30_000;

/**
 * Asks until it gets a token that the daemon knows and `use` accepts. Only that replaces the kept one.
 * @param {string} reason
 * @param {(token: string, role: string) => Promise<void>} [use] throws to refuse it
 */
export function signIn(reason, use) {
  return ask({
    title: 'Sign in',
    text: `${reason} Paste a token, such as run.token or admin.token from the data directory.`.trim(),
    fields: [{ name: 'token', label: 'Token', type: 'password', ifEmpty: 'Paste a token.' }],
    confirm: 'Continue',
    async submit({ token }) {
      const { role } = await request(apiUrl('token'), { token }).catch((error) => {
        throw hasStatus(error, 401) ? new Error('That token is not accepted here.') : error;
      });
      await use?.(token, role);
      keepToken(token);
    },
  });
}

/**
 * @param {(token: string | null) => Promise<any>} write
 * @param {string} reason
 */
async function writeWithAnotherToken(write, reason) {
  /** @type {Promise<any> | undefined} */
  let outcome;
  const isSignedIn = await signIn(reason, async (token, role) => {
    outcome = write(token);
    await outcome.catch((error) => {
      if (hasStatus(error, 403)) throw new Error(`A token with the role ${role} may not do this.`);
    });
  });
  if (!isSignedIn) throw new GivenUp();
  return outcome;
}

/**
 * Answers the reply. It throws if the daemon refuses, or if no token is given.
 * @param {string} path
 * @param {object} [body]
 */
export async function post(path, body = {}) {
  /** @param {string | null} token */
  const write = async (token) => {
    const reply = await request(apiUrl(path), {
      method: 'POST',
      body: JSON.stringify(body),
      token,
    });
    dispatchEvent(new Event('datachange'));
    return reply;
  };
  if (!keptToken()) return writeWithAnotherToken(write, 'This needs a token.');
  return write(keptToken()).catch((error) => {
    if (!hasStatus(error, 401, 403)) throw error;
    const reason = error.status === 401 ? 'is no longer accepted' : 'may not do this';
    return writeWithAnotherToken(write, `The token in use ${reason}.`);
  });
}

/**
 * A plain link would send no token, and would save a refusal as if it were the file.
 * @param {string} path
 * @param {string} name of the file
 */
export async function download(path, name) {
  const response = await send(apiUrl(path), { signal: null });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_LIFE_MS);
}
