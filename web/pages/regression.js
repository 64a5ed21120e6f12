// One regression: the verdict, its proof, its cause, and what is to become of it.
import { actionButton, copyButton, linkButton } from '../components/buttons.js';
import { comparisonTable } from '../components/comparison.js';
import { ask } from '../components/dialog.js';
import { card, pageHeading } from '../components/layout.js';
import { muteButton, mutedBadge } from '../components/mute.js';
import { changeBadge } from '../components/regressions.js';
import { longTable, table } from '../components/table.js';
import { age, badge, commitText, stateBadge, userText } from '../components/values.js';
import { post } from '../lib/actions.js';
import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { formatChange, formatValue, plural, shorten } from '../lib/format.js';
import { href } from '../lib/location.js';
import { caseName } from '../lib/names.js';
import { DAY_MS } from '../lib/recent.js';
import { commitAddress, otherDevices, trendAddress } from '../lib/regression.js';
import { loadEntries } from './benchmark/entries.js';
import { loadEvents } from './benchmark/events.js';
import { trendCard } from './benchmark/trend.js';

/** @import { Details, MovedCase, Probe, Regression } from '../lib/regression.js' */
/** @import { Column } from '../components/table.js' */

const DAYS_AROUND = 45;
const NAMED_FILES = 20;
const LONGEST_LINE = 1500; // one line names every device

const ACTIONS = [
  ['acknowledged', 'Acknowledge', 'Someone is on it. It stays open.'],
  ['accepted', 'Accept', 'The change is wanted. Its level is the normal one from now on.'],
  ['dismissed', 'Dismiss', 'It was a false alarm.'],
];

