// A benchmark's studies.
import { copyButton } from '../../components/buttons.js';
import { dropdown } from '../../components/controls.js';
import { card } from '../../components/layout.js';
import { emptyState } from '../../components/states.js';
import { longTable } from '../../components/table.js';
import { commitText, userText } from '../../components/values.js';
import { get, hasStatus } from '../../lib/api.js';
import { distinct, groupBy } from '../../lib/collections.js';
import { h } from '../../lib/dom.js';
import {
  formatChange,
  formatNumber,
  formatParams,
  formatRatio,
  formatValue,
  MISSING,
  shorten,
} from '../../lib/format.js';
import { hrefWith } from '../../lib/location.js';
import { axisChooser, crossoverCards } from './crossover.js';
import { latencyCards } from './latency.js';
import { rooflineCard } from './roofline.js';
import { SOURCE_COLUMN, sourceLink } from './source.js';

/** @import { Portability, Reading, Study } from '../../lib/study.js' */

/** @type {import('../../components/table.js').Column<Pick<Reading, 'variant' | 'params' | 'device'>>[]} */
const NAMES = [
  { title: 'Variant', cell: ({ variant }) => userText(variant, 40) },
  { title: 'Case', cell: ({ params }) => userText(formatParams(params)) },
  { title: 'Device', cell: ({ device }) => userText(device, 40) },
];

/**
 * @param {import('../../routes.js').View} view
 * @param {import('../../lib/types.js').Params} params of the chosen case
 * @param {string} metric
 */
export async function studyCards(view, params, metric) {
  const { project, benchmark } = view.params;
  const branch = view.query.get('branch') || null;
  const axis = view.query.get('axis') || null;
  try {
    const study = await get('study', { project, benchmark, metric, branch, axis });
    return [sourceCard(study), ...findingCards(study, params, view.query)];
  } catch (error) {
    if (!hasStatus(error, 400, 404, 413)) throw error;
    const usual = hrefWith({ branch: null, axis: null });
    const other = (branch || axis) && h('a', { href: usual }, 'Study the main line');
    return card({ title: 'Studies' }, emptyState('h3', 'Nothing to study', error.message, other));
  }
}

/** @param {Study} study */
function sourceCard(study) {
  const { branch, branches, metric } = study;
  const source = branch === null ? 'that names no branch' : `on ${branch}`;
  const names = distinct([branch ?? '', ...branches]);
  const options = names.map((value) => ({ value, label: value || 'None' }));
  return card({
    title: 'Studies',
    note: userText(`By the ${metric} of each variant's latest tracked result ${source}.`, 200),
    controls: [
      axisChooser(study),
      dropdown({ label: 'Branch', parameter: 'branch', options, selected: branch ?? '' }),
    ],
  });
}

/**
 * @param {Study} study
 * @param {import('../../lib/types.js').Params} params
 * @param {URLSearchParams} query
 */
