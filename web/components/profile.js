// Where a result's time went. Each card is left out when nothing of its kind was recorded.
import { h } from '../lib/dom.js';
import { formatNumber, formatValue, isNumber, MISSING } from '../lib/format.js';
import { shortKernelName } from '../lib/names.js';
import { card } from './layout.js';
import { table } from './table.js';
import { bar, userText } from './values.js';

/** @import { Kernel, Range, Result } from '../lib/types.js' */
/** @import { Column } from './table.js' */

/**
 * @param {Result['phases']} phases
 * @param {string} unit
 */
export function phasesCard(phases, unit) {
  const rows = Object.entries(phases ?? {});
  if (rows.length === 0) return null;
  const longest = Math.max(...rows.map(([, time]) => time ?? 0));

  const items = rows.map(([name, time]) =>
    h(
      'div',
      {},
      h('dt', {}, userText(name, 40)),
      h('dd', {}, formatValue(time, unit)),
      h('dd', {}, bar(isNumber(time) && longest > 0 ? time / longest : null)),
    ),
  );
  return card({ title: 'Phases' }, h('dl', { class: 'bars' }, items));
}

/** @param {Result['kernels']} kernels */
export function kernelsCard(kernels, isTraced = false) {
  if (!kernels?.length) return null;
  /** @type {Column<Kernel>[]} */
  const columns = [
    {
      title: 'Kernel',
      cell: ({ name, demangled = name }) =>
        h('code', { title: demangled }, userText(shortKernelName(demangled), 120)),
    },
    { title: 'Launches', kind: 'number', cell: ({ count }) => formatNumber(count) },
    { title: 'Median', kind: 'number', cell: ({ median }) => formatValue(median, 'ns') },
    { title: 'Total', kind: 'number', cell: ({ total }) => formatValue(total, 'ns') },
    { title: 'Grid', kind: 'number', cell: ({ grid }) => dimensions(grid) },
    { title: 'Block', kind: 'number', cell: ({ block }) => dimensions(block) },
    { title: 'Registers', kind: 'number', cell: ({ registers }) => formatNumber(registers) },
    { title: 'Shared', kind: 'number', cell: (kernel) => formatValue(kernel.shared_memory, 'B') },
  ];
  return card(
    { title: 'Kernels', note: !isTraced && 'For each call of the variant.' },
    table(columns, kernels),
  );
}

/** @param {Result['ranges']} ranges */
export function rangesCard(ranges, isTraced = false) {
  if (!ranges?.length) return null;
  /** @type {Column<Range>[]} */
  const columns = [
    {
      title: 'Range',
      cell: ({ name, domain }) => userText(domain ? `${domain}:${name}` : name, 120),
    },
    { title: 'Count', kind: 'number', cell: ({ count }) => formatNumber(count) },
    { title: 'Host median', kind: 'number', cell: ({ median }) => formatValue(median, 'ns') },
    { title: 'Host total', kind: 'number', cell: ({ total }) => formatValue(total, 'ns') },
    { title: 'GPU time', kind: 'number', cell: ({ gpu_time }) => formatValue(gpu_time, 'ns') },
  ];
  const statistics = { Mean: 'mean', Min: 'min', Max: 'max', StdDev: 'stddev', Self: 'self_time' };
  for (const [title, key] of isTraced ? Object.entries(statistics) : []) {
    columns.splice(-1, 0, {
      title,
      kind: 'number',
      cell: (range) => formatValue(Reflect.get(range, key), 'ns'),
    });
  }
  const note = isTraced ? 'NVTX ranges.' : 'NVTX ranges, for each call of the variant.';
  return card({ title: 'Ranges', note }, table(columns, ranges));
}

/** @param {unknown} extent a number, or up to three */
export function dimensions(extent) {
  const sizes = [extent].flat().filter(isNumber).slice(0, 3);
  while (sizes.length > 1 && sizes.at(-1) === 1) sizes.pop();
  return sizes.map((size) => formatNumber(size)).join(' × ') || MISSING;
}
