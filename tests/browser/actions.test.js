// What a lead does in the page, and the token that it takes.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { toolkit } from '../support/gpu.js';
import { eventually, needsToolkit, root } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { dashboardTest, MARKUP, nights, timed } from './fixtures.js';

const SUM = '#/benchmarks/default/sum';
const slowed = {
  runs: nights(20, (ago) =>
    ['a', 'b'].map((variant) => timed('sum', ago < 4 ? 150 : 100, { variant })),
  ),
};

dashboardTest('a note is added to a trend, and removed', slowed, async (dashboard, { daemon }) => {
  const events = dashboard.page.getByRole('list', { name: 'Events' });
  await dashboard.open(SUM);
  await dashboard.signIn(daemon.token);
  await dashboard.click('Add a note');
  await dashboard.assertPresentable();
  await dashboard.answer({ Note: MARKUP, When: '2020-02-03T04:05' });
  await events.getByText(MARKUP).waitFor();
  const [{ time, benchmark }] = (await daemon.get('annotations')).items;
  assert.deepEqual([Date.parse(time), benchmark], [Date.parse('2020-02-03T04:05Z'), 'sum']);

  await dashboard.click(`Remove ${MARKUP}`);
  await dashboard.answer({});
  await events.getByText(MARKUP).waitFor({ state: 'detached' });
  assert.deepEqual((await daemon.get('annotations')).items, []);
});

dashboardTest(
  'any series is muted, or a whole regression',
  slowed,
  async (dashboard, { daemon }) => {
    const daysMuted = async () =>
      (await daemon.get('series')).items.map(
        ({ muted_until }) =>
          muted_until && Math.round((Date.parse(muted_until) - Date.now()) / 864e5),
      );
    const { id } = await eventually(
      async () => (await daemon.get('regressions')).items.find(({ series }) => series.length === 2),
      'the regression',
    );
    await dashboard.open(SUM);
    await dashboard.signIn(daemon.token);
    await dashboard.click('Mute b');
    await dashboard.answer({ For: { label: 'A year' } });
    await dashboard
      .card('Variants')
      .getByText(/Muted until \w+ \d+/)
      .waitFor();
    assert.deepEqual(await daysMuted(), [null, 365]);

    await dashboard.open(`#/regressions/${id}`);
    await dashboard.click('Mute this regression');
    await dashboard.answer({});
    await dashboard.page.locator('.summary').getByText('Muted until').waitFor();
    assert.deepEqual(await daysMuted(), [7, 365]);
    await dashboard.open('#/regressions');
    assert.match(await dashboard.card('Newest first').innerText(), /Muted until/);
    await dashboard.open(`#/regressions/${id}`);
    await dashboard.click('Unmute this regression');
    await dashboard.page
      .locator('.summary')
      .getByText('Muted until')
      .waitFor({ state: 'detached' });
    assert.deepEqual(await daysMuted(), [null, null]);
  },
);

dashboardTest(
  'a wrong or weak token says so, and leaves the working one',
  { ...slowed, tolerate: /40[13]/ },
  async (dashboard, { daemon }) => {
    const { page } = dashboard;
    const tokenOf = async (name, role) => (await daemon.post('tokens', { name, role })).token;
    const account = page.locator('#account');
    await dashboard.open('#/results/1');
    await dashboard.signIn(await tokenOf('viewer', 'read'));
    assert.match(await account.innerText(), /viewer \(read\)/);

    await dashboard.click('Exclude');
    await dashboard.answer({ Reason: 'a fan failed' });
    await page.getByText('The token in use may not do this').waitFor();
    await dashboard.answer({ Token: 'a guess' });
    await page.getByText('That token is not accepted').waitFor();
    await dashboard.answer({ Token: await tokenOf('ci', 'submit') });
    await page.getByText('the role submit may not').waitFor();
    await dashboard.click('Cancel', page.getByRole('dialog').last());
    assert.equal(await page.getByLabel('Reason').inputValue(), 'a fan failed');

    await dashboard.open();
    await account.getByText('viewer').waitFor();
    await dashboard.click('Sign out');
    await dashboard.open();
    assert.equal(await account.innerText(), 'Sign in');
  },
);

