// One tuning: what it found for a case, and how the time depends on the axes.
import { linkButton } from '../components/buttons.js';
import { dropdown } from '../components/controls.js';
import { notice, pageHeading } from '../components/layout.js';
import { tuningTitle } from '../components/tunings.js';
import { age, stateBadge, userText } from '../components/values.js';
import { get } from '../lib/api.js';
import { href } from '../lib/location.js';
import { caseKey } from '../lib/series.js';
import { keptToken } from '../lib/token.js';
import { axesCard } from './tuning/axes.js';
import { heatMapCard } from './tuning/heat-map.js';
import { failuresCard, triedCard } from './tuning/tried.js';
import { bestCard, caseLabel, casesCard, headline, keepCard } from './tuning/verdict.js';

/** @import { Best, Tried, Tuning } from '../lib/tuning.js' */

/** @type {Record<string, ['bad' | 'warn' | 'plain', string, string]>} */
const NOTICES = {
  running: ['plain', 'The search goes on', 'This page follows it, at most about a minute behind.'],
  interrupted: ['warn', 'It was interrupted', 'The same command goes on from here.'],
  inconclusive: [
    'warn',
    'The budget ran out before the best was settled',
    'The same command with a larger --budget goes on from here.',
  ],
  failed: [
    'bad',
    'A case has no configuration that works',
    'Every one that was tried on it failed or was skipped.',
  ],
};

/** @type {{key: string, reply: {items: Tried[], allowed: string}} | undefined} */
let lastTried;

/**
 * The list can be megabytes, so a poll fetches it again only if the search has moved on.
 * @param {Tuning} tuning
 * @param {number} index of the case
 */
async function loadTried({ id, time }, index) {
  const key = JSON.stringify([id, time, index, keptToken()]);
  if (lastTried?.key !== key) {
    lastTried = { key, reply: await get(`tunings/${id}/tried`, { case: index }) };
  }
  return lastTried.reply;
}

/**
 * The case in the address; else one on which nothing works, or the last that has been started.
 * @param {Tuning} tuning
 * @param {URLSearchParams} query
 */
function chooseCase({ best }, query) {
  const started = best.filter(({ tried, skipped }) => tried > skipped);
  return (
    best.find((one) => caseKey(one.case) === query.get('case')) ??
    started.find(({ configuration }) => !configuration) ??
    started.at(-1) ??
    best[0]
  );
}

/**
 * @param {Tuning} tuning
 * @param {Best} chosen
 * @param {boolean} hasResults whether its benchmark has a page
 */
function heading(tuning, chosen, hasResults) {
  const { project, benchmark, job, best } = tuning;
  const options = best.map((one) => ({ value: caseKey(one.case), label: caseLabel(one) }));
  return pageHeading(
    {
      title: tuningTitle(tuning),
      trail: [['Optimization log', '#/campaigns']],
      summary: [
        stateBadge(tuning.state),
        ' ',
        userText(tuning.device),
        best.length === 1 && [' · ', userText(caseLabel(chosen))],
        ' · ',
        age(tuning.time),
      ],
    },
    best.length > 1 &&
      dropdown({ label: 'Case', parameter: 'case', options, selected: caseKey(chosen.case) }),
    hasResults && linkButton(href(['benchmarks', project, benchmark]), 'Open the benchmark'),
    job !== null && linkButton(href(['jobs', job]), 'Open the job'),
  );
}

/** @param {import('../routes.js').View} view */
export async function tuningPage({ params, query }) {
  /** @type {Tuning} */
  const tuning = await get(`tunings/${encodeURIComponent(params.id)}`);
  const { project, benchmark, axes, state } = tuning;
  const best = chooseCase(tuning, query);
  const [{ items, allowed }, series] = await Promise.all([
    loadTried(tuning, tuning.best.indexOf(best)),
    get('series', { project, benchmark, limit: 1 }),
  ]);
  const landscape = { axes, best, tried: items, allowed };
  const isOtherCase = query.has('case') && query.get('case') !== caseKey(best.case);
  return {
    title: tuningTitle(tuning),
    content: [
      heading(tuning, best, series.items.length > 0),
      state in NOTICES && notice(...NOTICES[state]),
      isOtherCase &&
        notice('warn', 'The case in this address was not tuned', 'Another is shown instead.'),
      headline(tuning, best),
      bestCard(tuning, best),
      casesCard(tuning, best, query),
      keepCard(tuning),
      best.tried > 0 && [
        axesCard(landscape, query),
        heatMapCard(landscape, query),
        failuresCard(landscape, query),
        triedCard(landscape, query),
      ],
    ],
  };
}
