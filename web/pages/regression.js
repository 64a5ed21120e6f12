// One regression: the verdict, its proof, its cause, and what is to become of it.
import { comparisonTable } from '../components/comparison.js';
import { actionButton, copyButton, linkButton } from '../components/controls.js';
import { ask } from '../components/dialog.js';
import { card, pageHeading } from '../components/layout.js';
import { changeBadge } from '../components/regressions.js';
import { longTable, table } from '../components/table.js';
import { age, badge, commitText, stateBadge, userText } from '../components/values.js';
import { post } from '../lib/actions.js';
import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { formatChange, formatValue } from '../lib/format.js';
import { href } from '../lib/location.js';
import { caseName } from '../lib/names.js';
import { commitAddress, trendAddress } from '../lib/regression.js';
import { loadEntries } from './benchmark/entries.js';
import { trendCard } from './benchmark/trend.js';

/** @import { Details, MovedCase, Probe, Regression } from '../lib/regression.js' */
/** @import { Column } from '../components/table.js' */

const DAYS_AROUND = 45;
const MUTED_DAYS = 7;

const ACTIONS = [
  ['acknowledged', 'Acknowledge', 'Someone is on it. It stays open.'],
  ['accepted', 'Accept', 'The change is wanted. Its level is the normal one from now on.'],
  ['dismissed', 'Dismiss', 'It was a false alarm.'],
];

/** @param {import('../routes.js').View} view */
export async function regressionPage(view) {
  /** @type {Regression & Details} */
  const regression = await get(`regressions/${encodeURIComponent(view.params.id)}`);
  const { id, worst, evidence, lines, command, history } = regression;
  const series = await get(`series/${worst.series}`);
  /** @param {number} days */
  const dayAt = (days) =>
    new Date(Math.max(Date.parse(regression.time) + days * 864e5, 0)).toISOString();
  const query = new URLSearchParams({
    from: dayAt(-DAYS_AROUND),
    to: dayAt(DAYS_AROUND),
    branch: regression.branch ?? '',
    ...Object.fromEntries(view.query),
  });
  const entries = await loadEntries([series], series.params, query);
  const title = caseName(worst);
  const summary = [
    changeBadge(regression),
    ' ',
    stateBadge(regression.state),
    ' on ',
    userText(worst.device),
    ' · began ',
    age(regression.time),
  ];
  const changes = [...(evidence?.differences ?? []), ...(evidence?.environment ?? [])];
  return {
    title: regression.title,
    content: [
      pageHeading(
        { title, summary, trail: [['Regressions', '#/regressions']] },
        ...triageButtons(regression, view.query),
        muteButton(series),
      ),
      card(
        { title: 'Verdict', controls: verdictLinks(regression, view) },
        h(
          'div',
          { class: 'prose' },
          lines
            .filter((line) => !changes.includes(line.slice(0, -1)))
            .map((line) => h('p', {}, userText(line, 600))),
        ),
        command &&
          h(
            'div',
            { class: 'command' },
            h('pre', {}, command),
            copyButton('Copy', () => command),
          ),
      ),
      await trendCard({ ...view, query }, entries),
      evidence?.comparison &&
        card(
          {
            title: 'Paired evidence',
            note: 'Both builds, run in turn in fresh processes on the same night.',
          },
          ...comparisonTable(evidence.comparison, ['Old build', 'New build'], false),
        ),
      evidence &&
        h('div', { class: 'columns even' }, bisectionCard(regression), changesCard(changes)),
      card(
        { title: 'Cases that moved' },
        longTable(caseColumns(regression), regression.cases, view.query, 'cases'),
      ),
      card({ title: 'History', note: `Regression ${id}` }, table(HISTORY_COLUMNS, history)),
    ],
  };
}

/**
 * @param {Regression} regression
 * @param {URLSearchParams} query whose `do` is the action that a message's link meant
 */
