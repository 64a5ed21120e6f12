// Keeps the page in step with the address, the daemon's data and the theme.
import { emptyState, errorState, loadingState } from './components/states.js';
import { showConnected, showLost, showNavigation, showTheme } from './components/shell.js';
import { refreshTimes } from './components/values.js';
import { ApiError, apiUrl, downloadWithToken, forgetReplies, request } from './lib/api.js';
import { fill, h } from './lib/dom.js';
import { changeQuery, currentLocation, matchPath } from './lib/location.js';
import { watchOverview } from './lib/poll.js';
import { routes } from './routes.js';

/** @import { Page, View } from './routes.js' */

const outlet = /** @type {HTMLElement} */ (document.getElementById('page'));

/** @type {View['overview'] | undefined} */
let overview;
/** @type {(() => void)[]} */
let cleanups = [];
let shownPath = currentLocation().path;
/** @type {Node | null} a copy from before any chart was drawn in it */
let shownContent = null;
let latestDraw = 0;
let drawing = false;
let failed = false;
let focusHeading = false;

function findRoute() {
  const { path } = currentLocation();
  for (const route of routes) {
    const params = matchPath(route.path, path);
    if (params) return { route, params };
  }
  return null;
}

/**
 * @param {View['overview']} overview
 * @param {View['whileShown']} whileShown
 */
function buildPage(overview, whileShown) {
  const found = findRoute();
  if (!found) throw new ApiError(404, 'The dashboard has no page at this address.');
  const { query } = currentLocation();
  return found.route.page({ params: found.params, query, overview, whileShown });
}

/**
 * @param {unknown} error
 * @returns {Page}
 */
function errorPage(error) {
  if (!(error instanceof ApiError)) console.error(error);
  const message = error instanceof Error ? error.message : String(error);
  if (error instanceof ApiError && error.status === 404) {
    const home = h('a', { href: '#/' }, 'Go to the overview');
    return { title: 'Not found', content: emptyState('h1', 'Not found', message, home) };
  }
  return { title: 'Error', content: errorState(message, reload) };
}

/** @param {import('./lib/dom.js').Child} content */
function replacePage(content) {
  for (const cleanup of cleanups.splice(0)) cleanup();
  shownContent = null;
  fill(outlet, content);
}

/** @param {boolean} isOnlyPoll nothing is known to have changed, so neither has a chart */
async function draw(isOnlyPoll = false) {
  document.documentElement.toggleAttribute('data-wall', currentLocation().query.has('wall'));
  if (!overview) return;
  const thisDraw = ++latestDraw;
  /** @type {Parameters<View['whileShown']>[0][]} */
  const starts = [];
  /** @type {{page: Page, error?: unknown}} */
  let outcome;

  drawing = true;
  outlet.setAttribute('aria-busy', 'true');
  try {
    outcome = { page: await buildPage(overview, (start) => starts.push(start)) };
  } catch (error) {
    outcome = { page: errorPage(error), error };
    starts.length = 0;
  }
  if (thisDraw !== latestDraw) return;
  drawing = false;
  failed = 'error' in outcome;

  document.title = `${outcome.page.title} · warptrend`;
  const content = h('div', { class: 'page' }, outcome.page.content);
  // Leaving an unchanged page alone keeps the reader's selection.
  if ((starts.length > 0 && !isOnlyPoll) || !content.isEqualNode(shownContent)) {
    replacePage(content);
    shownContent = content.cloneNode(true);
    cleanups = starts.map((start) => start());
  }
  if (focusHeading) outlet.querySelector('h1')?.focus({ preventScroll: true });
  focusHeading = false;
  outlet.setAttribute('aria-busy', 'false');
}

function reload() {
  forgetReplies();
  draw();
}

function followAddress() {
  const { path } = currentLocation();
  if (path === shownPath) return draw();
  shownPath = path;
  focusHeading = true;
  showNavigation(routes, path);
  replacePage(loadingState());
  scrollTo(0, 0);
  reload();
}

let stale = false;

/** @param {View['overview']} next */
function followDaemon(next) {
  stale ||= JSON.stringify(next) !== JSON.stringify(overview);
  overview = next;
  showConnected(next);
  refreshTimes(outlet);
  // A page that loads more slowly than the daemon is polled must still get to finish.
  if (drawing || !(stale || failed || findRoute()?.route.live)) return;
  forgetReplies();
  draw(!stale);
  stale = false;
}

addEventListener('click', downloadWithToken);
addEventListener('hashchange', followAddress);
addEventListener('datachange', () => request(apiUrl('overview')).then(followDaemon, showLost));
addEventListener('keydown', ({ key }) => {
  if (key === 'Escape' && currentLocation().query.has('wall')) changeQuery({ wall: null });
});
addEventListener('themechange', () => {
  showTheme();
  draw();
});

showTheme();
showNavigation(routes, shownPath);
replacePage(loadingState());
watchOverview(followDaemon, showLost);
