import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { PHONE } from '../support/browser.js';
import { query } from '../support/database.js';
import { printing, Project } from '../support/programs.js';
import { dashboardTest, MARKUP } from './fixtures.js';

dashboardTest("a campaign's page tells its story", {}, async (dashboard, { sandbox }) => {
  await dashboard.open('#/campaigns');
  assert.match(await dashboard.card('Campaigns').innerText(), /No campaigns yet/);

  const project = new Project(sandbox);
  await project.start();
  await project.attempt({ only: 50 }, { more: `# ${MARKUP}` }, '--predict', '1.5', '--tag', MARKUP);
  await project.attempt({ only: 75 });
  await project.attempt({ only: 1 }, { answer: 0 });
  await project.attempt({ only: 25 });
  await project.opt('note', MARKUP);
  await dashboard.open('#/campaigns');
  await dashboard.press('link', 'work');

  const log = await dashboard.rows('Log');
  assert.deepEqual(
    log.map(({ Measured, Outcome }) => `${Measured} ${Outcome}`),
    [
      '100 µs Baseline',
      '50 µs against 100 µs Improved',
      '75 µs against 50 µs Regressed',
      '– Wrong output',
      '25 µs against 50 µs Improved',
    ],
  );
  assert.equal(log[1].Predicted, '1.5×');
  const { lines } = await dashboard.chart();
  assert.deepEqual(lines[0].positions, [0, 1, 2, 4]);
  assert.deepEqual(
    lines[1].values.map((value) => Math.round(value / 1000)),
    [100, 50, 25, 25],
  );

  await dashboard.press('link', '1. {"only":50}');
  assert.ok((await dashboard.card('Attempt 1').innerText()).includes(`+# ${MARKUP}`));
  assert.equal((await dashboard.rows('Attempt 1'))[0].Time, '−50.0%');
  assert.equal((await dashboard.rows('Reviews and notes'))[0].Notes, MARKUP);
  await dashboard.assertPresentable();

  const [download] = await Promise.all([
    dashboard.page.waitForEvent('download'),
    dashboard.page.getByRole('button', { name: 'Download report' }).click(),
  ]);
  assert.match(readFileSync(await download.path(), 'utf8'), /^# Optimization report: work/);

  await dashboard.page.setViewportSize(PHONE);
  await dashboard.open('#/campaigns/work?attempt=3');
  await dashboard.assertPresentable();
});

dashboardTest(
  'behind a proxy, a diff and a log ask for a token',
  { tolerate: /401/, extraHTTPHeaders: { 'x-forwarded-for': '192.0.2.1' } },
  async (dashboard, { sandbox, daemon }) => {
    const project = new Project(sandbox);
    await project.start();
    await project.attempt({ only: 50 }, { more: '# the trick' });
    await dashboard.open('#/jobs/1');
    assert.match(await dashboard.card('Log').innerText(), /needs a token/);
    await dashboard.open('#/campaigns/work');
    assert.equal((await dashboard.rows('Log'))[1].Outcome, 'Improved');
    assert.match(await dashboard.card('Attempt 1').innerText(), /needs a token/);
    await dashboard.assertPresentable();

    await dashboard.click('Enter a token');
    await dashboard.answer({ Token: daemon.token });
    await dashboard.card('Attempt 1').getByText('+# the trick').waitFor();
    await dashboard.click('Sign out');
    await dashboard.card('Attempt 1').getByText('needs a token').waitFor();
  },
);

dashboardTest(
  'a lead reviews, approves and notes, and the search finds it all',
  { tolerate: /403/ },
  async (dashboard, { sandbox, daemon }) => {
    const { page } = dashboard;
    const project = new Project(sandbox);
    await project.start();
    await project.attempt({ only: 50 });
    await project.attempt({ only: 25 }, { answer: 41 }, '--trade-off', 'near enough');
    const tokenOf = async (name, role) => (await daemon.post('tokens', { name, role })).token;
    const outcomes = async () => (await dashboard.rows('Log')).map(({ Outcome }) => Outcome);

    await dashboard.open('#/campaigns/work?attempt=2');
    await dashboard.signIn(await tokenOf('runner', 'run'));
    await dashboard.click('Approve');
    await dashboard.answer({ Comment: 'agreed' });
    await dashboard.answer({ Token: await tokenOf('lead', 'admin') });
    await dashboard.card('Log').getByText('Approved').waitFor();

    await dashboard.press('link', '1. {"only":50}');
    assert.equal(await page.getByRole('button', { name: 'Approve' }).count(), 0);
    await dashboard.click('Review');
    await dashboard.answer({ Verdict: { value: 'fail' }, Comment: 'it skips work' });
    await dashboard.card('Log').getByText('Failed review').waitFor();
    assert.deepEqual(await outcomes(), ['Baseline', 'Failed review', 'Set aside']);

    await dashboard.click('Add a note');
    await dashboard.answer({ Note: 'Überlappen der Kopien', 'It is': { value: 'dead-end' } });
    await dashboard.card('Reviews and notes').getByText('Überlappen').waitFor();
    assert.deepEqual(
      (await dashboard.rows('Reviews and notes')).map(({ What, By }) => `${What} by ${By}`),
      ['approval by lead', 'review: fail by lead', 'dead-end by lead'],
    );

    await dashboard.open('#/campaigns');
    assert.equal((await dashboard.rows('Attempts'))[1].Outcome, 'Failed review');
    await dashboard.navigate(() => page.getByRole('searchbox').fill('enough near'));
    assert.equal((await dashboard.rows('Attempts')).length, 1);
    await dashboard.navigate(() => page.getByRole('searchbox').fill('KOPIEN überlappen'));
    assert.deepEqual(
      (await dashboard.rows('Attempts')).map(({ Outcome }) => Outcome),
      ['Dead end'],
    );
    await dashboard.press('link', 'Überlappen der Kopien');
    const hit = await page.locator('main [aria-current]', { hasText: 'Überlappen' }).boundingBox();
    assert.ok(hit.y > 0 && hit.y < page.viewportSize().height, 'it opens at the hit');
  },
);

dashboardTest('the list of attempts has no end', {}, async (dashboard, { sandbox }) => {
  const project = new Project(sandbox);
  await project.start();
  await project.attempt({ only: 50 });
  query(
    sandbox,
    `WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
     INSERT INTO attempts (campaign, number, time, message, parent, tree, outcome, summary)
     SELECT campaign, i, time, 'again', 1, tree, 'no-effect', summary FROM n, attempts WHERE number = 1`,
  );
  await dashboard.open('#/campaigns?attempts=320');
  await dashboard.press('link', 'Show more');
  assert.equal((await dashboard.rows('Attempts')).length, 600);
});

dashboardTest('the list gives the speed-up of the report', {}, async (dashboard, { sandbox }) => {
  const project = new Project(sandbox);
  await project.start();
  // The machine is slower for this code by the time of the report.
  const load = sandbox.write('load', printing({ only: 50 }));
  await project.attempt({}, { more: `. ${load}` });
  sandbox.write('load', printing({ only: 80 }));
  const { final } = await project.opt('report');
  assert.equal(final.speedup.toFixed(2), '1.25');
  await dashboard.open('#/campaigns');
  const [row] = await dashboard.rows('Campaigns');
  assert.deepEqual([row.Best, row['Speed-up']], ['80 µs', '1.25×']);
});

dashboardTest("an attempt's kernels stand beside its diff", {}, async (dashboard, { sandbox }) => {
  const project = new Project(sandbox);
  const launching = (value, registers) => {
    const kernels = [{ name: 'scan', count: 1, registers, block: [256, 1, 1] }];
    const result = { benchmark: 'work', unit: 'us', value, kernels };
    return { more: `echo '${JSON.stringify(result)}'` };
  };
  project.edit({}, launching(100.5, 72));
  await project.start();
  await project.attempt({}, launching(50.5, 32));
  await dashboard.open('#/campaigns/work');
  assert.deepEqual((await dashboard.rows('Evidence')).map(Object.values), [
    ['Launches', '1', '1'],
    ['Registers', '72', '32'],
    ['Block', '256', '256'],
  ]);
  const diff = await dashboard.page.getByRole('group', { name: 'Diff' }).boundingBox();
  assert.equal((await dashboard.card('Evidence').boundingBox()).y, diff.y);
  await dashboard.assertPresentable();

  await dashboard.press('link', 'Job');
  assert.match(await dashboard.card('Verdict').innerText(), /Improved[^]*1\.99/);
  assert.equal(await dashboard.page.getByRole('button', { name: 'Run again' }).count(), 0);
  await dashboard.press('link', 'Open the campaign');
  assert.match(dashboard.page.url(), /campaigns\/work\?attempt=1$/);
});
