// What a tuning's final has shown, and how to use its winner.
import { copyButton, downloadButton } from '../../components/buttons.js';
import { card, figures } from '../../components/layout.js';
import { longTable, table } from '../../components/table.js';
import { stateBadge, userText } from '../../components/values.js';
import { h } from '../../lib/dom.js';
import {
  formatChange,
  formatNumber,
  formatParams,
  formatRatio,
  formatValue,
  isNumber,
  MISSING,
  plural,
} from '../../lib/format.js';
import { hrefWith } from '../../lib/location.js';
import { caseKey } from '../../lib/series.js';
import { isSame } from '../../lib/tuning.js';

/** @import { Best, Tie, Tuning } from '../../lib/tuning.js' */
/** @typedef {Pick<Tie, 'configuration' | 'value' | 'ratio' | 'low' | 'high'> & {role: string, verdict: string | null}} Finalist */

/** @type {import('../../components/table.js').Column<Finalist>[]} */
const FINALIST_COLUMNS = [
  {
    title: 'Configuration',
    key: ({ configuration }) => JSON.stringify(configuration),
    cell: ({ configuration, role }) => [
      configurationText(configuration),
      h('div', { class: 'detail' }, role),
    ],
  },
  { title: 'Time', kind: 'number', cell: ({ value }) => formatValue(value, 'ns') },
  {
    title: 'Against the best',
    kind: 'number',
    cell: ({ ratio, low }) => formatChange(isNumber(low) ? ratio : null),
  },
  {
    title: '99% interval',
    kind: 'number',
    cell: ({ low, high }) =>
      isNumber(low) ? `${formatChange(low)} to ${formatChange(high)}` : MISSING,
  },
  { title: 'Verdict', kind: 'wide', cell: ({ verdict }) => verdict && stateBadge(verdict) },
];

/** @param {import('../../lib/types.js').Params} configuration */
export function configurationText(configuration) {
  return userText(formatParams(configuration), 200);
}

/** @param {Best} best */
export function caseLabel(best) {
  return formatParams(best.case) || 'No parameters';
}

/** @param {Tuning} tuning */
function bestLabel({ state }) {
  return state === 'done' || state === 'failed' ? 'Best' : 'Best so far';
}

/**
 * A gain without an interval is not shown: it would be the luck that chose the leader.
 * @param {Best} best
 */
function gainOf(best) {
  const { configuration, default: standard, speedup, speedup_low, speedup_high } = best;
  if (!configuration) return { value: MISSING, detail: '' };
  if (isSame(configuration, standard?.configuration)) {
    return { value: MISSING, detail: 'It is the default' };
  }
  if (standard && standard.status !== 'ok') {
    return { value: MISSING, detail: 'The default has no time' };
  }
  if (!isNumber(speedup_low)) return { value: MISSING, detail: 'No verdict yet' };
  const interval = `${formatRatio(speedup_low)} to ${formatRatio(speedup_high)}`;
  const doubt = best.verdict === 'faster' ? '' : ', no clear gain';
  return { value: formatRatio(speedup), detail: `99% interval: ${interval}${doubt}` };
}

/** @param {Best} best */
function whyNoBest({ tried, failed }) {
  if (tried === 0) return 'Not started';
  return failed > 0 ? 'None has worked' : 'All were skipped';
}

/**
 * @param {Tuning} tuning
 * @param {Best} best
 */
export function headline(tuning, best) {
  const others = [
    best.failed > 0 && `${formatNumber(best.failed)} failed`,
    best.skipped > 0 && `${formatNumber(best.skipped)} skipped`,
    tuning.ruled_out > 0 && `${formatNumber(tuning.ruled_out)} more ruled out`,
  ];
  return figures([
    {
      label: bestLabel(tuning),
      value: formatValue(best.value, 'ns'),
      detail: best.configuration ? userText(caseLabel(best)) : whyNoBest(best),
    },
    { label: 'Over the default', ...gainOf(best) },
    {
      label: 'Tried',
      value: `${formatNumber(best.tried)} of ${formatNumber(tuning.configurations)}`,
      detail: others.filter(Boolean).join(', '),
    },
    {
      label: 'Budget used',
      value: `${formatNumber(Math.round(tuning.seconds))} s`,
      detail: tuning.budget > 0 && `Of ${formatNumber(tuning.budget)} s for all cases`,
    },
  ]);
}

