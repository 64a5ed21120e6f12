// What a trace, the counters and the rules say about a result.
import { h } from '../lib/dom.js';
import { formatNumber, formatValue, isNumber } from '../lib/format.js';
import { downloadButton } from './buttons.js';
import { card, figures, notice } from './layout.js';
import { table } from './table.js';
import { badge, bar, userText } from './values.js';

/** @typedef {{severity: string, issue: string, impact: string, fix: string}} Finding */
/** @typedef {{name: string, count: number, total: number, median: number, unsuccessful?: number}} Tally */
/** @typedef {{name: string, time: number, gpu_time: number | null}} Section */

/**
 * @typedef {object} Trace
 * @property {string[]} [problems]
 * @property {number | null} [gpu_busy]
 * @property {string | null} [timeline]
 * @property {Tally[]} [calls]
 * @property {Tally[]} [transfers]
 * @property {{name: string, count: number, mean: number, outside_sections: number, sections: Section[]} | null} [loop]
 */

/** @param {unknown} fraction */
function percent(fraction) {
  return isNumber(fraction) ? `${Math.round(100 * fraction)}%` : 'not measured';
}

/** @param {Finding[] | undefined} findings */
export function findingsCard(findings) {
  if (!findings?.length) return null;
  const rows = findings.map(({ severity, issue, impact, fix }) =>
    h(
      'li',
      {},
      h(
        'span',
        { class: 'change' },
        badge(severity === 'critical' ? 'bad' : 'warn', 'warning', String(severity)),
      ),
      h(
        'div',
        {},
        userText(issue, 300),
        h('div', { class: 'detail' }, userText(`${impact} ${fix}`, 500)),
      ),
    ),
  );
  return card({ title: 'Findings' }, h('ul', { class: 'rows' }, rows));
}

/** @param {Record<string, number | null> | undefined} counters */
export function counterFigures(counters) {
  return (
    counters &&
    figures([
      { label: 'L2 hit rate', value: percent(counters.l2_hit_rate) },
      { label: 'DRAM throughput', value: percent(counters.dram_throughput) },
      { label: 'Achieved occupancy', value: percent(counters.achieved_occupancy) },
      { label: 'Sectors a load', value: formatNumber(counters.sectors_per_load) },
      { label: 'Threads an instruction', value: formatNumber(counters.active_threads) },
      { label: 'Bank conflicts', value: percent(counters.bank_conflicts) },
    ])
  );
}

/**
 * @param {number} id of the result
 * @param {Trace | undefined} trace
 */
export function traceCard(id, trace) {
  if (!trace) return null;
  const { loop, problems = [], gpu_busy, timeline } = trace;
  const button = downloadButton(
    'Timeline for Perfetto',
    `results/${id}/timeline`,
    `timeline-${id}.json.gz`,
  );
  const note = [
    isNumber(gpu_busy) && `The GPU was busy for ${percent(gpu_busy)} of the time. `,
    loop && [
      `Each of the ${formatNumber(loop.count)} iterations of `,
      userText(loop.name),
      ` takes ${formatValue(loop.mean, 'ns')}.`,
    ],
  ].flat();
  const sections = loop?.sections?.length
    ? [...loop.sections, { name: '(outside them)', time: loop.outside_sections, gpu_time: null }]
    : [];
  /** @type {import('./table.js').Column<Section>[]} */
  const columns = [
    { title: 'Section', cell: ({ name }) => userText(name) },
    {
      title: 'Host',
      kind: 'number',
      cell: ({ time }) => [formatValue(time, 'ns'), bar(time / Number(loop?.mean))],
    },
    { title: 'GPU', kind: 'number', cell: ({ gpu_time }) => formatValue(gpu_time, 'ns') },
  ];
  return card(
    { title: 'Trace', note, controls: timeline && button },
    problems.length > 0 &&
      notice('warn', 'The trace is incomplete', userText(problems.join('; '), 600)),
    sections.length > 0 && table(columns, sections),
  );
}

/** @param {Trace | undefined} trace */
export function callsCard(trace) {
  const rows = [...(trace?.transfers ?? []), ...(trace?.calls ?? []).slice(0, 20)];
  /** @type {import('./table.js').Column<Tally>[]} */
  const columns = [
    { title: 'What', cell: ({ name }) => userText(name) },
    { title: 'Count', kind: 'number', cell: ({ count }) => formatNumber(count) },
    { title: 'Median', kind: 'number', cell: ({ median }) => formatValue(median, 'ns') },
    { title: 'Total', kind: 'number', cell: ({ total }) => formatValue(total, 'ns') },
    {
      title: 'Not successful',
      kind: 'number',
      cell: ({ unsuccessful }) => formatNumber(unsuccessful),
    },
  ];
  return rows.length > 0 && card({ title: 'Transfers and CUDA calls' }, table(columns, rows));
}
