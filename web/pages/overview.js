// The front page: is anything wrong, since when, did last night happen, and then everything else.
import { linkButton } from '../components/controls.js';
import { devicesCard } from '../components/jobs.js';
import { card, pageHeading } from '../components/layout.js';
import { failedButtons, messageList, undeliveredText } from '../components/messages.js';
import { regressionList, regressionRow } from '../components/regressions.js';
import { age, badge, commitText, userText } from '../components/values.js';
import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { formatNumber, plural } from '../lib/format.js';
import { href, hrefWith } from '../lib/location.js';
import { benchmarksCard } from './overview/benchmarks.js';

/** @import { Overview, Watch, WatchState } from '../lib/types.js' */

/** @type {Record<string, number>} */
const SECONDS = { s: 1, m: 60, h: 3600, d: 86400 };

/** @param {import('../routes.js').View} view */
export async function overviewPage({ overview, query }) {
  const { regressions, totals, alerts } = overview;
  const [running, open, benchmarks] = await Promise.all([
    get('jobs', { state: 'running' }),
    regressions.length > 0 && regressionList(regressions),
    benchmarksCard(overview, query),
  ]);
  const summary = totals.series > 0 && [
    `${plural(totals.series, 'series', 'series')} in ${plural(totals.benchmarks, 'benchmark')} · last result `,
    age(totals.last_time),
  ];
  const all = alerts.open > regressions.length ? `All ${formatNumber(alerts.open)}` : 'History';
  return {
    title: 'Overview',
    content: [
      pageHeading(
        { title: verdict(overview), summary },
        linkButton(hrefWith({ wall: 1 }), 'Wall mode'),
      ),
      open && card({ title: 'Open regressions', controls: linkButton('#/regressions', all) }, open),
      undeliveredCard(overview),
      totals.series === 0 && benchmarks,
      h(
        'div',
        { class: 'columns three' },
        nightCard(overview),
        fasterCard(overview),
        devicesCard(overview, running.items),
      ),
      totals.series > 0 && benchmarks,
    ],
  };
}

/**
 * A run is late once half its interval has passed again, and ten minutes in any case.
 * @param {Watch} watch
 * @param {WatchState | undefined} state
 */
function runStanding({ every, each_commit }, state) {
  const interval = every
    ? parseFloat(every) * SECONDS[every.trim().slice(-1).toLowerCase()]
    : SECONDS.d;
  if (!state) return 'waiting';
  if (state.state !== 'done') return state.state;
  const seconds = (Date.now() - Date.parse(state.time)) / 1000;
  return !each_commit && seconds > 1.5 * interval + 600 ? 'late' : 'done';
}

/** @param {Overview} overview */
function verdict({ alerts, totals, watches, undelivered }) {
  const missed = watches.filter((watch) =>
    watch.states.some(
      (state) => state.wanted && ['late', 'failed'].includes(runStanding(watch, state)),
    ),
  );
  const problems = [
    alerts.open > 0 && plural(alerts.open, 'open regression'),
    alerts.open === 0 &&
      totals.failing > 0 &&
      plural(totals.failing, 'failing series', 'failing series'),
    missed.length > 0 && plural(missed.length, 'missed run'),
    undeliveredText(undelivered),
  ].filter(Boolean);
  if (problems.length > 0) return problems.join(', ');
  return totals.series > 0 ? 'Nothing needs attention' : 'Welcome to warptrend';
}

/** @param {Overview} overview */
function undeliveredCard({ undelivered }) {
  const controls = [
    failedButtons(undelivered),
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

/** @param {Overview} overview */
function nightCard({ watches }) {
  /**
   * @param {Watch} watch
   * @param {string | undefined} device
   */
  const row = (watch, device) => {
    const state = watch.states.find((one) => one.device === device);
    const badges = {
      done: badge('good', 'check', 'Ran'),
      late: badge('bad', 'clock', 'Did not run'),
      failed: badge('bad', 'cross', 'Failed'),
      cancelled: badge('warn', 'minus', 'Cancelled'),
      running: badge('active', 'play', 'Running'),
      queued: badge('plain', 'clock', 'Queued'),
      waiting: badge('plain', 'clock', 'Not yet run'),
    };
    const name = userText(`${watch.name} · ${watch.branch}`, 40);
    return h(
      'li',
      {},
      h(
        'div',
        {},
        state
          ? h('a', { href: href(['jobs', state.job]), 'data-key': `night-${state.job}` }, name)
          : name,
        state &&
          h(
            'div',
            { class: 'detail' },
            age(state.time),
            ' · ',
            commitText(state.commit),
            ' · ',
            userText(state.device, 16),
          ),
        !state && device && h('div', { class: 'detail' }, userText(device, 16)),
        state?.error && h('div', { class: 'detail' }, userText(state.error, 160)),
      ),
      badges[runStanding(watch, state)],
    );
  };
  const rows = watches.flatMap((watch) =>
    (watch.wanted_devices.length > 0 ? watch.wanted_devices : [undefined]).map((device) =>
      row(watch, device),
    ),
  );
  const none = ['No repository is watched. ', h('code', {}, 'warptrend watch add'), ' starts one.'];
  return card(
    { title: 'Last night' },
    rows.length > 0 ? h('ul', { class: 'rows' }, rows) : h('p', { class: 'card-footer' }, none),
  );
}

/** @param {Overview} overview */
function fasterCard({ improvements }) {
  return card(
    { title: 'Got faster' },
    improvements.length > 0
      ? h(
          'ul',
          { class: 'rows compact' },
          improvements.slice(0, 3).map((one) => regressionRow(one)),
        )
      : h('p', { class: 'card-footer' }, 'No improvement has been found yet.'),
  );
}
