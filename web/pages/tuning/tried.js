// The configurations that were tried on a case, and those of them that failed.
import { card } from '../../components/layout.js';
import { longTable } from '../../components/table.js';
import { stateBadge, statusWithReason, userText } from '../../components/values.js';
import { h } from '../../lib/dom.js';
import { formatNumber, formatRatio, formatValue, plural } from '../../lib/format.js';
import { groupFailures, isSame } from '../../lib/tuning.js';
import { configurationText } from './verdict.js';

/** @import { Best, Landscape, Tried } from '../../lib/tuning.js' */
/** @typedef {ReturnType<typeof groupFailures>[number]} Failure */

/** @type {import('../../components/table.js').Column<Failure>[]} */
const FAILURE_COLUMNS = [
  { title: 'Reason', key: ({ key }) => key, cell: ({ reason }) => userText(reason, 300) },
  { title: 'Configurations', kind: 'wide', cell: whichFailed },
  { title: 'Count', kind: 'number', cell: ({ count }) => formatNumber(count) },
  { title: 'Status', kind: 'wide', cell: ({ status }) => stateBadge(status) },
];

/** @param {Failure} failure */
function whichFailed({ configuration, count, shared }) {
  if (count === 1) return configurationText(configuration);
  return [
    Object.keys(shared).length > 0 && ['All have ', configurationText(shared)],
    h('div', { class: 'detail' }, 'Such as ', configurationText(configuration)),
  ];
}

/**
 * @param {Best} best
 * @param {Tried} tried
 */
export function overBest(best, { value }) {
  return value !== null && best.value !== null ? value / best.value : null;
}

/**
 * @param {Best} best
 * @returns {import('../../components/table.js').Column<Tried>[]}
 */
export function triedColumns(best) {
  /** @param {Tried} tried */
  const name = ({ configuration }) => {
    const roles = [
      isSame(configuration, best.configuration) && 'Best',
      isSame(configuration, best.default?.configuration) && 'The default',
    ];
    return [
      configurationText(configuration),
      h('div', { class: 'detail' }, roles.filter(Boolean).join(' · ')),
    ];
  };
  return [
    { title: 'Configuration', key: (one) => JSON.stringify(one.configuration), cell: name },
    { title: 'Time', kind: 'number', cell: ({ value }) => formatValue(value, 'ns') },
    { title: 'Over the best', kind: 'number', cell: (one) => formatRatio(overBest(best, one)) },
    { title: 'Status', kind: 'wide', cell: statusWithReason },
  ];
}

/**
 * @param {Landscape} landscape
 * @param {URLSearchParams} query
 */
export function triedCard({ best, tried }, query) {
  const note = 'Most times are one short look, and a lucky one can be below the best.';
  return card(
    { title: 'Tried configurations', note },
    longTable(triedColumns(best), tried, query, 'tried', 5),
  );
}

/**
 * @param {Landscape} landscape
 * @param {URLSearchParams} query
 */
export function failuresCard({ tried }, query) {
  const failures = groupFailures(tried);
  const count = failures.reduce((sum, one) => sum + one.count, 0);
  return (
    count > 0 &&
    card(
      { title: 'Failures', note: `The search passed over ${plural(count, 'configuration')}.` },
      longTable(FAILURE_COLUMNS, failures, query, 'failures', 5),
    )
  );
}
