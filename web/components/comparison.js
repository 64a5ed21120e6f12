// The report of a comparison: its cases, and what differs beside time.
import { h } from '../lib/dom.js';
import { formatChange, formatParams, formatValue, isNumber, MISSING } from '../lib/format.js';
import { table } from './table.js';
import { stateBadge, userText } from './values.js';

/**
 * @typedef {object} Reading
 * @property {number | null} value
 * @property {import('../lib/types.js').Kernel[] | null} [kernels]
 * @property {import('./trace.js').Finding[]} [findings]
 */

/**
 * @typedef {object} ComparedCase
 * @property {string} [benchmark]
 * @property {string} [variant]
 * @property {import('../lib/types.js').Params} [params]
 * @property {string} [unit]
 * @property {string} verdict
 * @property {number | null} ratio
 * @property {number | null} low
 * @property {number | null} high
 * @property {Reading} [a]
 * @property {Reading} [b]
 * @property {string[]} [differences]
 */

/** @typedef {{comparisons: ComparedCase[], differences: string[]}} Comparison */

/** @param {ComparedCase} item */
function caseName({ benchmark, variant, params = {} }) {
  return [userText(variant || benchmark), h('div', { class: 'detail' }, formatParams(params))];
}

/** @param {ComparedCase} item */
function intervalText({ low, high }) {
  return isNumber(low) ? `${formatChange(low)} to ${formatChange(high)}` : MISSING;
}

/**
 * @param {Comparison} comparison
 * @param {[string, string]} titles of the two sides
 */
export function comparisonTable({ comparisons, differences }, [before, after], withRemarks = true) {
  const cases = comparisons.filter(({ ratio }) => ratio !== null);
  const remarks = new Set([...cases.flatMap((item) => item.differences ?? []), ...differences]);
  return [
    cases.length > 0 &&
      table(
        [
          { title: 'Case', cell: caseName },
          {
            title: before,
            kind: 'number',
            cell: ({ a, unit = '' }) => formatValue(a?.value, unit),
          },
          { title: after, kind: 'number', cell: ({ b, unit = '' }) => formatValue(b?.value, unit) },
          { title: 'Time', kind: 'number', cell: ({ ratio }) => formatChange(ratio) },
          { title: '99% interval', kind: 'number', cell: intervalText },
          { title: 'Verdict', kind: 'wide', cell: ({ verdict }) => stateBadge(verdict) },
        ],
        cases,
      ),
    ...(withRemarks ? [...remarks] : []).map((remark) =>
      h('p', { class: 'card-footer' }, userText(remark, 300)),
    ),
  ];
}
