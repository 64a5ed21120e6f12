// Reads the REST API. Addresses are relative, so the dashboard works under a proxy's sub-path.

/** @typedef {Record<string, string | number>} Query */

export const TOKEN_KEY = 'warptrend.token';

const PATIENCE_MS = 30_000;
const LARGEST_PAGE = 10_000;

/** @type {Map<string, Promise<any>>} */
const replies = new Map();

export class ApiError extends Error {
  /**
   * @param {number | null} status null if the daemon did not answer
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {Query} [query]
 */
export function apiUrl(path, query = {}) {
  const search = Object.entries(query)
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    .join('&');
  return `api/v1/${path}${search && '?'}${search}`;
}

/**
 * Always asks the daemon.
 * @param {string} url
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
export async function request(url, options = {}) {
  let response;
  try {
    response = await fetch(url, {
      ...options,
      headers: credentials(),
      cache: 'no-cache',
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
  } catch {
    throw new ApiError(null, 'The daemon does not answer.');
  }
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  const fallback = `The server's answer (HTTP ${response.status}) is not the daemon's.`;
  throw new ApiError(response.status, body?.detail ?? fallback);
}

/**
 * Replies are kept until `forgetReplies`, so changing a control redraws a page without requests.
 * @param {string} path
 * @param {Query} [query]
 */
export function get(path, query) {
  const url = apiUrl(path, query);
  const reply = replies.get(url) ?? request(url);
  replies.set(url, reply);
  return reply;
}

/**
 * Every item of a list, however many pages it has.
 * @param {string} path
 * @param {Query} [query]
 * @returns {Promise<any[]>}
 */
export async function getAll(path, query = {}) {
  const pages = [await get(path, { ...query, limit: LARGEST_PAGE })];
  while (pages.at(-1).next !== null) {
    pages.push(await get(path, { ...query, limit: LARGEST_PAGE, cursor: pages.at(-1).next }));
  }
  return pages.flatMap((page) => page.items);
}

export function forgetReplies() {
  replies.clear();
}

function credentials() {
  const token = localStorage.getItem(TOKEN_KEY);
  return new Headers(token && /^[ -~]+$/.test(token) ? { authorization: `Bearer ${token}` } : {});
}

/**
 * A link sends no token, so where there is one, a download is fetched with it.
 * @param {MouseEvent} click
 */
export async function downloadWithToken(click) {
  const link = click.target instanceof Element && click.target.closest('a[download]');
  if (!(link instanceof HTMLAnchorElement) || !link.href.startsWith('http')) return;
  if (!localStorage.getItem(TOKEN_KEY)) return;
  click.preventDefault();
  const response = await fetch(link.href, { headers: credentials() });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement('a'), { href, download: link.download }).click();
  setTimeout(() => URL.revokeObjectURL(href), PATIENCE_MS);
}