/** @param {import('../routes.js').View} view */
export async function regressionPage(view) {
  /** @type {Regression & Details} */
  const regression = await get(`regressions/${encodeURIComponent(view.params.id)}`);
  const { id, worst, evidence, lines, command, history, cases } = regression;
  const [series, sides] = await Promise.all([get(`series/${worst.series}`), sidesAround(worst)]);
  /** @param {number} days */
  const dayAt = (days) =>
    new Date(Math.max(Date.parse(regression.time) + days * DAY_MS, 0)).toISOString();
  const query = new URLSearchParams({
    from: dayAt(-DAYS_AROUND),
    to: dayAt(DAYS_AROUND),
    branch: regression.branch ?? '',
    ...Object.fromEntries(view.query),
  });
  const [entries, events] = await Promise.all([
    loadEntries([series], series.params, query),
    loadEvents([series]),
  ]);
  const title = caseName(worst);
  const summary = [
    changeBadge(regression),
    ' ',
    stateBadge(regression.state),
    ' on ',
    userText(worst.device),
    otherDevices(regression),
    ' · began ',
    age(regression.time),
    ' ',
    mutedBadge(cases),
  ];
  const changes = [...(evidence?.differences ?? []), ...(evidence?.environment ?? [])];
  return {
    title: regression.title,
    content: [
      pageHeading(
        { title, summary, trail: [['Regressions', '#/regressions']] },
        ...triageButtons(regression, view.query),
        muteButton({ path: `regressions/${id}`, name: 'this regression', series: cases }),
      ),
      card(
        { title: 'Verdict', controls: verdictLinks(regression, sides, view) },
        h(
          'div',
          { class: 'prose' },
          lines
            .filter((line) => !changes.includes(line.slice(0, -1)))
            .map((line) => h('p', {}, userText(line, LONGEST_LINE))),
        ),
        command &&
          h(
            'div',
            { class: 'command' },
            h('pre', {}, command),
            copyButton('Copy', () => command),
          ),
      ),
      trendCard({ ...view, query }, entries, events),
      evidence?.comparison &&
        card(
          {
            title: 'Paired evidence',
            note: 'Both builds, run in turn in fresh processes on the same night.',
          },
          ...comparisonTable(evidence.comparison, ['Old build', 'New build'], false),
        ),
      evidence &&
        h(
          'div',
          { class: 'columns even' },
          bisectionCard(regression),
          changesCard(changes, evidence),
        ),
      card(
        { title: 'Cases that moved' },
        longTable(caseColumns(regression), cases, view.query, 'cases'),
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
      () =>
        ask({
          title: `${label} regression ${id}`,
          text,
          fields: [{ name: 'note', label: 'Note' }],
          confirm: label,
          submit: ({ note }) =>
            post(`regressions/${id}/state`, { state: next, note: note || null }),
        }),
      { look: next === (query.get('do') ?? 'acknowledged') && 'primary' },
    ),
  );
}

/**
 * The whole measurements before and after it. Those of a bisection have only the cases that moved.
 * @param {MovedCase} worst
 */
async function sidesAround({ result }) {
  const [{ items }, { run }] = await Promise.all([
    get(`results/${result}/previous`),
    get(`results/${result}`),
  ]);
  if (items.length === 0) return null;
  const [before, after] = [items[0], await get(`runs/${run}`)];
  return before.commit && after.commit && before.commit !== after.commit
    ? { a: before.commit, b: after.commit }
    : { a: `run:${before.run}`, b: `run:${run}` };
}

/**
 * @param {Regression} regression
 * @param {{a: string, b: string} | null} sides
 * @param {import('../routes.js').View} view
 */
function verdictLinks({ project, commit, worst }, sides, { overview }) {
  const address = commit && commitAddress(overview, project, commit);
  return [
    address && linkButton(address, 'Open the commit'),
    sides && linkButton(href(['compare'], { ...sides, project }), 'Compare all cases'),
    linkButton(trendAddress(worst), 'Whole benchmark'),
  ];
}

/** @param {Regression & Details} regression */
function bisectionCard({ evidence, commit }) {
  /** @param {Probe} probe */
  const verdict = (probe) => {
    if (probe.verdict === 'skipped') return badge('plain', 'minus', 'Skipped');
    if (probe.verdict === 'undecided') return badge('plain', 'minus', 'Undecided');
    if (probe.verdict === 'good') return badge('good', 'check', 'Good');
    return badge('bad', 'up', probe.commit === commit ? 'First bad' : 'Bad');
  };
  /** @param {Probe} probe */
  const detail = ({ commit, identical_to, ratio }) => {
    if (identical_to === commit) return 'identical code to its kept build';
    if (identical_to) return ['identical code to ', commitText(identical_to)];
    return ratio !== null && formatChange(ratio);
  };
  const steps = (evidence?.bisection ?? []).map((probe) =>
    h(
      'li',
      {},
      commitText(probe.commit),
      h('div', {}, userText(probe.subject, 60)),
      h('span', { class: 'detail' }, detail(probe)),
      verdict(probe),
    ),
  );
  return card(
    { title: 'Bisection', note: 'In the order tried. Identical code is not run again.' },
    steps.length > 0
      ? h('ol', { class: 'rows' }, steps)
      : h('p', { class: 'card-footer' }, 'There were no commits between to try.'),
  );
}

/**
 * @param {string[]} differences
 * @param {NonNullable<Details['evidence']>} evidence
 */
function changesCard(differences, { files = [], file_count = 0 }) {
  const named = files.slice(0, NAMED_FILES);
  const more = file_count > named.length ? [plural(file_count - named.length, 'more file')] : [];
  const changes = [...differences, ...named, ...more];
  return card(
    { title: 'What changed', note: 'In the kernels, the build, the machine and the files.' },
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
      key: ({ series }) => series,
      cell: (moved) => h('a', { href: trendAddress(moved) }, userText(caseName(moved))),
    },
    { title: 'Device', cell: ({ device }) => userText(device, 40) },
    { title: 'Before', kind: 'number', cell: ({ before, unit }) => formatValue(before, unit) },
    { title: 'After', kind: 'number', cell: ({ after, unit }) => formatValue(after, unit) },
    {
      title: 'Change',
      kind: 'wide',
      cell: (worst) => [
        worst.fixed ? stateBadge('fixed') : changeBadge({ kind, ratio: worst.ratio, worst }),
        worst.unchanged_code && h('span', { class: 'detail' }, ' unchanged code that moved'),
      ],
    },
    {
      title: 'Alerts',
      cell(moved) {
        const subject = {
          path: `series/${moved.series}`,
          name: shorten(caseName(moved), 60),
          series: [moved],
        };
        return h('span', { class: 'badges' }, muteButton(subject, 'small'), mutedBadge([moved]));
      },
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
