// One campaign: how the time came down, and each attempt on the way.
import { attemptsChart } from '../charts/attempts.js';
import { comparisonTable } from '../components/comparison.js';
import { diffView } from '../components/diff.js';
import { card, figures, notice, pageHeading } from '../components/layout.js';
import { privateCard } from '../components/private.js';
import { table } from '../components/table.js';
import { age, stateBadge, userText } from '../components/values.js';
import { apiUrl, get } from '../lib/api.js';
import { standingOf } from '../lib/campaign.js';
import { h } from '../lib/dom.js';
import { formatRatio, formatValue, isNumber, MISSING } from '../lib/format.js';
import { hrefWith } from '../lib/location.js';

/** @import { Attempt, Campaign, CampaignEvent } from '../lib/campaign.js' */
/** @typedef {Pick<Attempt, 'speedup' | 'speedup_low' | 'speedup_high'>} Speedup */
/** @typedef {Speedup & {cases: {value: number, baseline_value: number}[]}} Final */

/** @param {import('../routes.js').View} view */
export async function campaignPage(view) {
  const path = `campaigns/${encodeURIComponent(view.params.name)}`;
  /** @type {[Campaign, {final: Final | null}]} */
  const [campaign, { final }] = await Promise.all([get(path), get(`${path}/report`)]);
  const attempts = campaign.attempts.filter(
    ({ superseded, outcome }) => !superseded && outcome !== 'interrupted',
  );
  const finished = attempts.filter(({ outcome }) => outcome !== 'running');
  const chosen =
    finished.find(({ number }) => String(number) === view.query.get('attempt')) ??
    finished[finished.length - 1];
  const { name, settings, events } = campaign;
  const chosenCard = async () => attemptCard(await get(`${path}/attempts/${chosen.number}`));
  const note = 'Filled points were kept, and the line is the best so far. A cross has no time.';

  return {
    title: name,
    content: [
      pageHeading(
        {
          title: name,
          summary: userText(`${campaign.benchmark} · ${campaign.device_name}`, 160),
          trail: [['Optimization log', '#/campaigns']],
        },
        downloadButton(`${path}/report.md`, `${name}.md`, 'Download report'),
        downloadButton(`${path}/report`, `${name}.json`, 'JSON'),
      ),
      settings.warning && notice('warn', 'Warning', settings.warning),
      headline(campaign, final),
      card({ title: 'Progress', note }, attemptsChart(view, finished)),
      card({ title: 'Log' }, table(logColumns(chosen), attempts)),
      chosen.number > 0 && (await privateCard(`Attempt ${chosen.number}`, chosenCard)),
      events.length > 0 && card({ title: 'Reviews and notes' }, table(EVENT_COLUMNS, events)),
    ],
  };
}

/**
 * @param {string} path
 * @param {string} download
 * @param {string} label
 */
function downloadButton(path, download, label) {
  return h('a', { class: 'button', href: apiUrl(path), download, 'data-key': label }, label);
}

/** @param {Speedup} speedup */
function intervalText({ speedup_low, speedup_high }) {
  return isNumber(speedup_low)
    ? `${formatRatio(speedup_low)} to ${formatRatio(speedup_high ?? null)}`
    : '';
}

/** @param {number[]} values */
function geometricMean(values) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/**
 * @param {Campaign} campaign
 * @param {Final | null} final the best, measured directly against the baseline
 */
function headline({ attempts: [baseline], best, ...campaign }, final) {
  const unit = baseline.unit ?? '';
  const steps = best.number > 0 && 'The product of the kept steps';
  const before = final && geometricMean(final.cases.map(({ baseline_value }) => baseline_value));
  const after = final && geometricMean(final.cases.map(({ value }) => value));
  return figures([
    {
      label: 'Baseline',
      value: formatValue(before ?? baseline.value, unit),
      detail: 'Geometric mean of the cases',
    },
    {
      label: 'Best',
      value: formatValue(after ?? best.value, unit),
      detail: best.number > 0 ? `Attempt ${best.number}` : 'Still the baseline',
    },
    {
      label: 'Speed-up',
      value: formatRatio(final?.speedup ?? campaign.speedup),
      detail: final ? `Measured directly: ${intervalText(final)}` : steps,
    },
    {
      label: 'Attempts',
      value: `${campaign.attempts_used} of ${campaign.max_attempts}`,
      detail: campaign.stop_reason ? `Stopped: ${campaign.stop_reason}` : 'Open',
    },
  ]);
}

/**
 * @param {Attempt} chosen
 * @returns {import('../components/table.js').Column<Attempt>[]}
 */
function logColumns(chosen) {
  return [
    { title: 'Attempt', cell: (attempt) => attemptName(attempt, attempt === chosen) },
    {
      title: 'Measured',
      kind: 'number',
      cell: ({ value, parent_value, unit }) => [
        formatValue(value, unit ?? ''),
        h(
          'div',
          { class: 'detail' },
          parent_value ? `against ${formatValue(parent_value, unit ?? '')}` : '',
        ),
      ],
    },
    {
      title: 'Gain',
      kind: 'number',
      cell: (attempt) => [
        formatRatio(attempt.speedup ?? null),
        h('div', { class: 'detail' }, intervalText(attempt)),
      ],
    },
    { title: 'Predicted', kind: 'number', cell: ({ prediction }) => formatRatio(prediction) },
    {
      title: 'Lines',
      kind: 'number',
      cell: ({ lines_added, lines_removed }) =>
        isNumber(lines_added) ? `+${lines_added} −${lines_removed}` : MISSING,
    },
    { title: 'Outcome', cell: (attempt) => stateBadge(standingOf(attempt)) },
  ];
}

/**
 * @param {Attempt} attempt
 * @param {boolean} isChosen
 */
function attemptName({ number, message, tags, outcome }, isChosen) {
  if (number === 0) return 'Baseline';
  const text = userText(`${number}. ${message}`, 160);
  const link = {
    href: hrefWith({ attempt: number }),
    'data-key': `attempt-${number}`,
    'aria-current': isChosen && 'true',
  };
  return [
    outcome === 'running' ? text : h('a', link, text),
    tags?.length ? h('div', { class: 'detail' }, userText(tags.join(', '))) : null,
  ];
}

/**
 * @param {Attempt & {diff: string, comparison: import('../components/comparison.js').Comparison}} attempt
 */
function attemptCard(attempt) {
  const { number, message, reason, outcome, parent, trade_off, diff } = attempt;
  const isBroken = outcome === 'wrong' || outcome === 'build-failed';
  const against = parent ? `Attempt ${parent}` : 'Baseline';
  return card(
    {
      title: `Attempt ${number}`,
      note: userText(message, 2000),
      controls: stateBadge(standingOf(attempt)),
    },
    isBroken && notice('bad', 'Reason', h('pre', {}, reason)),
    trade_off && notice('warn', 'The case for this trade-off', userText(trade_off, 2000)),
    comparisonTable(attempt.comparison, [against, `Attempt ${number}`]),
    diff && diffView(diff),
  );
}

/** @type {import('../components/table.js').Column<CampaignEvent>[]} */
const EVENT_COLUMNS = [
  { title: 'Notes', cell: ({ text }) => userText(text || MISSING, 2000) },
  { title: 'What', cell: ({ kind, verdict }) => (verdict ? `${kind}: ${verdict}` : kind) },
  { title: 'Attempt', kind: 'number', cell: ({ attempt }) => attempt ?? MISSING },
  { title: 'By', cell: ({ author }) => userText(author, 40) },
  { title: 'When', cell: ({ time }) => age(time) },
];