/**
 * The default, where it is neither the best nor a tie.
 * @param {Best} best
 * @returns {Finalist[]}
 */
function beatenDefault({ default: standard, configuration, ties, ...gain }) {
  const listed = [configuration, ...ties.map((tie) => tie.configuration)];
  if (!standard || listed.some((one) => isSame(one, standard.configuration))) return [];
  const { speedup: ratio, speedup_low: low, speedup_high: high } = gain;
  const reversed = gain.verdict === 'faster' ? 'slower' : gain.verdict;
  const verdict = standard.status === 'ok' ? reversed : standard.status;
  return [{ ...standard, role: 'The default', ratio, low, high, verdict }];
}

/**
 * @param {Tuning} tuning
 * @param {Best} best
 */
export function bestCard(tuning, best) {
  const { configuration, value, rounds } = best;
  if (!configuration) return null;
  /** @type {(role: string, one: Finalist['configuration']) => string} */
  const roleOf = (role, one) =>
    isSame(one, best.default?.configuration) ? `${role}, and the default` : role;
  const unjudged = { ratio: null, low: null, high: null, verdict: null };
  const rows = [
    { configuration, value, role: roleOf(bestLabel(tuning), configuration), ...unjudged },
    ...best.ties.map((tie) => ({
      ...tie,
      role: roleOf('Cannot be told from the best', tie.configuration),
    })),
    ...beatenDefault(best),
  ];
  const threshold = `${formatNumber(100 * tuning.threshold)}%`;
  const note =
    rounds > 0
      ? `From a final of ${plural(rounds, 'round')}, in which less than ${threshold} counts as the same. One that did not reach the final may be as good.`
      : 'No final has compared it with others.';
  return card({ title: 'Best configuration', note }, table(FINALIST_COLUMNS, rows));
}

/**
 * @param {Tuning} tuning
 * @param {Best} chosen
 * @param {URLSearchParams} query
 */
export function casesCard(tuning, chosen, query) {
  /** @param {Best} best */
  const link = (best) => {
    const address = hrefWith({ case: caseKey(best.case) });
    const attributes = { href: address, 'aria-current': best === chosen && 'true' };
    return h('a', attributes, userText(caseLabel(best)));
  };
  /** @param {Best} best */
  const gain = (best) => {
    const { value, detail } = gainOf(best);
    return [value, h('div', { class: 'detail' }, detail)];
  };
  /** @type {import('../../components/table.js').Column<Best>[]} */
  const columns = [
    { title: 'Case', cell: link },
    {
      title: bestLabel(tuning),
      kind: 'wide',
      cell: (best) =>
        best.configuration ? configurationText(best.configuration) : whyNoBest(best),
    },
    { title: 'Time', kind: 'number', cell: ({ value }) => formatValue(value, 'ns') },
    { title: 'Over the default', kind: 'number', cell: gain },
    { title: 'Tried', kind: 'number', cell: ({ tried }) => formatNumber(tried) },
  ];
  return (
    tuning.best.length > 1 &&
    card({ title: 'All cases' }, longTable(columns, tuning.best, query, 'cases', 5))
  );
}

/** @param {Tuning} tuning */
function lineNote({ overall, best }) {
  if (best.length === 1)
    return 'Add this line to the file. The table has the same values, for your own code.';
  const table = "The table has each case's own best, to choose from at run time.";
  if (!overall) return `No one configuration has a time on every case. ${table}`;
  const loss = formatNumber(100 * (overall.slowdown - 1), 2);
  const cost = overall.slowdown > 1 ? `, at about ${loss}% more time than each one's best` : '';
  return `Add this line to the file to use one configuration for all cases${cost}. ${table}`;
}

/** @param {Tuning} tuning */
export function keepCard(tuning) {
  const { id, state, benchmark, variant, overall } = tuning;
  if (state !== 'done') return null;
  const name = `${benchmark}_${variant}_tuned`;
  const controls = [
    downloadButton('Download C header', `tunings/${id}/table.h`, `${name}.h`),
    downloadButton('Download JSON', `tunings/${id}/table`, `${name}.json`),
  ];
  return card(
    { title: 'Use the winner', note: lineNote(tuning), controls },
    overall &&
      h(
        'div',
        { class: 'command' },
        h('pre', {}, overall.line),
        copyButton('Copy', () => overall.line),
      ),
  );
}