dashboardTest(
  'declining to sign in to private results is not being offline',
  { ...slowed, config: 'reads: private', tolerate: /401/ },
  async (dashboard, { daemon }) => {
    const { page } = dashboard;
    await dashboard.open();
    await dashboard.click('Cancel');
    assert.equal(await page.locator('h1').innerText(), 'These results are private');
    assert.doesNotMatch(await page.locator('body').innerText(), /Offline|Lost contact/);
    await dashboard.assertPresentable();

    await dashboard.signIn(daemon.token);
    await dashboard.card('Benchmarks').waitFor();
    await dashboard.click('Sign out');
    await dashboard.card('Benchmarks').waitFor({ state: 'detached' });
  },
);

dashboardTest('a double click queues one job', {}, async (dashboard, { daemon }) => {
  const { page } = dashboard;
  const states = async () => (await daemon.get('jobs')).items.map(({ state }) => state);
  await dashboard.open('#/jobs');
  await dashboard.signIn(daemon.token);
  await page.getByLabel('Benchmark').fill('sum');
  await dashboard.navigate(() => page.getByRole('button', { name: 'Run', exact: true }).dblclick());
  await dashboard.click('Cancel');
  const again = page.getByRole('button', { name: 'Run again' });
  await dashboard.navigate(() => again.dblclick({ delay: 100 }));
  const [latest, ...earlier] = await states();
  assert.match(latest, /queued|running/);
  assert.deepEqual(earlier, ['cancelled']);
});

dashboardTest(
  "a job shows a command's lines as they come, then its verdict",
  {},
  async (dashboard, { daemon, sandbox }) => {
    const build = `echo compiling; until [ -e ${sandbox.dir}/go ]; do sleep 0.05; done`;
    const source = {
      files: { 'run.sh': printing({ only: 5 }) },
    };
    const { id } = await daemon.post('jobs', {
      kind: 'exec',
      source,
      command: { build, run: 'sh run.sh' },
    });
    await dashboard.open(`#/jobs/${id}`);
    await dashboard.card('Log').getByText('compiling', { exact: true }).waitFor();
    sandbox.write('go', '');
    assert.match(await dashboard.card('Verdict').innerText(), /OK/);
    assert.equal(
      await dashboard.page.getByRole('button', { name: 'Run again' }).count(),
      0,
      'its source is gone',
    );
  },
);

dashboardTest(
  'a removed timeline is said to be gone, and is not saved',
  { tolerate: /404/ },
  async (dashboard, { daemon, sandbox }) => {
    const { page } = dashboard;
    const request = {
      kind: 'exec',
      source: { files: { x: '' } },
      command: { run: 'true', trace: true },
    };
    const { result } = await daemon.job((await daemon.post('jobs', request)).id);
    await dashboard.open(`#/results/${result.results[0].id}`);
    const saved = [];
    page.on('download', (download) => saved.push(download.suggestedFilename()));
    await dashboard.click('Timeline for Perfetto');
    await eventually(() => saved.length > 0, 'the download');

    const files = readdirSync(sandbox.data, { recursive: true });
    for (const file of files.filter((name) => name.endsWith('.json.gz')))
      rmSync(join(sandbox.data, file));
    await dashboard.click('Timeline for Perfetto');
    await page.getByRole('dialog').getByText('has one no longer').waitFor();
    assert.deepEqual(saved, [`timeline-${result.results[0].id}.json.gz`]);
  },
);

dashboardTest(
  "a traced job's totals are not called medians",
  { skip: needsToolkit },
  async (dashboard, { daemon, sandbox }) => {
    const [source, program] = [
      join(root, 'tests/system/fixtures/ranges.c'),
      join(sandbox.dir, 'ranges'),
    ];
    execFileSync('cc', [
      '-fsanitize=address,undefined',
      `-I${toolkit}/include`,
      source,
      '-o',
      program,
    ]);
    const command = { run: `${program} 3`, trace: true };
    const { id } = await daemon.post('jobs', {
      kind: 'exec',
      source: { files: { x: '' } },
      command,
    });
    await daemon.job(id);
    await dashboard.open(`#/jobs/${id}`);
    const rows = await dashboard.rows('Results');
    assert.equal(rows[0].Statistic, 'median');
    assert.equal(rows.find((row) => row.Case.endsWith('/ step')).Statistic, 'total');
  },
);