function triageButtons({ id, state }, query) {
  const isOpen = ['suspected', 'confirmed', 'acknowledged'].includes(state);
  const actions = isOpen
    ? ACTIONS.filter(([next]) => next !== state)
    : [['confirmed', 'Reopen', 'It is open again, as suspected or confirmed as it was.']];
  return actions.map(([next, label, text]) =>
    actionButton(
      label,
      async () => {
        const note = await ask({ title: label, text, field: { label: 'Note' }, confirm: label });
        if (note !== null)
          await post(`regressions/${id}/state`, { state: next, note: note || null });
      },
      next === (query.get('do') ?? 'acknowledged'),
    ),
  );
}

/** @param {import('../lib/types.js').Series} series */
function muteButton({ id, muted_until }) {
  const isMuted = muted_until !== null && Date.parse(muted_until) > Date.now();
  const until = () => (isMuted ? null : new Date(Date.now() + MUTED_DAYS * 864e5).toISOString());
  return actionButton(isMuted ? 'Unmute' : 'Mute for a week', () =>
    post(`series/${id}/mute`, { until: until() }),
  );
}

/**
 * @param {Regression} regression
 * @param {import('../routes.js').View} view
 */
function verdictLinks({ project, commit, last_good, first_bad, worst }, { overview }) {
  const address = commit && commitAddress(overview, project, commit);
  return [
    address && linkButton(address, 'Open the commit'),
    last_good &&
      first_bad &&
      linkButton(href(['compare'], { a: last_good, b: first_bad, project }), 'Compare all cases'),
    linkButton(trendAddress(worst), 'Whole benchmark'),
  ];
}

/** @param {Regression & Details} regression */
function bisectionCard({ evidence, commit }) {
  /** @param {Probe} probe */
  const verdict = (probe) => {
    if (probe.verdict === 'skipped') return badge('plain', 'minus', 'Does not build');
    if (probe.verdict === 'undecided') return badge('plain', 'minus', 'Undecided');
    if (probe.verdict === 'good') return badge('good', 'check', 'Good');
    return badge('bad', 'up', probe.commit === commit ? 'First bad' : 'Bad');
  };
  const steps = (evidence?.bisection ?? []).map((probe) =>
    h(
      'li',
      {},
      commitText(probe.commit),
      h('div', {}, userText(probe.subject, 60)),
      h('span', { class: 'detail' }, formatChange(probe.ratio)),
      verdict(probe),
    ),
  );
  return card(
    { title: 'Bisection', note: 'In the order tried, each against the old build.' },
    steps.length > 0
      ? h('ol', { class: 'rows' }, steps)
      : h('p', { class: 'card-footer' }, 'There were no commits between to try.'),
  );
}

/** @param {string[]} changes */
function changesCard(changes) {
  return card(
    { title: 'What changed', note: 'In the kernels, the build and the machine.' },
    changes.length > 0
      ? h(
          'ul',
          { class: 'rows' },
          changes.map((text) => h('li', {}, h('div', {}, userText(text, 300)))),
        )
      : h('p', { class: 'card-footer' }, 'Nothing that is recorded.'),
  );
}

/**
 * @param {Regression} regression
 * @returns {Column<MovedCase>[]}
 */
function caseColumns({ kind }) {
  return [
    {
      title: 'Case',
      cell: (moved) =>
        h(
          'a',
          { href: trendAddress(moved), 'data-key': `case-${moved.series}` },
          userText(caseName(moved)),
        ),
    },
    { title: 'Device', cell: ({ device }) => userText(device, 40) },
    { title: 'Before', kind: 'number', cell: ({ before, unit }) => formatValue(before, unit) },
    { title: 'After', kind: 'number', cell: ({ after, unit }) => formatValue(after, unit) },
    {
      title: 'Change',
      kind: 'wide',
      cell: (worst) =>
        worst.fixed ? stateBadge('fixed') : changeBadge({ kind, ratio: worst.ratio, worst }),
    },
  ];
}

/** @type {Column<Details['history'][number]>[]} */
const HISTORY_COLUMNS = [
  { title: 'State', cell: ({ state }) => stateBadge(state) },
  { title: 'When', cell: ({ time }) => age(time) },
  { title: 'By', cell: ({ author }) => userText(author ?? 'warptrend', 40) },
  { title: 'Note', kind: 'wide', cell: ({ note }) => userText(note ?? '', 400) },
];
