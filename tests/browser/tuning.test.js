import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { PHONE } from '../support/browser.js';
import { query } from '../support/database.js';
import { inventTuning, tuneJob } from '../support/tunings.js';
import { dashboardTest, LONG_NAME, MARKUP } from './fixtures.js';

const CRASH = { status: 'crashed', reason: 'too many threads' };

// By tile, then mode, then unroll. The default, tile 32, is declared first.
const LOOKS = {
  8: { plain: [300, 900], wide: [{ status: 'skipped' }, null] },
  16: { plain: [110, 100], wide: [null, 101] },
  32: { plain: [200, CRASH], wide: [null, null] },
  64: { plain: [CRASH, CRASH] },
};

const SMALL = {
  axes: { tile: [32, 8, 16, 64], mode: ['plain', 'wide'], fixed: [1], unroll: [0, 1] },
  allows: ({ tile, mode }) => mode in LOOKS[tile],
  look: ({ tile, mode, unroll }) => LOOKS[tile][mode][unroll],
};

const TIE = { configuration: { tile: 16, mode: 'wide', fixed: 1, unroll: 1 }, value: 101 };
const FINAL = {
  ...{ speedup: 2, speedup_low: 1.9, speedup_high: 2.1, verdict: 'faster', rounds: 20 },
  ties: [{ ...TIE, ratio: 1.01, low: 0.99, high: 1.03, verdict: 'inconclusive' }],
};

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
const text = async (locator) => (await locator.innerText()).replace(/\s+/g, ' ');
const headline = ({ page }) => text(page.locator('.figures'));
const cells = (dashboard) => dashboard.page.getByRole('grid').getByRole('button');
const spoken = (dashboard) =>
  cells(dashboard).evaluateAll((buttons) => buttons.map((button) => button.ariaLabel));

dashboardTest('a tuning shows its verdict and its axes', {}, async (dashboard, { sandbox }) => {
  inventTuning(sandbox, { ...SMALL, outcome: 'done', final: FINAL });
  await dashboard.open('#/campaigns');
  assert.equal((await dashboard.rows('Tunings'))[0]['Best over the default'], '2× 1 case');
  await dashboard.press('link', 'Tuning 1: sum / sum');
  assert.equal(await dashboard.page.locator('nav [aria-current]').innerText(), 'Optimization log');
  assert.match(
    await headline(dashboard),
    /Best 100 ns .* 2× 99% interval: 1.9× to 2.1× .* 10 of 14/,
  );
  assert.deepEqual(
    (await dashboard.rows('Best configuration')).map((row) => Object.values(row).join('|')),
    [
      'tile = 16, mode = plain, fixed = 1, unroll = 1 Best|100 ns|–|–|',
      'tile = 16, mode = wide, fixed = 1, unroll = 1 Cannot be told from the best|101 ns|+1.0%|−1.0% to +3.0%|Inconclusive',
      'tile = 32, mode = plain, fixed = 1, unroll = 0 The default|200 ns|+100.0%|+90.0% to +110.0%|Slower',
    ],
  );
  assert.deepEqual((await dashboard.chart()).lines[0].values, [300, 100, 200, null]);
  assert.equal(await dashboard.page.locator('canvas').count(), 3);
  const [failure, ...others] = await dashboard.rows('Failures');
  assert.deepEqual([failure.Reason, failure.Count, others], ['too many threads', '3', []]);
  assert.match(failure.Configurations, /^All have mode = plain, fixed = 1 Such as/);
  await dashboard.assertPresentable();

  await dashboard.press('button', 'Table');
  assert.deepEqual(
    (await dashboard.rows('Time by axis')).slice(0, 4).map((row) => Object.values(row).join('|')),
    [
      '8|300 ns|3×|3 of 4|0',
      '16|100 ns|1×|3 of 4|0',
      '32|200 ns|2×|2 of 4|1',
      '64|Failed|–|2 of 2|2',
    ],
  );
});

