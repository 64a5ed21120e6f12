// What happened to the series of a trend: regressions, checkpoints, changes of environment and notes.
import { actionButton } from '../../components/buttons.js';
import { ask } from '../../components/dialog.js';
import { rowsShown, showMore } from '../../components/table.js';
import { userText } from '../../components/values.js';
import { post } from '../../lib/actions.js';
import { get, getAll } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { formatDay, shorten } from '../../lib/format.js';
import { href } from '../../lib/location.js';

/** @import { Series } from '../../lib/types.js' */
/** @import { Entry } from './entries.js' */
/**
 * @typedef {{time: string, commit?: string | null, kind: string, text: string, tone: string, address?: string,
 *   annotation?: number}} TrendEvent
 */

const FIRST_EVENTS = 24;
const MOST_DEVICES = 4;

const KINDS = {
  slower: ['Regression', 'bad'],
  failure: ['Failure', 'bad'],
  machine: ['Machine', 'warn'],
  improvement: ['Improvement', 'good'],
};

/**
 * @param {Series[]} shown of one case and measure
 * @returns {Promise<TrendEvent[]>} oldest first
 */
export async function loadEvents(shown) {
  const { project, benchmark } = shown[0];
  const oneOfEachDevice = [...new Map(shown.map(({ device, id }) => [device, id])).values()];
  const [regressions, notes, checkpoints, winners, ...environments] = await Promise.all([
    get('regressions', { project, benchmark, kind: 'all', sort: 'time', limit: 200 }),
    getAll('annotations', { project, benchmark }),
    get('checkpoints', { project, benchmark }),
    changesOfWinner(shown),
    ...oneOfEachDevice.slice(0, MOST_DEVICES).map((id) => get(`series/${id}/environments`)),
  ]);
  /** @type {import('../../lib/regression.js').Regression[]} */
  const moved = regressions.items;
  /** @type {{time: string, text: string, commit?: string}[]} */
  const kept = checkpoints.items;
  /** @type {{time: string, differences: string[]}[]} */
  const changes = environments.flatMap(({ items }) => items);
  /** @type {TrendEvent[]} */
  const events = [
    ...moved
      .filter(({ series }) => shown.some(({ id }) => series.includes(id)))
      .map(({ id, kind, time, subject, state, worst }) => ({
        time,
        kind: KINDS[kind][0],
        tone: KINDS[kind][1],
        text: [
          kind !== 'machine' && worst.variant,
          kind === 'failure' ? worst.status : worst.change,
          subject && `“${subject}”`,
          `(${state})`,
        ]
          .filter(Boolean)
          .join(' '),
        address: href(['regressions', id]),
      })),
    ...winners,
    ...notes.map(({ id, time, text }) => ({
      time,
      text,
      kind: 'Note',
      tone: 'muted',
      annotation: id,
    })),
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
  return inOrder(events);
}

/**
 * Oldest first, and each once.
 * @param {TrendEvent[]} events
 */
export function inOrder(events) {
  return [...new Map(events.map((event) => [identityOf(event), event])).values()].sort(
    (a, b) => Date.parse(a.time) - Date.parse(b.time),
  );
}

/**
 * Those within the time that the entries' points cover. Without a zoom every note is, since one
 * that could not be seen could not be removed.
 * @param {TrendEvent[]} events
 * @param {Entry[]} entries
 * @param {boolean} isZoomed
 */
export function eventsInView(events, entries, isZoomed) {
  const { first, last } = timeCovered(entries);
  return events.filter(({ time, annotation }) =>
    isZoomed
      ? Date.parse(time) >= first && Date.parse(time) <= last
      : annotation || Date.parse(time) >= first,
  );
}

/**
 * Several devices tell of one change of environment, on the same day.
 * @param {TrendEvent} event
 */
function identityOf({ annotation, time, text }) {
  return annotation ?? formatDay(time) + text;
}

/**
 * An old commit that was measured again does not stretch it to that day.
 * @param {Entry[]} entries
 */
function timeCovered(entries) {
  const lines = entries.map(({ tracked }) => tracked).filter((points) => points.length > 0);
  const firsts = lines.map((points) =>
    points.reduce((least, { time }) => Math.min(least, Date.parse(time)), Infinity),
  );
  const lasts = lines.map((points) => Date.parse(points[points.length - 1].time));
  return { first: Math.min(...firsts), last: Math.max(...lasts) };
}

/**
 * @param {Series[]} shown
 * @returns {Promise<TrendEvent[]>}
 */
async function changesOfWinner(shown) {
  const { project, benchmark, metric, unit, higher_is_better } = shown[0];
  if (shown.length < 2 || unit !== 'ns' || higher_is_better) return [];
  const ids = shown.map(({ id }) => id);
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

/**
 * The latest, for which the chart has room.
 * @param {TrendEvent[]} events
 * @param {URLSearchParams} query
 */
export function flagged(events, query) {
  return events.slice(-rowsShown(query, 'events', FIRST_EVENTS));
}

/**
 * @param {import('../../lib/types.js').Identity} series
 * @param {number | null} endOfZoom where a note starts out, so that it will be in view
 */
function addNote({ project, benchmark }, endOfZoom) {
  const moment = new Date(endOfZoom ?? Date.now());
  const local = new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 16);
  const scopes = [
    { value: 'benchmark', label: 'This benchmark' },
    { value: 'project', label: 'Every benchmark of the project' },
  ];
  return ask({
    title: 'Add a note',
    text: 'It is marked on the trend, for everyone who reads it.',
    fields: [
      { name: 'text', label: 'Note', ifEmpty: 'Write the note.' },
      {
        name: 'time',
        label: 'When',
        type: 'datetime-local',
        value: local,
        ifEmpty: 'Give a date and a time.',
      },
      { name: 'scope', label: 'Show it on', options: scopes },
    ],
    confirm: 'Add',
    submit: ({ text, time, scope }) =>
      post('annotations', {
        text,
        time: new Date(time).toISOString(),
        project,
        benchmark: scope === 'benchmark' ? benchmark : null,
      }),
  });
}

/** @param {TrendEvent} note */
function removeButton({ annotation, text }) {
  const remove = () =>
    ask({
      title: 'Remove this note?',
      text: shorten(text, 400),
      confirm: 'Remove',
      submit: () => post(`annotations/${annotation}/remove`),
    });
  return actionButton('Remove', remove, { look: 'small', name: `Remove ${shorten(text, 60)}` });
}

/**
 * @param {TrendEvent[]} events
 * @param {Entry[]} entries
 * @param {URLSearchParams} query
 * @param {boolean} isZoomed
 */
export function eventList(events, entries, query, isZoomed) {
  const { last } = timeCovered(entries);
  const endOfZoom = isZoomed && Number.isFinite(last) ? last : null;
  const items = flagged(events, query).map((event, i) => {
    const { time, kind, text, tone, address, annotation } = event;
    return h(
      'li',
      { key: identityOf(event) },
      h('span', { class: `flag ${tone}` }, i + 1),
      h(
        'span',
        {},
        h('span', { class: 'detail' }, `${formatDay(time)} · ${kind} `),
        address ? h('a', { href: address }, userText(text, 120)) : userText(text, 120),
        annotation && [' ', removeButton(event)],
      ),
    );
  });
  return [
    h(
      'div',
      { class: 'happenings' },
      items.length > 0 && h('ol', { class: 'events', 'aria-label': 'Events' }, items),
      actionButton('Add a note', () => addNote(entries[0].series, endOfZoom), { look: 'small' }),
    ),
    showMore('events', items.length, events.length),
  ];
}
