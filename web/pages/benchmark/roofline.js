// How near each variant of one case is to its device's limits.
import { logLogChart } from '../../charts/loglog.js';
import { card, figures } from '../../components/layout.js';
import { emptyState } from '../../components/states.js';
import { table } from '../../components/table.js';
import { bar, userText } from '../../components/values.js';
import { formatNumber, formatParams, formatValue } from '../../lib/format.js';
import { SOURCE_COLUMN } from './source.js';

/** @import { Roofline } from '../../lib/study.js' */

/**
 * @param {Roofline} roofline
 * @param {string} caseLabel
 */
export function rooflineCard({ device, missing, ceilings, variants }, caseLabel) {
  const title = `Roofline on ${device}`;
  const rows = variants.filter(({ params }) => formatParams(params) === caseLabel);
  if (rows.length === 0) {
    return card(
      { title },
      emptyState('h3', 'No roofline', missing ?? 'This case has no time here.'),
    );
  }
  return card(
    { title, note: userText(caseLabel) },
    figures([
      { label: 'Memory', value: formatValue(ceilings.bandwidth, 'GB/s', 3) },
      { label: 'FMA', value: formatValue(ceilings.flops, 'GFLOP/s', 3) },
      { label: 'Transfer', value: formatValue(ceilings.transfer, 'GB/s', 3) },
      { label: 'Launch', value: formatValue(ceilings.launch, 'ns', 3) },
    ]),
    rows[0].intensity > 0 &&
      logLogChart({
        description:
          'Rate by arithmetic intensity, under the roof. The table below has the points.',
        curves: [
          { label: 'Attainable', points: roof(ceilings, rows[0].intensity), kind: 'limit' },
          ...rows.map(({ variant, intensity, flops }) => ({
            label: variant,
            points: [{ x: intensity, y: flops }],
            kind: /** @type {const} */ ('points'),
          })),
        ],
        xTitle: 'FLOPs for each byte',
        unit: 'GFLOP/s',
      }),
    table(
      [
        { title: 'Variant', cell: ({ variant }) => userText(variant, 40) },
        { title: 'GB/s', kind: 'number', cell: ({ bandwidth }) => formatNumber(bandwidth) },
        { title: 'Share of the limit', cell: ({ share }) => bar(Math.min(share, 1)) },
        SOURCE_COLUMN,
        { title: 'Worth tuning?', kind: 'wide', cell: ({ sentence }) => sentence },
      ],
      rows,
    ),
  );
}

/**
 * @param {Roofline['ceilings']} ceilings
 * @param {number} intensity which must be in view
 */
function roof({ bandwidth, flops }, intensity) {
  const ridge = flops / bandwidth;
  return [Math.min(intensity, ridge) / 4, ridge, Math.max(intensity, ridge) * 4].map((x) => ({
    x,
    y: Math.min(flops, x * bandwidth),
  }));
}