function findingCards(study, params, query) {
  const { portability } = study;

  /**
   * @template Row
   * @param {string} title
   * @param {Row[]} rows
   * @param {import('../../components/table.js').Column<Row>[]} columns
   */
  const list = (title, rows, columns) =>
    rows.length > 0 &&
    card({ title }, longTable(columns, rows, query, title.toLowerCase().split(' ').join('-')));

  return [
    ...latencyCards(study, params, query),
    ...crossoverCards(study, params),
    ...study.roofline.map((roofline) => rooflineCard(roofline, formatParams(params))),
    winnersCard(study, query),
    list('How many GPUs', study.scaling, [
      ...NAMES,
      { title: 'Time', kind: 'number', cell: ({ time }) => formatValue(time, 'ns') },
      { title: 'Against one', kind: 'number', cell: ({ speedup }) => formatRatio(speedup) },
      { title: 'Efficiency', kind: 'number', cell: ({ efficiency }) => percent(efficiency) },
      { title: 'Verdict', cell: ({ use }) => (use ? h('strong', {}, 'Use this') : '') },
    ]),
    list('Efficiency against the best', portability.variants, [
      { title: 'Variant', cell: ({ variant }) => userText(variant, 40) },
      ...devicesOf(portability).map((device) => ({
        title: shorten(device, 40),
        kind: /** @type {const} */ ('number'),
        cell: (/** @type {Portability['variants'][0]} */ { efficiency }) =>
          percent(efficiency[device]),
      })),
      { title: 'Harmonic mean', kind: 'number', cell: (row) => percent(row.harmonic_mean) },
    ]),
    list('Changes that help and hurt', portability.trade_offs, [
      {
        title: 'Change',
        cell: ({ commit, from, variant }) =>
          commit
            ? [userText(variant, 40), ' at ', commitText(commit)]
            : userText(`${from} → ${variant}`),
      },
      { title: 'Case', cell: (row) => userText(formatParams(row.params)) },
      {
        title: 'Helps',
        cell: (row) => userText(`${formatChange(row.helped_ratio)} on ${row.helps}`),
      },
      {
        title: 'Hurts',
        cell: (row) => userText(`${formatChange(row.hurt_ratio)} on ${row.hurts}`),
      },
    ]),
    list('Changes of winner', portability.winner_changes, [
      ...NAMES,
      { title: 'Took over from', cell: ({ from }) => userText(from, 40) },
      { title: 'When', cell: (row) => [sourceLink(row), ' ', commitText(row.commit)] },
    ]),
    list('Conversions', study.conversions, [
      ...NAMES,
      { title: 'Conversion', kind: 'number', cell: (row) => formatValue(row.conversion, 'ns') },
      { title: 'Against', cell: ({ against }) => userText(against, 40) },
      {
        title: 'Uses to repay',
        kind: 'number',
        cell: ({ uses }) => (uses ? formatNumber(uses) : 'never'),
      },
      SOURCE_COLUMN,
    ]),
    list('Generic against hand-written', study.twins, [
      ...NAMES,
      { title: 'Twin', cell: ({ twin }) => userText(twin, 40) },
      {
        title: 'Overhead',
        kind: 'number',
        cell: ({ ratio, decided }) =>
          `${formatChange(ratio)}${decided ? '' : ', within the noise'}`,
      },
      SOURCE_COLUMN,
    ]),
    list('Left out as outdated', study.outdated, [
      ...NAMES,
      { title: 'Last measured', cell: sourceLink },
    ]),
  ];
}

/** @param {number | null | undefined} share */
function percent(share) {
  return typeof share === 'number' ? `${Math.round(100 * share)}%` : MISSING;
}

/** @param {Portability} portability */
function devicesOf({ cells }) {
  return distinct(cells.map(({ device }) => device));
}

/** @param {Portability['cells'][0] | undefined} cell */
function winner(cell) {
  if (!cell) return MISSING;
  const name = userText(cell.variant, 30);
  const lead = cell.decided ? `${formatRatio(cell.lead)} over` : 'level with';
  return [
    cell.decided ? h('strong', {}, name) : name,
    h('span', { class: 'detail' }, ' · ', sourceLink(cell)),
    cell.runner_up && h('div', { class: 'detail' }, userText(`${lead} ${cell.runner_up}`, 50)),
  ];
}

/**
 * @param {Study} study
 * @param {URLSearchParams} query
 */
function winnersCard({ portability }, query) {
  const rows = [...groupBy(portability.cells, ({ params }) => formatParams(params))];
  return card(
    {
      title: 'Winners',
      note: 'In bold where the lead exceeds the noise.',
      controls: copyButton('Copy dispatch table', () =>
        JSON.stringify(portability.dispatch, null, 2),
      ),
    },
    longTable(
      [
        { title: 'Case', cell: ([label]) => userText(label || 'No parameters') },
        ...devicesOf(portability).map((device) => ({
          title: shorten(device, 40),
          cell: (/** @type {(typeof rows)[0]} */ [, cells]) =>
            winner(cells.find((cell) => cell.device === device)),
        })),
      ],
      rows,
      query,
      'winners',
    ),
  );
}
