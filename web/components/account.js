// Whose token is in use, in the masthead.
import { signIn } from '../lib/actions.js';
import { apiUrl, hasStatus, request } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { keepToken, keptToken } from '../lib/token.js';
import { render } from '../vendor/preact.js';
import { actionButton } from './buttons.js';
import { userText } from './values.js';

async function describeToken() {
  try {
    const { name, role } = await request(apiUrl('token'));
    return [userText(name, 24), ` (${role})`];
  } catch (error) {
    return hasStatus(error, 401) ? 'Token not accepted' : 'Token not checked';
  }
}

export async function showAccount() {
  const token = keptToken();
  const description = token && (await describeToken());
  if (token !== keptToken()) return;
  const content = [
    description && h('span', { class: 'detail' }, description),
    token
      ? actionButton('Sign out', () => keepToken(null), { look: 'small' })
      : actionButton('Sign in', () => signIn(''), { look: 'small' }),
  ];
  render(content, /** @type {HTMLElement} */ (document.getElementById('account')));
}
