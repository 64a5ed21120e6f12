// Keeps the page in step with the address, the daemon's data and the theme.
import { loadCharts } from './charts/chart.js';
import { showAccount } from './components/account.js';
import { notice } from './components/layout.js';
import { privateState } from './components/private.js';
import {
  showConnected,
  showLocked,
  showLost,
  showNavigation,
  showTheme,
} from './components/shell.js';
import { emptyState, errorState, loadingState } from './components/states.js';
import { signIn } from './lib/actions.js';
import { ApiError, apiUrl, forgetReplies, hasStatus, request } from './lib/api.js';
import { h } from './lib/dom.js';
import { changeQuery, currentLocation, matchPath } from './lib/location.js';
import { watchOverview } from './lib/poll.js';
import { leaveEntry, restoreScroll } from './lib/scroll.js';
import { routes } from './routes.js';
import { render } from './vendor/preact.js';

/** @import { Page, View } from './routes.js' */

// Texts such as "5 minutes ago" and "Did not run" change with time alone.
const LONGEST_REST_MS = 60_000;

const outlet = /** @type {HTMLElement} */ (document.getElementById('page'));

/** @type {View['overview'] | undefined} */
let overview;
/** @type {{hash: string, page: Page} | undefined} the last that was built without an error */
let shown;
let path = currentLocation().path;
let latestDraw = 0;
let drawnAt = 0;
let isDrawing = false;
let isStale = false;
let isLocked = false;
let focusesHeading = false;

function findRoute() {
  for (const route of routes) {
    const params = matchPath(route.path, path);
    if (params) return { route, params };
  }
  return null;
}

/** @param {View['overview']} overview */
async function buildPage(overview) {
  const found = findRoute();
  if (!found) throw new ApiError(404, 'The dashboard has no page at this address.');
  const view = { params: found.params, query: currentLocation().query, overview };
  const [page] = await Promise.all([found.route.page(view), found.route.hasCharts && loadCharts()]);
  return page;
}

/**
 * @param {unknown} error
 * @returns {Page & {warning?: import('./lib/dom.js').Child}}
 */
function errorPage(error) {
  if (!(error instanceof ApiError)) console.error(error);
  const message = error instanceof Error ? error.message : String(error);
  if (hasStatus(error, 404)) {
    const home = h('a', { href: '#/' }, 'Go to the overview');
    return { title: 'Not found', content: emptyState('h1', 'Not found', message, home) };
  }
  // A refresh that fails must not take away what is being read or typed.
  if (shown?.hash === location.hash) {
    return { ...shown.page, warning: notice('warn', 'This page is out of date', message) };
  }
  return { title: 'Error', content: errorState(message, reload) };
}

/** @param {ReturnType<typeof errorPage>} page */
function show({ title, content, warning }) {
  document.title = `${title} · warptrend`;
  render(h('div', { class: 'page', key: path }, warning, content), outlet);
}

/** Leads to what the new address is about. */
function arrive() {
  if (focusesHeading) outlet.querySelector('h1')?.focus({ preventScroll: true });
  focusesHeading = false;
  if (!restoreScroll()) outlet.querySelector('[data-target]')?.scrollIntoView({ block: 'nearest' });
}

async function draw() {
  document.documentElement.toggleAttribute('data-wall', currentLocation().query.has('wall'));
  if (!overview) return;
  const thisDraw = ++latestDraw;
  const hash = location.hash;
  isDrawing = true;
  outlet.setAttribute('aria-busy', 'true');
  const outcome = await buildPage(overview).then(
    (page) => ({ page }),
    (error) => ({ error }),
  );
  if (thisDraw !== latestDraw) return;

  isDrawing = false;
  drawnAt = Date.now();
  const isNew = shown?.hash !== hash;
  if ('page' in outcome) {
    shown = { hash, page: outcome.page };
    show(outcome.page);
  } else {
    isStale = true;
    show(errorPage(outcome.error));
  }
  if (isNew) arrive();
  outlet.setAttribute('aria-busy', 'false');
}

function reload() {
  isStale = false;
  forgetReplies();
  draw();
}

function followAddress() {
  leaveEntry();
  if (currentLocation().path === path) return draw();
  path = currentLocation().path;
  focusesHeading = true;
  shown = undefined;
  showNavigation(routes, findRoute()?.route.under ?? path);
  if (!isLocked) show({ title: 'Loading', content: loadingState() });
  scrollTo(0, 0);
  reload();
}

/** @param {View['overview']} next */
function followDaemon(next) {
  isStale ||= JSON.stringify(next) !== JSON.stringify(overview);
  isLocked = false;
  overview = next;
  showConnected(next);
  // A page that loads more slowly than the daemon is polled must still get to finish.
  if (isDrawing) return;
  if (isStale || findRoute()?.route.live) reload();
  else if (Date.now() - drawnAt > LONGEST_REST_MS) draw();
}

/** @param {Error} error */
function followFailure(error) {
  if (!hasStatus(error, 401)) return showLost(error);
  if (isLocked) return;
  const isFirstVisit = latestDraw === 0;
  isLocked = true;
  overview = shown = undefined;
  latestDraw++;
  isDrawing = false;
  showLocked();
  showAccount();
  show({ title: 'Private', content: privateState('h1', 'These results are private') });
  outlet.setAttribute('aria-busy', 'false');
  if (isFirstVisit) signIn('These results are private.');
}

function followChange() {
  isStale = true;
  request(apiUrl('overview')).then(followDaemon, followFailure);
}

addEventListener('hashchange', followAddress);
addEventListener('datachange', followChange);
addEventListener('tokenchange', () => {
  showAccount();
  followChange();
});
addEventListener('keydown', ({ key }) => {
  if (key === 'Escape' && currentLocation().query.has('wall')) changeQuery({ wall: null });
});
addEventListener('themechange', () => {
  showTheme();
  draw();
});

showTheme();
showNavigation(routes, findRoute()?.route.under ?? path);
showAccount();
show({ title: 'Loading', content: loadingState() });
if (findRoute()?.route.hasCharts) loadCharts();
watchOverview(followDaemon, followFailure);
