// One campaign: how the time came down, and each attempt on the way.
import { attemptsChart } from '../charts/attempts.js';
import { downloadButton } from '../components/buttons.js';
import { card, figures, pageHeading } from '../components/layout.js';
import { table } from '../components/table.js';
import { stateBadge, userText } from '../components/values.js';
import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { formatRatio, formatValue, isNumber, MISSING } from '../lib/format.js';
import { hrefWith } from '../lib/location.js';
import { attemptCard } from './campaign/attempt.js';
import { notesCard } from './campaign/notes.js';

/** @import { Attempt, Campaign } from '../lib/campaign.js' */
/** @typedef {Pick<Attempt, 'speedup' | 'speedup_low' | 'speedup_high'>} Speedup */

/** @param {import('../routes.js').View} view */
export async function campaignPage({ params, query }) {
  const path = `campaigns/${encodeURIComponent(params.name)}`;
  /** @type {Campaign} */
  const campaign = await get(path);
  const attempts = campaign.attempts.filter(
    ({ superseded, outcome }) => !superseded && outcome !== 'interrupted',
  );
  const finished = attempts.filter(({ outcome }) => outcome !== 'running');
  const wanted = finished.find(({ number }) => String(number) === query.get('attempt'));
  const chosen = wanted ?? finished[finished.length - 1];
  const { name } = campaign;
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
        downloadButton('Download report', `${path}/report.md`, `${name}.md`),
        downloadButton('JSON', `${path}/report`, `${name}.json`),
      ),
      headline(campaign),
      card({ title: 'Progress', note }, attemptsChart(finished)),
      card({ title: 'Log' }, table(logColumns(chosen), attempts)),
      chosen.number > 0 && (await attemptCard(path, chosen, Boolean(wanted) && !query.has('note'))),
      notesCard(path, campaign, query),
    ],
  };
}

/** @param {Speedup} speedup */
function intervalText({ speedup_low, speedup_high }) {
  return isNumber(speedup_low)
    ? `${formatRatio(speedup_low)} to ${formatRatio(speedup_high ?? null)}`
    : '';
}

/** @param {Campaign} campaign */
function headline(campaign) {
  const { best, baseline_value, best_value, speedup, speedup_is_direct } = campaign;
  const unit = campaign.attempts[0].unit ?? '';
  const steps = best.number > 0 && 'The product of the kept steps';
  return figures([
    {
      label: 'Baseline',
      value: formatValue(baseline_value, unit),
      detail: 'Geometric mean of the cases',
    },
    {
      label: 'Best',
      value: formatValue(best_value, unit),
      detail: best.number > 0 ? `Attempt ${best.number}` : 'Still the baseline',
    },
    {
      label: 'Speed-up',
      value: formatRatio(speedup),
      detail: speedup_is_direct ? `Measured directly: ${intervalText(campaign)}` : steps,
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
    {
      title: 'Attempt',
      key: ({ number }) => number,
      cell: (attempt) => attemptName(attempt, attempt === chosen),
    },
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
    { title: 'Outcome', cell: ({ standing }) => stateBadge(standing) },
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
    href: hrefWith({ attempt: number, note: null }),
    'aria-current': isChosen && 'true',
  };
  return [
    outcome === 'running' ? text : h('a', link, text),
    tags?.length ? h('div', { class: 'detail' }, userText(tags.join(', '))) : null,
  ];
}
