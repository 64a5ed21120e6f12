// What a larger batch gains in throughput and costs in latency, at each recall.
import { logLogChart } from '../../charts/loglog.js';
import { card, facts } from '../../components/layout.js';
import { longTable } from '../../components/table.js';
import { userText } from '../../components/values.js';
import { distinct, groupBy } from '../../lib/collections.js';
import { h } from '../../lib/dom.js';
import { formatNumber, formatParams, formatValue, shorten } from '../../lib/format.js';
import { SOURCE_COLUMN } from './source.js';

/** @import { Reading, Study } from '../../lib/study.js' */
/** @typedef {Reading & {batch: number, latency: number, throughput: number, fastest: boolean, unbeaten: boolean}} Point */
/** @typedef {Omit<Reading, 'time'> & {batch: number, status: string}} Missing */
/** @typedef {{params: import('../../lib/types.js').Params, sentence: string, points: Point[], missing: Missing[]}} Latency */

const LEGEND =
  'Each curve runs through the batches of a variant. Lower and further right is better, and a point is unbeaten if no other is clearly so.';

/** @type {import('../../components/table.js').Column<Omit<Reading, 'time'> & Partial<Point & Missing>>[]} */
const COLUMNS = [
  { title: 'Batch', cell: ({ batch }) => formatNumber(batch) },
  { title: 'Device', cell: ({ device }) => userText(device, 40) },
  { title: 'Variant', cell: ({ variant }) => userText(variant, 40) },
  { title: 'Latency', kind: 'number', cell: ({ latency }) => formatValue(latency, 'ns') },
  { title: 'Queries a second', kind: 'number', cell: ({ throughput }) => formatNumber(throughput) },
  {
    title: 'Note',
    cell: ({ unbeaten, status }) => (unbeaten ? h('strong', {}, 'unbeaten') : (status ?? '')),
  },
  SOURCE_COLUMN,
];

/**
 * @param {Study} study
 * @param {import('../../lib/types.js').Params} chosen the case; every recall of it is shown
 * @param {URLSearchParams} query
 */
export function latencyCards(study, chosen, query) {
  const items = study.latency.filter(({ params }) =>
    Object.entries(params).every(([name, value]) => name === 'recall' || chosen[name] === value),
  );
  return items.map(({ params: { recall, ...others }, sentence, points, missing }, index) => {
    const where = recall === undefined ? '' : ` at recall ${shorten(String(recall), 20)}`;
    const rows = [...points.filter(({ fastest, unbeaten }) => fastest || unbeaten), ...missing];
    return card(
      { title: `Latency against throughput${where}`, note: userText(formatParams(others)) },
      facts([
        ['Best', userText(sentence, 1000)],
        ['How to read it', LEGEND],
      ]),
      points.length > 0 &&
        logLogChart({
          description:
            'The latency of a batch against queries a second. The table below has the best points.',
          curves: curvesOf(points),
          xTitle: 'Queries a second',
          unit: 'ns',
        }),
      longTable(COLUMNS, rows, query, `latency-${index}`),
    );
  });
}

/**
 * One for each variant on each device, through its batches. They are in the order of their names,
 * so that a variant has the same colour at every recall.
 * @param {Point[]} points
 */
function curvesOf(points) {
  const hasOneDevice = distinct(points.map(({ device }) => device)).length === 1;
  const groups = groupBy(points, ({ device, variant }) => `${device}\n${variant}`);
  return [...groups]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([, members]) => ({
      label: hasOneDevice ? members[0].variant : `${members[0].variant} on ${members[0].device}`,
      points: members.map(({ batch, latency, throughput }) => ({
        x: throughput,
        y: latency,
        note: `Batch of ${formatNumber(batch)}, ${formatNumber(throughput)} queries a second`,
      })),
    }));
}
