import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { PHONE } from '../support/browser.js';
import { Project } from '../support/programs.js';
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
    dashboard.page.getByRole('link', { name: 'Download report' }).click(),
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

    await dashboard.page.getByRole('button', { name: 'Enter a token' }).click();
    await dashboard.page.getByLabel('Token', { exact: true }).fill(daemon.token);
    await dashboard.page.getByRole('button', { name: 'Continue' }).click();
    await dashboard.card('Attempt 1').getByText('+# the trick').waitFor();
  },
);
