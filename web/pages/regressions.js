// Every regression, by state and kind.
import { dropdown, projectChooser, segmented } from '../components/controls.js';
import { card, pageHeading } from '../components/layout.js';
import { regressionList } from '../components/regressions.js';
import { emptyState } from '../components/states.js';
import { olderLink } from '../components/table.js';
import { get } from '../lib/api.js';
import { formatNumber, plural } from '../lib/format.js';

const STATES = [
  { value: '', label: 'All' },
  { value: 'open', label: 'Open' },
  { value: 'accepted,dismissed,fixed', label: 'Closed' },
];
const KINDS = [
  { value: 'all', label: 'All' },
  { value: 'slower', label: 'Slower' },
  { value: 'failure', label: 'Failures' },
  { value: 'machine', label: 'Machine changes' },
  { value: 'improvement', label: 'Improvements' },
];

/** @param {import('../routes.js').View} view */
export async function regressionsPage({ query, overview }) {
  const project = query.get('project') || null;
  const { alerts } = project ? await get('overview', { project }) : overview;
  const [state, kind] = [query.get('state') ?? '', query.get('kind') ?? 'all'];
  const { items, next } = await get('regressions', {
    state,
    kind,
    project,
    sort: 'time',
    limit: 50,
    cursor: query.get('cursor') ?? '',
  });
  const summary = `People dismissed ${formatNumber(alerts.dismissed)} of ${plural(alerts.alerts, 'alert')}.`;
  const controls = [
    projectChooser(overview.totals.projects, query),
    dropdown({ label: 'Kind', parameter: 'kind', options: KINDS, selected: kind }),
    segmented({ label: 'State', parameter: 'state', options: STATES, selected: state }),
  ];
  return {
    title: 'Regressions',
    content: [
      pageHeading({ title: 'Regressions', summary }),
      card(
        { title: 'Newest first', controls },
        items.length > 0
          ? await regressionList(items)
          : emptyState('h3', 'None', 'Nothing of this kind has been found.'),
        olderLink(next),
      ),
    ],
  };
}
