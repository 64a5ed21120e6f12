// Nothing that a person is doing is lost.
import assert from 'node:assert/strict';
import { dashboardTest, nights, timed } from './fixtures.js';

const sized = (n) => timed('sum', 10, { params: { n } });
const history = { runs: nights(3, () => [sized(1), sized(2)]) };

dashboardTest(
  'an arriving result leaves an open list open',
  history,
  async (dashboard, { daemon }) => {
    await dashboard.open('#/benchmarks/default/sum');
    const list = await dashboard.page.getByLabel('Case').elementHandle();
    const isOpen = () => list.evaluate((select) => select.matches(':open'));
    await list.click();
    assert.equal(await isOpen(), true);
    await daemon.post('runs', { ...history.runs[2], commit: 'new', results: [sized(1), sized(2)] });
    await dashboard.refresh();
    assert.equal((await dashboard.chart()).lines[0].values.length, 4);
    assert.equal(await isOpen(), true);
  },
);

dashboardTest(
  'typed fields outlast an arriving result, and a refresh that fails',
  { ...history, tolerate: /500/ },
  async (dashboard, { daemon }) => {
    const { page } = dashboard;
    const typed = () =>
      Promise.all(['Before', 'After'].map((label) => page.getByLabel(label).inputValue()));
    await dashboard.open('#/compare?a=night-0&b=night-1');
    await page.getByLabel('Before').fill('night-1');
    await page.getByLabel('After').fill('night-2');
    await daemon.post('runs', { project: 'other', results: [sized(3)] });
    await dashboard.refresh();
    await page.getByLabel('Project').waitFor();
    assert.deepEqual(await typed(), ['night-1', 'night-2']);

    await page.route(/\/compare\?/, (route) =>
      route.fulfill({ status: 500, json: { detail: 'full' } }),
    );
    await dashboard.refresh();
    assert.match(await page.locator('.notice').innerText(), /out of date\s+full/);
    assert.deepEqual(await typed(), ['night-1', 'night-2']);

    await page.unrouteAll();
    await dashboard.press('button', 'Compare');
    await dashboard.navigate(() => page.goBack());
    assert.deepEqual(await typed(), ['night-0', 'night-1']);
  },
);

dashboardTest(
  'a save that fails keeps its text, and an empty reason is asked for',
  { ...history, tolerate: /503/ },
  async (dashboard, { daemon }) => {
    const { page } = dashboard;
    const problem = page.getByRole('dialog').getByRole('alert');
    await dashboard.open('#/results/1');
    await dashboard.signIn(daemon.token);
    await dashboard.click('Exclude');
    await dashboard.answer({ Reason: '  ' });
    await problem.getByText('Give a reason').waitFor();

    await page.route(/exclude$/, (route) =>
      route.fulfill({ status: 503, json: { detail: 'the disk is full' } }),
    );
    await dashboard.answer({ Reason: 'a fan failed' });
    await problem.getByText('The disk is full').waitFor();
    await page.unrouteAll();
    await dashboard.answer({});
    await page.getByRole('button', { name: 'Include' }).waitFor();
    assert.equal((await daemon.get('results/1')).excluded, 'a fan failed');
  },
);
