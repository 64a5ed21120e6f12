// Every page of the dashboard. docs/dashboard.md says how to add one.
import { later } from './lib/later.js';
import { benchmarkPage } from './pages/benchmark.js';
import { comparePage } from './pages/compare.js';
import { jobPage } from './pages/job.js';
import { jobsPage } from './pages/jobs.js';
import { messagesPage } from './pages/messages.js';
import { overviewPage } from './pages/overview.js';
import { regressionPage } from './pages/regression.js';
import { regressionsPage } from './pages/regressions.js';
import { resultPage } from './pages/result.js';

/**
 * What a page is drawn from.
 * @typedef {object} View
 * @property {Record<string, string>} params the path's `:name` segments
 * @property {URLSearchParams} query
 * @property {import('./lib/types.js').Overview} overview
 */

/** @typedef {{title: string, content: import('./lib/dom.js').Child}} Page */

/**
 * @typedef {object} Route
 * @property {string} path
 * @property {(view: View) => Promise<Page>} page
 * @property {string} [menu] its label in the main navigation
 * @property {string} [under] the path of its entry there, where its own does not begin with that
 * @property {boolean} [hasCharts] it needs Chart.js, which the others go without
 * @property {boolean} [live] drawn again at every poll, not only when the overview has changed
 */

const campaignsPage = later(async () => (await import('./pages/campaigns.js')).campaignsPage);
const campaignPage = later(async () => (await import('./pages/campaign.js')).campaignPage);
const tuningPage = later(
  async () => (await import('./pages/tuning.js')).tuningPage,
  'styles/tuning.css',
);

/** @type {Route[]} */
export const routes = [
  { path: '/', page: overviewPage, menu: 'Overview' },
  { path: '/benchmarks/:project/:benchmark', page: benchmarkPage, hasCharts: true },
  { path: '/results/:id', page: resultPage, hasCharts: true },
  { path: '/regressions', page: regressionsPage, menu: 'Regressions' },
  { path: '/regressions/:id', page: regressionPage, hasCharts: true },
  { path: '/compare', page: comparePage, menu: 'Compare' },
  { path: '/campaigns', page: campaignsPage, menu: 'Optimization log', live: true },
  { path: '/campaigns/:name', page: campaignPage, hasCharts: true, live: true },
  { path: '/tunings/:id', page: tuningPage, under: '/campaigns', hasCharts: true, live: true },
  { path: '/jobs', page: jobsPage, menu: 'Jobs', live: true },
  { path: '/jobs/:id', page: jobPage, live: true },
  { path: '/messages', page: messagesPage, menu: 'Messages', live: true },
];
