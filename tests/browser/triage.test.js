// The pages about regressions, comparisons, jobs and attempts, on the demo's data.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { PHONE } from '../support/browser.js';
import { dashboardTest } from './fixtures.js';

const demo = { demo: true };
const SAXPY = '#/benchmarks/kernels/saxpy';

for (const [name, screen] of Object.entries({
  dark: { colorScheme: 'dark' },
  phone: { viewport: PHONE },
})) {
  dashboardTest(
    `the demo's pages are accessible and labelled: ${name}`,
    { ...demo, ...screen },
    async (dashboard) => {
      for (const hash of [
        '#/',
        '#/regressions/6',
        '#/compare?a=run:326&b=run:329',
        '#/jobs',
        '#/benchmarks/kernels/stencil?view=studies',
        '#/benchmarks/kernels/saxpy?view=cases',
        '#/campaigns?q=tiling',
      ]) {
        await dashboard.open(hash);
        await dashboard.page.getByText('Synthetic data').waitFor();
        await dashboard.assertPresentable();
      }
    },
  );
}

dashboardTest(
  'from the overview to the cause, and on to triage',
  { ...demo, tolerate: /401/ },
  async (dashboard, { daemon }) => {
    const { page } = dashboard;
    await dashboard.open();
    assert.match(await page.locator('h1').innerText(), /3 open regressions$/);
    assert.match(
      await dashboard.card('Open regressions').innerText(),
      /Wrong output[^]*11\.8% slower/,
    );
    assert.match(await dashboard.card('Last night').innerText(), /Ran/);
    await dashboard.navigate(() =>
      dashboard
        .card('Open regressions')
        .getByRole('link', { name: /^saxpy/ })
        .click(),
    );
    assert.match(
      await dashboard.card('Verdict').innerText(),
      /First bad commit \w{7} "Unroll the tail loop"[^]*warptrend compare/,
    );
    assert.match(await dashboard.card('Bisection').innerText(), /Skipped[^]*First bad/);
    assert.match(await dashboard.card('What changed').innerText(), /registers went from 32 to 72/);

    await page.getByRole('button', { name: 'Acknowledge' }).click();
    await dashboard.answer({ Note: '<b>mine</b>' });
    await dashboard.answer({ Token: 'wrong' });
    await page.getByText('not accepted').waitFor();
    await dashboard.answer({ Token: daemon.token });
    await dashboard.card('History').getByText('<b>mine</b>').waitFor();
    await page.getByRole('button', { name: 'Accept' }).click();
    await dashboard.answer({ Note: '' });
    await page.getByRole('button', { name: 'Reopen' }).waitFor();
    assert.equal((await daemon.get('regressions/6')).state, 'accepted');
  },
);

dashboardTest(
  'a trend has its events, other axes, and zooms by dragging',
  demo,
  async (dashboard) => {
    const { page } = dashboard;
    await dashboard.open(SAXPY);
    const events = await page.getByRole('list', { name: 'Events' }).innerText();
    assert.match(events, /cooler rack[^]*Improvement[^]*driver went from[^]*Regression/);
    const { lines, area } = await dashboard.chart();
    const box = await page.locator('canvas').first().boundingBox();
    await dashboard.navigate(async () => {
      await page.mouse.move(box.x + area.left + 300, box.y + 150);
      await page.mouse.down();
      await page.mouse.move(box.x + area.left + 500, box.y + 150);
      await page.mouse.up();
    });
    assert.ok((await dashboard.chart()).lines[0].values.length < lines[0].values.length / 3);
    await dashboard.navigate(() => page.goBack());
    await dashboard.press('button', 'Throughput');
    await dashboard.press('button', 'Date');
    const other = await dashboard.chart();
    assert.equal(other.lines[0].values[0], (12 * 2 ** 26) / lines[0].values[0]);
    assert.equal(other.lines[0].positions[1] - other.lines[0].positions[0], 864e5);
  },
);

dashboardTest(
  'a result is compared with the one before, and copied',
  { ...demo, permissions: ['clipboard-read', 'clipboard-write'] },
  async (dashboard, { daemon }) => {
    const { worst } = await daemon.get('regressions/6');
    await dashboard.open(`#/results/${worst.result}`);
    assert.match(
      await dashboard.card('Run').getByRole('link').first().getAttribute('href'),
      /example\.org\/team\/kernels\/commit\/\w{40}$/,
    );
    assert.equal((await dashboard.rows('Kernels'))[0].Kernel, 'saxpy_vec4<float, 256>');
    await dashboard.press('link', 'Compare with previous');
    const rows = await dashboard.rows('Results');
    assert.deepEqual(
      rows.slice(0, 4).map((row) => row.Case.startsWith('saxpy / vec4') && row.Reading),
      Array(4).fill('Worse'),
    );
    await dashboard.page.getByRole('button', { name: 'Copy as Markdown' }).click();
    assert.match(
      await dashboard.page.evaluate(() => navigator.clipboard.readText()),
      /^\| Case .*\n\|---.*\n\| saxpy \/ vec4/,
    );
  },
);

dashboardTest(
  'benchmarks and attempts are searched, and the wall hides the controls',
  demo,
  async (dashboard) => {
    const { page } = dashboard;
    await dashboard.open();
    await dashboard.navigate(() => page.getByRole('searchbox').fill('SP'));
    assert.deepEqual(
      (await dashboard.rows('Benchmarks')).map((row) => row.Benchmark),
      ['spmv'],
    );
    await dashboard.press('link', 'Wall mode');
    assert.equal(await page.getByRole('searchbox').isVisible(), false);
    await dashboard.navigate(() => page.keyboard.press('Escape'));
    await dashboard.press('link', 'Optimization log');
    await dashboard.navigate(() => page.getByRole('searchbox').fill('unrolling'));
    const [found, ...others] = await dashboard.rows('Attempts');
    assert.deepEqual([found.Outcome, others], ['Regressed', []]);
  },
);

dashboardTest(
  'a job is started, followed, cancelled and run again',
  {},
  async (dashboard, { daemon }) => {
    const { page } = dashboard;
    await dashboard.open('#/jobs');
    await page.getByLabel('Benchmark').fill('sum');
    await page.getByRole('button', { name: 'Run', exact: true }).click();
    await dashboard.navigate(() => dashboard.answer({ Token: daemon.token }));
    await dashboard.card('Log').getByText(/sum/).waitFor();
    await page.getByRole('button', { name: 'Cancel' }).click();
    await dashboard.press('button', 'Run again');
    assert.deepEqual(
      (await daemon.get('jobs')).items.map(({ title }) => title),
      ['sum', 'sum'],
    );
  },
);

dashboardTest(
  'private results ask for a token, which a download then carries',
  { ...demo, config: 'reads: private', tolerate: /401/ },
  async (dashboard, { daemon }) => {
    const { page } = dashboard;
    await page.goto(`${daemon.url}/#/results/1`);
    await dashboard.answer({ Token: daemon.token });
    const download = page.waitForEvent('download');
    await page.getByRole('button', { name: 'Download JSON' }).click();
    assert.equal(JSON.parse(readFileSync(await (await download).path())).id, 1);
  },
);
