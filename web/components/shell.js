// The frame around every page, which index.html lays out.
import { h } from '../lib/dom.js';
import { formatTime } from '../lib/format.js';
import { render } from '../vendor/preact.js';
import { icon } from './icons.js';
import { notice } from './layout.js';
import { badge } from './values.js';

/** @type {string | undefined} */
let lastContact;

/** @param {string} id */
function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} id
 * @param {import('../lib/dom.js').Child} content
 */
function fill(id, content) {
  render(content, part(id));
}

/**
 * @param {import('../routes.js').Route[]} routes
 * @param {string} currentPath
 */
export function showNavigation(routes, currentPath) {
  const links = routes
    .filter(({ menu }) => menu)
    .map(({ path, menu }) =>
      h(
        'a',
        {
          href: `#${path}`,
          'aria-current': (path === currentPath || currentPath.startsWith(`${path}/`)) && 'page',
        },
        menu,
      ),
    );
  fill('navigation', links);
}

export function showTheme() {
  const dark = document.documentElement.dataset.theme === 'dark';
  part('theme').setAttribute('aria-pressed', String(dark));
  fill('theme', icon(dark ? 'moon' : 'sun'));
}

/** @param {import('../lib/types.js').Overview} overview */
export function showConnected({ version, jobs, synthetic }) {
  part('synthetic').hidden = !synthetic;
  lastContact = new Date().toISOString();
  const work = [jobs.running && `${jobs.running} running`, jobs.queued && `${jobs.queued} queued`]
    .filter(Boolean)
    .join(', ');
  fill('activity', work ? badge('active', 'play', work) : badge('plain', 'check', 'Idle'));
  fill('version', `warptrend ${version}`);
  fill('connection', null);
}

export function showLocked() {
  fill('activity', null);
  fill('connection', null);
}

/** @param {Error} error */
export function showLost(error) {
  // An alert is read out each time that it changes.
  if (part('connection').hasChildNodes()) return;
  const since = lastContact ? ` This page shows the state at ${formatTime(lastContact)}.` : '';
  fill('activity', badge('bad', 'cross', 'Offline'));
  fill(
    'connection',
    notice('bad', 'Lost contact with the daemon', `${error.message}${since} Still trying.`),
  );
}
