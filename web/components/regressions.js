// Regressions as a list: what, by how much, since when, and why.
import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { formatChange, formatDay, plural, shortCommit } from '../lib/format.js';
import { href } from '../lib/location.js';
import { caseName } from '../lib/names.js';
import { DAY_MS } from '../lib/recent.js';
import { drawnValue } from '../lib/series.js';
import { isMuted, mutedBadge } from './mute.js';
import { sparkline } from './sparkline.js';
import { badge, commitText, stateBadge, userText } from './values.js';

/** @import { Regression } from '../lib/regression.js' */
import { otherDevices } from '../lib/regression.js';

const SPARKLINE_DAYS = 30;

/** @param {Pick<Regression, 'kind' | 'ratio' | 'worst'>} regression */
export function changeBadge({ kind, ratio, worst }) {
  if (kind === 'failure')
    return stateBadge(worst.status === 'skipped' ? 'missing' : `${worst.status}`);
  if (kind === 'machine') return badge('warn', 'cpu', `Machine ${formatChange(ratio)}`);
  return kind === 'slower' ? badge('bad', 'up', worst.change) : badge('good', 'down', worst.change);
}

/** @param {Regression} regression */
function cause({ kind, commit, subject, last_good, first_bad }) {
  if (kind === 'machine') return 'no commit is to blame';
  if (subject) return [commitText(commit), ' ', userText(subject, 70)];
  if (commit) return ['first seen at ', commitText(commit)];
  return last_good && first_bad ? `in ${shortCommit(last_good)}..${shortCommit(first_bad)}` : null;
}

/**
 * @param {Regression} regression
 * @param {number[]} [values]
 */
export function regressionRow(regression, values) {
  const { id, worst, series, models, distinct_cases, time, state, kind } = regression;
  const link = { href: href(['regressions', id]) };
  const cases = models.length > 1 ? distinct_cases : series.length;
  const more = cases > 1 && ` and ${plural(cases - 1, 'other case')}`;
  const why = cause(regression);
  return h(
    'li',
    { class: 'regression', key: id },
    h('span', { class: 'change' }, changeBadge(regression)),
    h(
      'div',
      {},
      h('a', link, userText(caseName(worst))),
      h('span', { class: 'detail' }, more),
      h(
        'div',
        { class: 'detail' },
        userText(worst.device, 40),
        otherDevices(regression),
        ` · since ${formatDay(time)}`,
        why && ' · ',
        why,
        isMuted(regression) && [' ', mutedBadge([regression])],
      ),
    ),
    values &&
      sparkline(
        values,
        { slower: 'bad', machine: 'warn', failure: 'plain', improvement: 'good' }[kind],
      ),
    values && h('span', { class: 'standing' }, stateBadge(state)),
  );
}

/** @param {Regression[]} regressions at most 200 */
export async function regressionList(regressions) {
  const oldest = Math.min(...regressions.map(({ time }) => Date.parse(time)));
  const since = new Date(Math.max(oldest - SPARKLINE_DAYS * DAY_MS, 0)).toISOString();
  const series = regressions.map(({ worst }) => worst.series).join(',');
  /** @type {{items: {points: import('../lib/types.js').Point[]}[]}} */
  const { items } = await get('points', { series, since, max_points: 60 });
  /** @param {number} i */
  const values = (i) =>
    items[i].points
      .filter(({ branch }) => branch === regressions[i].branch)
      .flatMap((point) => drawnValue(point) ?? []);
  return h(
    'ul',
    { class: 'rows' },
    regressions.map((one, i) => regressionRow(one, values(i))),
  );
}
