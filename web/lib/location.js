// The whole view lives in the address: #/PATH?QUERY.

/** @typedef {Record<string, string | number | null>} QueryChanges null removes a parameter */

export function currentLocation() {
  const [path, ...search] = location.hash.slice(1).split('?');
  return { path: path || '/', query: new URLSearchParams(search.join('?')) };
}

/**
 * The values of the pattern's `:name` segments, or null if the path is another page's.
 * @param {string} pattern
 * @param {string} path
 */
export function matchPath(pattern, path) {
  const expected = pattern.split('/');
  const actual = path.split('/');
  if (expected.length !== actual.length) return null;

  /** @type {Record<string, string>} */
  const params = {};
  for (const [index, segment] of expected.entries()) {
    if (segment.startsWith(':')) params[segment.slice(1)] = decodeSegment(actual[index]);
    else if (segment !== actual[index]) return null;
  }
  return params;
}

/**
 * @param {(string | number)[]} segments
 * @param {QueryChanges} [query]
 */
export function href(segments, query = {}) {
  return address(`/${segments.map(encodeURIComponent).join('/')}`, new URLSearchParams(), query);
}

/**
 * The present page with other parameters.
 * @param {QueryChanges} changes
 */
export function hrefWith(changes) {
  const { path, query } = currentLocation();
  return address(path, query, changes);
}

/** @param {QueryChanges} changes */
export function changeQuery(changes) {
  // Another filter means another list, whose pages are not this one's.
  location.hash = hrefWith({ cursor: null, ...changes });
}

/**
 * @param {string} path
 * @param {URLSearchParams} query
 * @param {QueryChanges} changes
 */
function address(path, query, changes) {
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) query.delete(name);
    else query.set(name, String(value));
  }
  const search = query.toString();
  return `#${path}${search && '?'}${search}`;
}

/** @param {string} segment */
function decodeSegment(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    // A hand-typed "100%" means itself.
    return segment;
  }
}
