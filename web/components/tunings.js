// A list of tunings, as the optimization log and a benchmark show it.
import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { formatParams, formatRatio, isNumber, MISSING, plural } from '../lib/format.js';
import { href } from '../lib/location.js';
import { card } from './layout.js';
import { emptyState } from './states.js';
import { rowsShown, showMore, table } from './table.js';
import { age, stateBadge, userText } from './values.js';

/** @import { Tuning } from '../lib/tuning.js' */

/** @type {import('./table.js').Column<Tuning>[]} */
const COLUMNS = [
  { title: 'Tuning', key: ({ id }) => id, cell: tuningName },
  { title: 'Device', cell: ({ device }) => userText(device, 40) },
  { title: 'Best over the default', kind: 'number', cell: gains },
  { title: 'When', cell: ({ time }) => age(time) },
  { title: 'State', kind: 'wide', cell: ({ state }) => stateBadge(state) },
];

/** @param {Tuning} tuning */
export function tuningTitle({ id, benchmark, variant }) {
  return `Tuning ${id}: ${benchmark} / ${variant}`;
}

/** @param {Tuning} tuning */
function tuningName(tuning) {
  const { id, project, state, overall } = tuning;
  const details = [
    project !== 'default' && `Project ${project}`,
    state === 'done' && overall && `For all cases: ${formatParams(overall.configuration)}`,
  ];
  return [
    h('a', { href: href(['tunings', id]) }, userText(tuningTitle(tuning))),
    h('div', { class: 'detail' }, userText(details.filter(Boolean).join(' · '), 160)),
  ];
}

/**
 * The least and the greatest, of the cases that have an interval.
 * @param {Tuning} tuning
 */
function gains({ best }) {
  const known = best
    .filter(({ speedup_low }) => isNumber(speedup_low))
    .map(({ speedup }) => Number(speedup));
  if (known.length === 0) return MISSING;
  const [least, most] = [Math.min(...known), Math.max(...known)].map(formatRatio);
  const cases = plural(best.length, 'case');
  return [
    least === most ? least : `${least} to ${most}`,
    h('div', { class: 'detail' }, known.length < best.length && `${known.length} of `, cases),
  ];
}

/**
 * @param {URLSearchParams} query
 * @param {{project?: string, benchmark?: string}} [filter]
 */
export async function tuningsCard(query, filter = {}) {
  const limit = rowsShown(query, 'tunings');
  const { items, next } = await get('tunings', { ...filter, limit });
  const example = h('pre', {}, 'warptrend tune ./kernel.cu --variant tiled');
  return card(
    { title: 'Tunings', note: "Searches for a variant's fastest configuration." },
    items.length > 0
      ? table(COLUMNS, items)
      : emptyState(
          'h3',
          'No tunings yet',
          "A tuning searches a variant's axes.",
          h('div', { class: 'commands' }, example),
        ),
    next && showMore('tunings', limit, null),
  );
}