dashboardTest(
  'the heat map tells slow from untried, and follows the keyboard and the address',
  { colorScheme: 'dark' },
  async (dashboard, { sandbox }) => {
    const { page } = dashboard;
    inventTuning(sandbox, SMALL);
    await dashboard.open('#/tunings/1');
    assert.deepEqual(await spoken(dashboard), [
      'tile = 8, mode = plain: 300 ns, 3.00 times the best. 2 of 2 tried',
      'tile = 16, mode = plain: 100 ns, 1.00 times the best. Holds the best. 2 of 2 tried',
      'tile = 32, mode = plain: 200 ns, 2.00 times the best. 2 of 2 tried, 1 failed',
      'tile = 64, mode = plain: Failed. 2 of 2 tried, 2 failed',
      'tile = 8, mode = wide: Skipped. 1 of 2 tried',
      'tile = 16, mode = wide: 101 ns, 1.01 times the best. 1 of 2 tried',
      'tile = 32, mode = wide: Not tried. 0 of 2 tried',
      'tile = 64, mode = wide: Ruled out',
    ]);

    await page.getByLabel('Down', { exact: true }).focus();
    for (const key of ['Tab', 'ArrowDown', 'ArrowDown', 'Home', 'ArrowLeft', 'ArrowUp']) {
      await page.keyboard.press(key);
    }
    await dashboard.navigate(() => page.keyboard.press('Enter'));
    const chosen = page.getByRole('status');
    assert.equal(await text(chosen), 'tile = 8, mode = plain: 2 of 2 tried.');
    const listed = dashboard.card('Heat map').locator('table').last();
    assert.match(await text(listed), /unroll = 0 300 ns 3× OK .*unroll = 1 900 ns 9× OK/);
    await dashboard.assertPresentable();
    await page.keyboard.press('End');
    await page.keyboard.press('Shift+Tab');
    assert.equal(await page.locator(':focus').getAttribute('id'), 'choose-y');

    await dashboard.choose('Across', 'mode');
    assert.match(page.url(), /#\/tunings\/1\?x=mode&y=tile$/);
    await dashboard.open('#/tunings/1?x=unroll&y=tile&cell=1');
    assert.equal(await text(chosen), 'unroll = 1, tile = 8: 1 of 2 tried.');
    await dashboard.open('#/tunings/1?x=fixed&y=tile&cell=99&case=gone');
    assert.match((await spoken(dashboard))[0], /^mode = plain, tile = 8/);
    assert.match(await text(page.locator('main')), /The case in this address was not tuned/);
  },
);

dashboardTest('a running tuning is followed to its end', {}, async (dashboard, context) => {
  const { daemon, sandbox } = context;
  const main = dashboard.page.locator('main');
  const tuning = { axes: { tile: [1, 2, 4] }, cases: [{ n: 8 }, { n: 9 }] };
  const holder = { kind: 'exec', source: { files: {} }, command: { run: 'sleep 600' } };
  const { id: job } = await daemon.job((await daemon.post('jobs', holder)).id, ['running']);
  const save = (changes) => inventTuning(sandbox, { ...tuning, job, ...changes });
  const show = async (changes) => {
    save(changes);
    await dashboard.refresh();
  };

  save({ look: () => null });
  await dashboard.open('#/tunings/1');
  assert.match(await text(main), /Running .*The search goes on.* Best so far – Not started/);

  // No refresh is asked for here: the page's own poll must bring it.
  const early = {
    look: ({ tile }, { n }) => n === 8 && 800 / tile,
    final: { speedup: 4, verdict: 'inconclusive', rounds: 2 },
  };
  save(early);
  await dashboard.card('Time by axis').waitFor();
  assert.match(await headline(dashboard), /Best so far 200 ns n = 8 Over the default – No verdict/);
  assert.equal(await dashboard.card('Heat map').count(), 0);
  const fetched = [];
  dashboard.page.on('request', (request) => fetched.push(request.url()));
  await dashboard.refresh();
  assert.doesNotMatch(fetched.join(), /\/tried/);

  query(sandbox, "UPDATE jobs SET kind = 'tune'");
  await dashboard.press('link', 'Open the job');
  await dashboard.press('link', 'Open the tuning');

  await show({ ...early, job: null });
  assert.match(await text(main), /It was interrupted/);
  await show({ ...early, outcome: 'inconclusive' });
  assert.match(await text(main), /The budget ran out/);
  assert.equal(await dashboard.card('Use the winner').count(), 0);
  await show({ look: (_, { n }) => (n === 8 ? CRASH : 5), outcome: 'failed' });
  assert.match(await text(main), /no configuration that works.* Best – None has worked/);
  await dashboard.assertPresentable();
  await dashboard.choose('Case', 'n = 9');
  assert.match(await headline(dashboard), /Best 5 ns n = 9 .* It is the default/);
});

dashboardTest("a job leads to its tuning's line and table", {}, async (dashboard, { daemon }) => {
  const { id } = await daemon.job((await daemon.post('jobs', tuneJob())).id);
  await dashboard.open(`#/jobs/${id}`);
  await dashboard.press('link', 'Open the tuning');
  assert.match(await headline(dashboard), /The default has no time/);
  assert.match(
    await text(dashboard.card('Failures')),
    /not two"? All have TILE = 2 .* Build failed/,
  );
  assert.match(await text(dashboard.card('Use the winner')), /tuned = twice\/plain TILE=4 step=2/);
  for (const [label, name, content] of [
    ['Download C header', 'twice_plain_tuned.h', /twice_plain_best\(/],
    ['Download JSON', 'twice_plain_tuned.json', /"TILE": ?4/],
  ]) {
    const [download] = await Promise.all([
      dashboard.page.waitForEvent('download'),
      dashboard.click(label),
    ]);
    assert.equal(download.suggestedFilename(), name);
    assert.match(readFileSync(await download.path(), 'utf8'), content);
  }
});

dashboardTest(
  'long axes and any names fit a phone',
  { viewport: PHONE },
  async (dashboard, { sandbox }) => {
    inventTuning(sandbox, {
      name: MARKUP,
      axes: { a: upTo(100), [LONG_NAME]: upTo(100), [MARKUP]: [MARKUP, LONG_NAME] },
      look: ({ a }) => (a > 95 ? { status: 'wrong', reason: MARKUP + LONG_NAME } : 100 + a),
    });
    await dashboard.open('#/tunings/1');
    const labels = await spoken(dashboard);
    assert.equal(labels.length, 400);
    assert.match(labels[1], /^a = 6 to 10, W+ = 1 to 5: 106 ns, .* 50 of 50 tried$/);
    assert.equal((await dashboard.chart()).lines[0].values.length, 100);
    await dashboard.choose('Down', MARKUP);
    await dashboard.navigate(() => cells(dashboard).last().click());
    assert.equal(await dashboard.page.locator('main img').count(), 0);
    await dashboard.assertPresentable();
  },
);

dashboardTest(
  'a benchmark lists its tunings, whose code a first visit does not fetch',
  { demo: true, tolerate: /ERR_FAILED/ },
  async (dashboard) => {
    const { page } = dashboard;
    const fetched = [];
    page.on('request', (request) => fetched.push(request.url()));
    await dashboard.open();
    assert.doesNotMatch(fetched.join(), /tuning/);

    await dashboard.open('#/benchmarks/kernels/stencil');
    await page.route('**', (route) => route.abort());
    await dashboard.press('link', 'Tuning 1: stencil / tiled');
    assert.match(await text(page.locator('main')), /The daemon does not answer/);
    await page.unrouteAll();
    await dashboard.refresh();
    assert.equal((await dashboard.rows('All cases')).length, 2);
    await dashboard.press('link', 'Open the benchmark');
    assert.equal(await page.locator('h1').innerText(), 'stencil');
  },
);
