// What an attempt did to the kernels: how they are launched, and what they use.
import { dimensions } from '../../components/profile.js';
import { groupedTable } from '../../components/table.js';
import { userText } from '../../components/values.js';
import { distinct } from '../../lib/collections.js';
import { h } from '../../lib/dom.js';
import { formatNumber, formatParams, formatValue, MISSING } from '../../lib/format.js';
import { shortKernelName } from '../../lib/names.js';

/** @import { ComparedCase, Comparison } from '../../components/comparison.js' */
/** @import { Kernel } from '../../lib/types.js' */

const MOST_KERNELS = 8;

/** @type {[label: string, text: (kernel: Kernel) => string][]} */
const FACTS = [
  ['Time a call', ({ total }) => formatValue(total, 'ns')],
  ['Launches', ({ count }) => formatNumber(count)],
  ['Registers', ({ registers }) => formatNumber(registers)],
  ['Spills', ({ spill_bytes }) => formatValue(spill_bytes, 'B')],
  ['Shared memory', ({ shared_memory }) => formatValue(shared_memory, 'B')],
  ['Grid', ({ grid }) => dimensions(grid)],
  ['Block', ({ block }) => dimensions(block)],
];

/** @param {ComparedCase} compared */
function kernelTable({ a, b }) {
  const sides = [a?.kernels ?? [], b?.kernels ?? []];
  const names = distinct([...sides[1], ...sides[0]].map(({ name }) => name));
  const groups = names.slice(0, MOST_KERNELS).map((name) => {
    const kernels = sides.map((side) => side.filter((kernel) => kernel.name === name));
    const rows = FACTS.map(([label, text]) => {
      const [before, after] = kernels.map((shapes) => shapes.map(text).join(', ') || MISSING);
      return { label, before, after };
    });
    return {
      heading: userText(shortKernelName(kernels.flat()[0].demangled ?? name), 60),
      rows: rows.filter(({ before, after }) => before !== MISSING || after !== MISSING),
    };
  });
  return groupedTable(
    [
      { title: 'Kernel', cell: ({ label }) => label },
      { title: 'Before', kind: 'number', cell: ({ before }) => before },
      {
        title: 'After',
        kind: 'number',
        cell: ({ before, after }) => (before === after ? after : h('strong', {}, after)),
      },
    ],
    groups,
  );
}

/**
 * The table is of the last case that launched kernels, which is the largest. The remarks are of all.
 * @param {Comparison} comparison
 */
export function evidenceView({ comparisons, differences }) {
  const shown = comparisons.filter(({ a, b }) => a?.kernels?.length || b?.kernels?.length).at(-1);
  const remarks = distinct([
    ...comparisons.flatMap((item) => item.differences ?? []),
    ...differences,
    ...comparisons.flatMap(({ b }) => b?.findings ?? []).map(({ issue }) => issue),
  ]);
  const where = formatParams(shown?.params ?? {});
  return (
    (shown || remarks.length > 0) &&
    h(
      'section',
      { class: 'evidence', 'aria-label': 'Evidence' },
      h('h3', {}, where ? userText(`Kernels at ${where}`) : 'What changed'),
      shown && h('div', {}, kernelTable(shown)),
      remarks.map((remark) => h('p', { class: 'card-footer' }, userText(remark, 300))),
    )
  );
}
