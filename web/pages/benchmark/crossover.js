// From what size each GPU wins.
import { logLogChart } from '../../charts/loglog.js';
import { dropdown } from '../../components/controls.js';
import { card, facts } from '../../components/layout.js';
import { emptyState } from '../../components/states.js';
import { groupedTable } from '../../components/table.js';
import { userText } from '../../components/values.js';
import { distinct, groupBy } from '../../lib/collections.js';
import { h } from '../../lib/dom.js';
import { formatDay, formatNumber, formatParams, formatValue } from '../../lib/format.js';
import { mapCards, REGIMES, speedupText } from './crossover-map.js';
import { sourceLink } from './source.js';

/** @import { Crossover, Entrant, Fit, Race, Study } from '../../lib/study.js' */

/**
 * @param {Study} study
 * @param {import('../../lib/types.js').Params} chosen the case, whose other params pick the sweep
 */
export function crossoverCards(study, chosen) {
  return [...mapCards(study), ...sweepCards(study, chosen)];
}

/**
 * Offers the numeric params that vary, if there is a choice.
 * @param {Study} study
 */
export function axisChooser({ axis, portability }) {
  const cases = portability.cells.map(({ params }) => params);
  /** @param {string} name */
  const varies = (name) =>
    distinct(cases.map((params) => params[name]).filter((value) => typeof value === 'number'))
      .length > 1;
  const names = distinct(cases.flatMap(Object.keys)).filter(
    (name) => name === axis || varies(name),
  );
  const options = names.map((value) => ({ value, label: value }));
  return (
    names.length > 1 &&
    dropdown({ label: 'Crossover by', parameter: 'axis', options, selected: axis ?? '' })
  );
}

/**
 * @param {Study} study
 * @param {import('../../lib/types.js').Params} chosen
 */
function sweepCards(study, chosen) {
  const items = study.crossover.filter(({ params }) =>
    Object.entries(params).every(([name, value]) => chosen[name] === value),
  );
  if (items.length === 0) {
    const text = 'It needs times from a CPU and a GPU at the same sizes.';
    return [card({ title: 'Crossover' }, emptyState('h3', 'No crossover', text))];
  }
  return [...groupBy(items, ({ device }) => device)].map(([device, regimes]) =>
    card(
      { title: `Crossover on ${device}`, note: userText(formatParams(regimes[0].params)) },
      facts(regimes.map((item) => [REGIMES[item.regime], conclusion(item, study)])),
      logLogChart({
        description: 'Time by size on the CPU and on the GPU. The table below has the same points.',
        curves: curvesOf(regimes),
        xTitle: study.axis ?? '',
        unit: 'ns',
      }),
      partsTable(regimes, study.axis ?? ''),
    ),
  );
}

/** @param {Fit} fit */
function fitText({ fixed, per_byte, per_item }) {
  const slope =
    per_byte === null
      ? `${formatValue(per_item, 'ns')} an item`
      : `${formatNumber(per_byte)} ns a byte`;
  return `${formatValue(fixed, 'ns')} + ${slope}`;
}

/**
 * @param {Crossover} item
 * @param {Study} study
 */
function conclusion({ sentence, regime, cpu_fit, gpu_fit, smallest_batch }, { predictions }) {
  const predicted = predictions
    .filter((prediction) => prediction.regime === regime)
    .map(({ time, size, note, beforehand }) => {
      const when = `${formatDay(time)}${beforehand ? '' : ', after a measurement'}`;
      return `Predicted (${when}): ${size === null ? 'never' : `from ${formatNumber(size)}`}. ${note ?? ''}`;
    });
  const sentences = [
    sentence,
    gpu_fit.fixed !== null && `GPU: ${fitText(gpu_fit)}. CPU: ${fitText(cpu_fit)}.`,
    smallest_batch && `By these fits, a batch of ${formatNumber(smallest_batch)} repays a launch.`,
    ...predicted,
  ];
  return userText(sentences.filter(Boolean).join(' '), 1000);
}

/**
 * @param {Crossover[]} regimes
 * @returns {import('../../charts/loglog.js').Curve[]}
 */
function curvesOf(regimes) {
  // A logarithmic axis has no place for a size of 0.
  /** @param {Crossover} item @param {'cpu' | 'gpu'} side */
  const points = ({ sizes }, side) =>
    sizes.filter(({ size }) => size > 0).map((row) => ({ x: row.size, y: row[side].time }));
  return [
    {
      label: 'Best on the CPU',
      points: points(regimes[regimes.length - 1], 'cpu'),
      kind: 'dashed',
    },
    ...regimes.map((item) => ({ label: `GPU, data ${item.regime}`, points: points(item, 'gpu') })),
  ];
}

/**
 * Those of all rows, in an order that agrees with each row's.
 * @param {Entrant[]} entrants
 */
function partNames(entrants) {
  const orders = entrants.map(({ parts }) => Object.keys(parts ?? {}));
  return distinct(orders.sort((a, b) => b.length - a.length).flat());
}

/** @param {Entrant} entrant */
function entrantCell(entrant) {
  const { time, variant } = entrant;
  return [
    h('strong', {}, formatValue(time, 'ns')),
    h('div', { class: 'detail' }, userText(variant, 20), ' · ', sourceLink(entrant)),
  ];
}

/**
 * The parts of the GPU's time add up to it.
 * @param {Crossover[]} regimes
 * @param {string} axis
 */
function partsTable(regimes, axis) {
  /** @type {import('../../components/table.js').Column<Race>[]} */
  const parts = partNames(regimes.flatMap(({ sizes }) => sizes.map(({ gpu }) => gpu))).map(
    (name) => ({
      title: name[0].toUpperCase() + name.slice(1).replaceAll('_', ' '),
      kind: 'number',
      cell: ({ gpu }) => formatValue(gpu.parts?.[name], 'ns'),
    }),
  );
  return groupedTable(
    [
      { title: axis, cell: ({ size }) => formatNumber(size) },
      { title: 'CPU', kind: 'number', cell: ({ cpu }) => entrantCell(cpu) },
      { title: 'GPU', kind: 'number', cell: ({ gpu }) => entrantCell(gpu) },
      { title: 'Speedup', kind: 'number', cell: speedupText },
      ...parts,
    ],
    regimes.map(({ regime, sizes }) => ({ heading: REGIMES[regime], rows: sizes })),
  );
}
