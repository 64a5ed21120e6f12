// Everything that is stored about one result.
import { MOST_SAMPLES_DRAWN, samplesChart } from '../charts/samples.js';
import { actionButton, downloadButton, linkButton } from '../components/buttons.js';
import { ask } from '../components/dialog.js';
import { card, facts, figures, notice, pageHeading } from '../components/layout.js';
import { kernelsCard, phasesCard, rangesCard } from '../components/profile.js';
import { callsCard, counterFigures, findingsCard, traceCard } from '../components/trace.js';
import { commitText, stateBadge, userText } from '../components/values.js';
import { post } from '../lib/actions.js';
import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import {
  formatInterval,
  formatNumber,
  formatParams,
  formatTime,
  formatValue,
  MISSING,
  plural,
  shorten,
} from '../lib/format.js';
import { href } from '../lib/location.js';
import { caseName } from '../lib/names.js';
import { commitAddress } from '../lib/regression.js';
import { gigaRate, isFailing, measureOf } from '../lib/series.js';
import { logCard } from './job.js';

/** @import { Result, Run } from '../lib/types.js' */
/** @import { View } from '../routes.js' */

/** @type {Record<string, string>} */
const CHECKS = { passed: 'Output checked', failed: 'Check failed', unchecked: 'Output unchecked' };

/** @param {View} view */
export async function resultPage(view) {
  /** @type {Result} */
  const result = await get(`results/${encodeURIComponent(view.params.id)}`);
  /** @type {Run} */
  const run = await get(`runs/${result.run}`);

  const { project, benchmark, variant, series } = result;
  /** @type {{items: import('../lib/types.js').Point[]}} */
  const earlier = await get(`results/${result.id}/previous`);
  const [previous] = earlier.items;
  const title = caseName({ benchmark, variant });
  const back = href(['benchmarks', project, benchmark], { series, measure: measureOf(result) });
  const summary = [formatParams(result.params), result.device]
    .filter(Boolean)
    .map((text) => shorten(text, 120))
    .join(' · ');

  return {
    title,
    content: [
      pageHeading(
        {
          title,
          summary,
          trail: [
            ['Overview', '#/'],
            [benchmark, back],
          ],
        },
        previous &&
          linkButton(
            href(['compare'], { a: `run:${previous.run}`, b: `run:${run.id}` }),
            'Compare with previous',
          ),
        excludeButton(result),
      ),
      result.excluded &&
        notice('warn', 'Excluded from the trend and the detector', userText(result.excluded, 400)),
      reasonNotice(result),
      ...(result.notes ?? []).map((note) => notice('plain', 'Note', userText(note, 400))),
      headline(result),
      findingsCard(result.findings),
      counterFigures(result.counters),
      traceCard(result.id, result.trace),
      samplesCard(result),
      phasesCard(result.phases, result.unit),
      kernelsCard(result.kernels, Boolean(result.trace)),
      rangesCard(result.ranges, Boolean(result.trace)),
      callsCard(result.trace),
      h('div', { class: 'columns even' }, runCard(result, run, view), environmentCard(run)),
      run.job !== null && (await logCard(run.job)),
    ],
  };
}

/** @param {Result} result */
function excludeButton({ id, excluded }) {
  if (excluded) return actionButton('Include', () => post(`results/${id}/exclude`));
  return actionButton('Exclude', () =>
    ask({
      title: 'Exclude this point',
      text: 'It stays stored, but leaves the trend line and the detector.',
      fields: [
        { name: 'reason', label: 'Reason', ifEmpty: 'Give a reason, for those who find the gap.' },
      ],
      confirm: 'Exclude',
      submit: ({ reason }) => post(`results/${id}/exclude`, { reason }),
    }),
  );
}

/** @param {Result} result */
function reasonNotice({ status, reason }) {
  if (!reason) return null;
  return notice(isFailing(status) ? 'bad' : 'plain', 'Reason', h('pre', {}, reason));
}

/** @param {Result} result */
function clockFigures({ clocks }) {
  if (typeof clocks?.sm_mhz !== 'number') return [];
  const detail = clocks.power_capped === true && 'Held by the power cap';
  return [{ label: 'GPU clock', value: `${formatNumber(clocks.sm_mhz)} MHz`, detail }];
}

/** @param {Result} result */
function headline(result) {
  const { unit, statistic, arithmetic } = result;
  const rates = [
    { label: 'Bandwidth', unit: 'GB/s', rate: gigaRate(result.bytes, result, unit) },
    {
      label: arithmetic ? `Arithmetic, ${arithmetic}` : 'Arithmetic',
      unit: 'GFLOP/s',
      rate: gigaRate(result.flops, result, unit),
    },
  ];
  return figures([
    {
      label: shorten(statistic ?? (result.samples ? 'median' : 'value'), 30),
      value: userText(formatValue(result.value, unit), 40),
      detail: result.low !== null && `95% interval ${formatInterval(result, unit)}`,
    },
    ...rates
      .filter(({ rate }) => rate !== null)
      .map(({ label, unit, rate }) => ({ label, value: `${formatNumber(rate)} ${unit}` })),
    ...clockFigures(result),
    { label: 'Status', value: stateBadge(result.status), detail: CHECKS[result.check ?? ''] },
  ]);
}

/** @param {Result} result */
function samplesCard({ id, samples, value, unit }) {
  if (!samples?.length) return null;
  const note = [
    `${plural(samples.length, 'sample')} in the order taken.`,
    samples.length > MOST_SAMPLES_DRAWN && ' Of each stretch, the lowest and highest are drawn.',
    value !== null && ' The dashed line is the median.',
  ];
  const download = downloadButton('Download JSON', `results/${id}`, `result-${id}.json`);
  return card(
    { title: 'Samples', note, controls: download },
    samplesChart({ samples, median: value, unit }),
  );
}

/**
 * @param {Result} result
 * @param {Run} run
 * @param {View} view
 */
function runCard(result, run, { overview }) {
  const address = run.commit && commitAddress(overview, result.project, run.commit);
  return card(
    { title: 'Run' },
    facts([
      ['Measured', formatTime(run.time)],
      [
        'Commit',
        address
          ? h('a', { href: address, rel: 'noreferrer' }, commitText(run.commit))
          : commitText(run.commit),
      ],
      ['Branch', userText(run.branch)],
      ['Purpose', run.purpose === 'trial' ? 'Trial, off the trend line' : 'Tracked'],
      ['Project', userText(result.project)],
      ['Metric', userText(result.metric)],
      ['Method', userText(result.method || MISSING)],
      ['Run', run.job === null ? run.id : `${run.id}, from job ${run.job}`],
    ]),
  );
}

/** @param {Run} run */
function environmentCard({ environment }) {
  const entries = flatten(environment ?? {});
  return card(
    { title: 'Environment' },
    entries.length > 0
      ? facts(entries.map(([name, text]) => [name, userText(text, 400)]))
      : h('p', { class: 'card-footer' }, 'None was stored with this run.'),
  );
}

/**
 * Nested objects become dotted names.
 * @param {object} object
 * @returns {[string, string][]}
 */
function flatten(object, prefix = '') {
  return Object.entries(object).flatMap(([name, value]) => {
    if (Array.isArray(value)) return [[prefix + name, value.map(asText).join(' ') || MISSING]];
    if (value && typeof value === 'object') return flatten(value, `${prefix}${name}.`);
    return [[prefix + name, asText(value)]];
  });
}

/** @param {unknown} value */
function asText(value) {
  if (value === null) return MISSING;
  return typeof value === 'string' ? value : JSON.stringify(value);
}
