// How near each variant of one case is to its device's limits.
import { logLogChart } from '../../charts/loglog.js';
import { card, figures } from '../../components/layout.js';
import { emptyState } from '../../components/states.js';
import { table } from '../../components/table.js';
import { bar, userText } from '../../components/values.js';
import { formatNumber, formatParams, formatValue } from '../../lib/format.js';
import { SOURCE_COLUMN } from './source.js';

/** @import { Roofline, RooflinePoint } from '../../lib/study.js' */
/** @import { Column } from '../../components/table.js' */
/** @typedef {{kind: string, rate: number}} Roof */

/** @type {Column<RooflinePoint>[]} */
const ARITHMETIC_COLUMNS = [
  {
    title: 'Arithmetic',
    cell: (row) => (row.arithmetic_assumed ? `${row.arithmetic} (assumed)` : row.arithmetic),
  },
  { title: 'GFLOP/s', kind: 'number', cell: ({ flops }) => formatNumber(flops) },
];

/**
 * @param {Roofline} roofline
 * @param {string} caseLabel
 */
export function rooflineCard(roofline, caseLabel) {
  const { device, missing, ceilings, compute, variants, unjudged } = roofline;
  const title = `Roofline on ${device}`;
  const rows = [...variants, ...unjudged].filter(
    ({ params }) => formatParams(params) === caseLabel,
  );
  if (rows.length === 0) {
    return card(
      { title },
      emptyState('h3', 'No roofline', missing ?? 'This case has no time here.'),
    );
  }
  const kinds = Object.keys(compute).filter((kind) => rows.some((row) => row.arithmetic === kind));
  return card(
    { title, note: userText(caseLabel) },
    ceilingFigures(roofline, kinds),
    rooflineChart(
      ceilings.bandwidth,
      kinds.map((kind) => ({ kind, rate: compute[kind] ?? 0 })).filter(({ rate }) => rate > 0),
      rows.filter(({ share, intensity }) => share !== undefined && intensity > 0),
    ),
    table(
      [
        { title: 'Variant', cell: ({ variant }) => userText(variant, 40) },
        ...(kinds.length > 0 ? ARITHMETIC_COLUMNS : []),
        { title: 'GB/s', kind: 'number', cell: ({ bandwidth }) => formatNumber(bandwidth) },
        {
          title: 'Share of the limit',
          kind: 'number',
          cell: ({ share }) =>
            share === undefined
              ? 'Unknown'
              : [`${Math.round(100 * share)}%`, bar(Math.min(share, 1))],
        },
        SOURCE_COLUMN,
        { title: 'Worth tuning?', kind: 'wide', cell: ({ sentence }) => sentence },
      ],
      rows,
    ),
  );
}

/**
 * @param {Roofline} roofline
 * @param {string[]} kinds of arithmetic that are in use
 */
function ceilingFigures({ ceilings, compute }, kinds) {
  const always = [
    { label: 'Memory', value: formatValue(ceilings.bandwidth, 'GB/s', 3) },
    { label: 'Transfer', value: formatValue(ceilings.transfer, 'GB/s', 3) },
    { label: 'Launch', value: formatValue(ceilings.launch, 'ns', 3) },
  ];
  const rates = kinds.map((kind) => ({
    label: `Arithmetic, ${kind}`,
    value: formatValue(compute[kind], 'GFLOP/s', 3),
    detail: compute[kind] === null && 'Not measured',
  }));
  return rates.length > 2 ? [figures(always), figures(rates)] : figures([...always, ...rates]);
}

/**
 * @param {number} bandwidth
 * @param {Roof[]} roofs
 * @param {RooflinePoint[]} rows each of which has one of those roofs
 */
function rooflineChart(bandwidth, roofs, rows) {
  if (rows.length === 0) return null;
  const inView = [
    ...roofs.map(({ rate }) => rate / bandwidth),
    ...rows.map((row) => row.intensity),
  ];
  const [left, right] = [Math.min(...inView) / 4, Math.max(...inView) * 4];
  return logLogChart({
    description:
      'Rate by arithmetic intensity, under a roof for each kind of arithmetic. ' +
      'The table below has the points.',
    curves: [
      ...rows.map(({ variant, arithmetic, intensity, flops }) => ({
        label: roofs.length > 1 ? `${variant} (${arithmetic})` : variant,
        points: [{ x: intensity, y: flops }],
        kind: /** @type {const} */ ('points'),
      })),
      ...roofs.map(({ kind, rate }) => ({
        label: kind,
        points: [left, rate / bandwidth, right].map((x) => ({
          x,
          y: Math.min(rate, x * bandwidth),
        })),
        kind: /** @type {const} */ ('limit'),
      })),
    ],
    xTitle: 'FLOPs for each byte',
    unit: 'GFLOP/s',
  });
}
