// Whether each watch ran.
import { deviceId } from '../../components/jobs.js';
import { card } from '../../components/layout.js';
import { age, badge, commitText, userText } from '../../components/values.js';
import { h } from '../../lib/dom.js';
import { href } from '../../lib/location.js';

/** @import { Overview, Watch, WatchState } from '../../lib/types.js' */

/** @type {Record<string, number>} */
const SECONDS = { s: 1, m: 60, h: 3600, d: 86400 };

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

/** @param {Watch[]} watches */
export function countMissed(watches) {
  return watches.filter((watch) =>
    watch.states.some(
      (state) => state.wanted && ['late', 'failed'].includes(runStanding(watch, state)),
    ),
  ).length;
}

/**
 * @param {Overview} overview
 * @param {string | null} project that it is narrowed to
 */
export function nightCard({ watches }, project) {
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
      { key: `${watch.name} ${device}` },
      h(
        'div',
        {},
        state ? h('a', { href: href(['jobs', state.job]) }, name) : name,
        state &&
          h(
            'div',
            { class: 'detail' },
            age(state.time),
            ' · ',
            commitText(state.commit),
            ' · ',
            deviceId(state.device),
          ),
        !state && device && h('div', { class: 'detail' }, deviceId(device)),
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
  const none = [
    `No repository is watched${project ? ' for this project' : ''}. `,
    h('code', {}, 'warptrend watch add'),
    ' starts one.',
  ];
  return card(
    { title: 'Last night' },
    rows.length > 0 ? h('ul', { class: 'rows' }, rows) : h('p', { class: 'card-footer' }, none),
  );
}
