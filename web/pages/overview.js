// The front page: what got slower, what else is wrong, did last night happen, and then everything else.
import { linkButton } from '../components/buttons.js';
import { periodChooser, projectChooser } from '../components/controls.js';
import { devicesCard } from '../components/jobs.js';
import { card, pageHeading } from '../components/layout.js';
import { failedButtons, messageList, undeliveredText } from '../components/messages.js';
import { regressionList, regressionRow } from '../components/regressions.js';
import { age } from '../components/values.js';
import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { formatNumber, plural } from '../lib/format.js';
import { href, hrefWith } from '../lib/location.js';
import { daysOf } from '../lib/recent.js';
import { benchmarksCard, loadSlower, slowerCard } from './overview/benchmarks.js';
import { countMissed, nightCard } from './overview/night.js';

/** @import { Overview } from '../lib/types.js' */

/** @param {import('../routes.js').View} view */
export async function overviewPage(view) {
  const { query } = view;
  const project = query.get('project') || null;
  /** @type {Overview} */
  const overview = project ? await get('overview', { project }) : view.overview;
  const { regressions, totals, alerts } = overview;
  const [running, open, slower, benchmarks] = await Promise.all([
    get('jobs', { state: 'running' }),
    regressions.length > 0 && regressionList(regressions),
    loadSlower(query),
    benchmarksCard(overview, query),
  ]);
  const hasResults = totals.series > 0;
  const summary = hasResults && [
    `${plural(totals.series, 'series', 'series')} in ${plural(totals.benchmarks, 'benchmark')} · last result `,
    age(totals.last_time),
  ];
  const all = linkButton(
    href(['regressions'], { project, state: alerts.open > regressions.length ? 'open' : null }),
    alerts.open > regressions.length ? `All ${formatNumber(alerts.open)}` : 'History',
  );
  return {
    title: 'Overview',
    content: [
      pageHeading(
        { title: verdict(overview, slower.items.length + slower.remaining), summary },
        projectChooser(totals.projects, query),
        hasResults && periodChooser(daysOf(query)),
        linkButton(hrefWith({ wall: 1 }), 'Wall mode'),
      ),
      hasResults ? slowerCard(slower, overview, query) : benchmarks,
      open && card({ title: 'Open regressions', controls: all }, open),
      undeliveredCard(overview, project),
      h(
        'div',
        { class: 'columns three' },
        nightCard(overview, project),
        fasterCard(overview, slower.since, project),
        devicesCard(overview, running.items),
      ),
      hasResults && benchmarks,
    ],
  };
}

/**
 * @param {Overview} overview
 * @param {number} slower benchmarks
 */
function verdict({ alerts, totals, watches, undelivered }, slower) {
  const missed = countMissed(watches);
  const problems = [
    slower > 0 && `${plural(slower, 'benchmark')} slower`,
    alerts.open > 0 && plural(alerts.open, 'open regression'),
    alerts.open === 0 &&
      totals.failing > 0 &&
      plural(totals.failing, 'failing series', 'failing series'),
    missed > 0 && plural(missed, 'missed run'),
    undeliveredText(undelivered),
  ].filter(Boolean);
  if (problems.length > 0) return problems.join(', ');
  if (totals.series > 0) return 'Nothing needs attention';
  return totals.projects.length > 0 ? 'This project has no results' : 'Welcome to warptrend';
}

/**
 * @param {Overview} overview
 * @param {string | null} project
 */
function undeliveredCard({ undelivered }, project) {
  const controls = [
    // They act on every project's messages.
    !project && failedButtons(undelivered),
    linkButton(href(['messages'], { status: 'undelivered' }), 'All undelivered'),
  ];
  return (
    undelivered.messages.length > 0 &&
    card(
      { title: 'Undelivered messages', note: undeliveredText(undelivered), controls },
      messageList(undelivered.messages),
    )
  );
}

/**
 * @param {Overview} overview
 * @param {string} since
 * @param {string | null} project
 */
function fasterCard({ improvements }, since, project) {
  const recent = improvements.filter(({ time }) => Date.parse(time) >= Date.parse(since));
  const all = h('a', { href: href(['regressions'], { project, kind: 'improvement' }) }, 'All');
  return card(
    { title: 'Got faster', controls: improvements.length > 0 && all },
    recent.length > 0
      ? h(
          'ul',
          { class: 'rows compact' },
          recent.slice(0, 3).map((one) => regressionRow(one)),
        )
      : h('p', { class: 'card-footer' }, 'No improvement was found in this period.'),
  );
}
