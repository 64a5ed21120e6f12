// What happened to the series of a trend: regressions, checkpoints, changes of environment and notes.
import { userText } from '../../components/values.js';
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { formatChange, formatDay } from '../../lib/format.js';
import { href } from '../../lib/location.js';

/** @import { Entry } from './entries.js' */
/** @typedef {{time: string, commit?: string | null, kind: string, text: string, tone: string, address?: string}} TrendEvent */

const MOST_EVENTS = 24;
const MOST_DEVICES = 4;

const KINDS = {
  slower: ['Regression', 'bad'],
  failure: ['Failure', 'bad'],
  machine: ['Machine', 'warn'],
  improvement: ['Improvement', 'good'],
};

/**
 * The latest of those within the time that the entries' points cover, oldest first.
 * @param {Entry[]} entries
 * @param {URLSearchParams} query
 * @returns {Promise<TrendEvent[]>}
 */
export async function loadEvents(entries, query) {
  const { project, benchmark } = entries[0].series;
  const oneOfEachDevice = [
    ...new Map(entries.map(({ series }) => [series.device, series.id])).values(),
  ];
  const [regressions, annotations, checkpoints, winners, ...environments] = await Promise.all([
    get('regressions', { project, benchmark, kind: 'all', limit: 200 }),
    get('annotations', { project, benchmark }),
    get('checkpoints', { project, benchmark }),
    changesOfWinner(entries),
    ...oneOfEachDevice.slice(0, MOST_DEVICES).map((id) => get(`series/${id}/environments`)),
  ]);
  /** @type {import('../../lib/regression.js').Regression[]} */
  const moved = regressions.items;
  /** @type {{time: string, text: string, commit?: string}[][]} */
  const [notes, kept] = [annotations.items, checkpoints.items];
  /** @type {{time: string, differences: string[]}[]} */
  const changes = environments.flatMap(({ items }) => items);
  /** @type {TrendEvent[]} */
  const events = [
    ...moved
      .filter(({ series }) => entries.some((entry) => series.includes(entry.series.id)))
      .map(({ id, kind, time, ratio, subject, state, worst }) => ({
        time,
        kind: KINDS[kind][0],
        tone: KINDS[kind][1],
        text: [
          kind !== 'machine' && worst.variant,
          ratio ? formatChange(ratio) : worst.status,
          subject && `“${subject}”`,
          `(${state})`,
        ]
          .filter(Boolean)
          .join(' '),
        address: href(['regressions', id]),
      })),
    ...winners,
    ...notes.map(({ time, text }) => ({ time, text, kind: 'Note', tone: 'muted' })),
    ...kept.map(({ time, text, commit }) => ({
      time,
      text,
      commit,
      kind: 'Checkpoint',
      tone: 'accent',
    })),
    ...changes.map(({ time, differences }) => ({
      time,
      text: differences.join('; '),
      kind: 'Environment',
      tone: 'warn',
    })),
  ];
  const first = entries
    .flatMap(({ tracked }) => tracked)
    .reduce((least, { time }) => Math.min(least, Date.parse(time)), Infinity);
  const last = Date.parse(query.get('to') ?? '') || Infinity;
  return [...new Map(events.map((event) => [formatDay(event.time) + event.text, event])).values()]
    .filter(({ time }) => Date.parse(time) >= first && Date.parse(time) < last)
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time))
    .slice(-MOST_EVENTS);
}

/**
 * @param {Entry[]} entries
 * @returns {Promise<TrendEvent[]>}
 */
async function changesOfWinner(entries) {
  const { project, benchmark, metric, unit, higher_is_better } = entries[0].series;
  if (entries.length < 2 || unit !== 'ns' || higher_is_better) return [];
  const ids = entries.map(({ series }) => series.id);
  /** @type {import('../../lib/study.js').Study | null} */
  const study = await get('study', { project, benchmark, metric }).catch(() => null);
  return (study?.portability.winner_changes ?? [])
    .filter(({ series }) => ids.includes(series))
    .map(({ date, commit, variant, from, device }) => ({
      time: date,
      commit,
      text: `${variant} overtook ${from} on ${device}`,
      kind: 'Winner',
      tone: 'accent',
    }));
}

/** @param {TrendEvent[]} events */
export function eventList(events) {
  const items = events.map(({ time, kind, text, tone, address }, i) =>
    h(
      'li',
      {},
      h('span', { class: `flag ${tone}` }, i + 1),
      h(
        'span',
        {},
        h('span', { class: 'detail' }, `${formatDay(time)} · ${kind} `),
        address
          ? h('a', { href: address, 'data-key': `event-${i}` }, userText(text, 120))
          : userText(text, 120),
      ),
    ),
  );
  return items.length > 0 && h('ol', { class: 'events', 'aria-label': 'Events' }, items);
}
