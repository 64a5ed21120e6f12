// The latest result of every variant, side by side.
import { colourOf } from '../../charts/marks.js';
import { periodChooser } from '../../components/controls.js';
import { card } from '../../components/layout.js';
import { muteButton, mutedBadge } from '../../components/mute.js';
import { groupedTable } from '../../components/table.js';
import {
  age,
  badge,
  bar,
  recentBadge,
  statusWithReason,
  userText,
} from '../../components/values.js';
import { h } from '../../lib/dom.js';
import {
  formatInterval,
  formatNumber,
  formatRatio,
  formatValue,
  shorten,
} from '../../lib/format.js';
import { daysOf } from '../../lib/recent.js';
import { bestOnCpu, gigaRate, speedUp } from '../../lib/series.js';
import { byDevice, resultLink } from './entries.js';

/** @import { Entry } from './entries.js' */
/** @typedef {import('../../components/table.js').Column<Entry>} Column */

/**
 * @param {import('../../routes.js').View} view
 * @param {Entry[]} entries
 */
export function variantsCard({ query }, entries) {
  const best = bestOnCpu(entries.map(({ series }) => series));
  const baseline = entries.find(({ series }) => series === best);
  const hasBandwidth = entries.some((entry) => bandwidth(entry) !== null);

  /** @type {Column[]} */
  const columns = [
    { title: 'Variant', key: ({ series }) => series.id, cell: variantCell },
    {
      title: 'Median',
      kind: 'number',
      cell: ({ series }) => h('strong', {}, formatValue(series.latest.value, series.unit)),
    },
    {
      title: '95% interval',
      kind: 'number',
      cell: ({ series }) => formatInterval(series.latest, series.unit),
    },
    ...(hasBandwidth ? [bandwidthColumn] : []),
    ...(baseline ? [speedUpColumn(entries, baseline)] : []),
    { title: 'Recent change', kind: 'number', cell: ({ series }) => recentBadge(series.change) },
    { title: 'Measured', kind: 'number', cell: ({ series }) => age(series.latest.time) },
    { title: 'Status', kind: 'wide', cell: ({ series }) => statusWithReason(series.latest) },
    { title: 'Alerts', cell: muteCell },
  ];
  const groups = byDevice(entries).map(([device, rows]) => ({ heading: userText(device), rows }));
  const comparison = baseline
    ? ` Speed-up is over ${shorten(baseline.label, 40)}, the best CPU variant.`
    : '';
  return card(
    {
      title: 'Variants',
      note: `The latest result of each.${comparison}`,
      controls: periodChooser(daysOf(query)),
    },
    groupedTable(columns, groups),
  );
}

/** @param {Entry} entry */
function variantCell(entry) {
  const { latest, main_line } = entry.series;
  const isAside = latest.purpose === 'track' && latest.branch !== main_line;
  return [
    resultLink(entry, latest),
    latest.purpose === 'trial' && badge('plain', 'info', 'Trial'),
    isAside &&
      badge('plain', 'info', latest.branch ? `On ${shorten(latest.branch, 24)}` : 'No branch'),
  ];
}

/** @param {Entry} entry */
function muteCell({ series, label }) {
  const subject = { path: `series/${series.id}`, name: shorten(label, 60), series: [series] };
  return h('span', { class: 'badges' }, muteButton(subject, 'small'), mutedBadge([series]));
}

/** @param {Entry} entry */
function bandwidth({ series: { latest, unit } }) {
  return gigaRate(latest.bytes, latest, unit);
}

/** @type {Column} */
const bandwidthColumn = {
  title: 'GB/s',
  kind: 'number',
  cell: (entry) => formatNumber(bandwidth(entry)),
};

/**
 * @param {Entry[]} entries
 * @param {Entry} baseline
 * @returns {Column}
 */
function speedUpColumn(entries, baseline) {
  const greatest = Math.max(...entries.map(({ series }) => speedUp(series, baseline.series) ?? 0));
  return {
    title: 'Speed-up',
    kind: 'number',
    cell({ series, mark }) {
      const ratio = speedUp(series, baseline.series);
      return [formatRatio(ratio), bar(ratio === null ? null : ratio / greatest, colourOf(mark))];
    },
  };
}
