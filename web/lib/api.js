// Reads the REST API. Addresses are relative, so the dashboard works under a proxy's sub-path.
import { keptToken } from './token.js';

/** @typedef {Record<string, string | number | null | undefined>} Query a null is left out */
/** @typedef {RequestInit & {token?: string | null}} Options the token is by default the kept one */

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
    .filter(([, value]) => value !== null && value !== undefined)
    .map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`)
    .join('&');
  return `api/v1/${path}${search && '?'}${search}`;
}

/** @param {number} status */
function strangerText(status) {
  return `The server's answer (HTTP ${status}) is not the daemon's.`;
}

/**
 * Answers only a response that is a success.
 * @param {string} url
 * @param {Options} [options]
 */
export async function send(url, { token = keptToken(), ...options } = {}) {
  const canBeSent = token && /^[ -~]+$/.test(token);
  const response = await fetch(url, {
    cache: 'no-cache',
    signal: AbortSignal.timeout(PATIENCE_MS),
    headers: canBeSent ? { authorization: `Bearer ${token}` } : {},
    ...options,
  }).catch(() => {
    throw new ApiError(null, 'The daemon does not answer.');
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => null);
  throw new ApiError(response.status, problem?.detail ?? strangerText(response.status));
}

/**
 * Always asks the daemon.
 * @param {string} url
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function request(url, options) {
  const response = await send(url, options);
  return response.json().catch(() => {
    throw new ApiError(response.status, strangerText(response.status));
  });
}

/**
 * @param {unknown} error
 * @param {...number} statuses
 * @returns {error is ApiError}
 */
export function hasStatus(error, ...statuses) {
  return error instanceof ApiError && statuses.includes(Number(error.status));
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
