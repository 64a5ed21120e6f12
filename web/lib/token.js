// The token that this browser keeps.

const KEY = 'warptrend.token';

export function keptToken() {
  return localStorage.getItem(KEY);
}

/** @param {string | null} token null signs out */
export function keepToken(token) {
  if (token) localStorage.setItem(KEY, token);
  else localStorage.removeItem(KEY);
  dispatchEvent(new Event('tokenchange'));
}

// Signing out in one tab signs out in all.
addEventListener('storage', ({ key }) => {
  if (key === KEY) dispatchEvent(new Event('tokenchange'));
});
