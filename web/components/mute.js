// Muting: the series are still measured and examined, but send no alerts.
import { post } from '../lib/actions.js';
import { formatDay, formatClock } from '../lib/format.js';
import { DAY_MS } from '../lib/recent.js';
import { actionButton } from './buttons.js';
import { ask } from './dialog.js';
import { badge } from './values.js';

const LENGTHS = [
  { value: '1', label: 'A day' },
  { value: '7', label: 'A week' },
  { value: '30', label: '30 days' },
  { value: '365', label: 'A year' },
];

/** @param {{muted_until: string | null}} series */
export function isMuted({ muted_until }) {
  return muted_until !== null && Date.parse(muted_until) > Date.now();
}

/**
 * Says until when all of them are muted, if they are.
 * @param {{muted_until: string | null}[]} series
 */
export function mutedBadge(series) {
  if (!series.every(isMuted)) return null;
  const [until] = series.map(({ muted_until }) => String(muted_until)).sort();
  return badge('plain', 'minus', `Muted until ${formatDay(until)}, ${formatClock(until)}`);
}

/**
 * @param {{path: string, name: string, series: {muted_until: string | null}[]}} subject a series
 *   or a regression: its path in the API, what to call it, and its series
 * @param {'small'} [look]
 */
export function muteButton({ path, name, series }, look) {
  if (series.every(isMuted)) {
    return actionButton('Unmute', () => post(`${path}/mute`), { look, name: `Unmute ${name}` });
  }
  const mute = () =>
    ask({
      title: `Mute ${name}`,
      text: 'It is still measured, and its regressions are listed, but it sends no alerts.',
      fields: [{ name: 'days', label: 'For', options: LENGTHS, value: '7' }],
      confirm: 'Mute',
      submit: ({ days }) =>
        post(`${path}/mute`, { until: new Date(Date.now() + Number(days) * DAY_MS).toISOString() }),
    });
  return actionButton('Mute', mute, { look, name: `Mute ${name}` });
}
