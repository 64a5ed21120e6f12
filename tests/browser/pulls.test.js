// The pages that a pull request's comment links to.
import assert from 'node:assert/strict';

import { Dashboard } from '../support/browser.js';
import { MockGitHub } from '../support/github.js';
import { printing } from '../support/programs.js';
import { FORK, Gated } from '../support/pulls.js';
import { dashboardTest, MARKUP } from './fixtures.js';

dashboardTest("a status links to its gate's cases", {}, async (unused, { browser, t }) => {
  const base = { 'run.sh': printing({ naive: 400, tiled: 100, gone: 10 }) };
  const gated = await Gated.start(t, () => MockGitHub.start(t), { base });
  const { forge } = gated;
  const head = gated.commit({ 'run.sh': printing({ naive: 400, tiled: 125 }) });
  const number = forge.openPull({ head, title: 'Use larger tiles' });
  forge.openPull({ head: gated.change('unread', 100), title: MARKUP, ...FORK });
  const daemon = await gated.serve();
  await gated.comment(number, /: some cases are missing/);

  await Dashboard.visit(browser, daemon.url, { tolerate: /401/ }, async (dashboard) => {
    const rows = async (card) =>
      (await dashboard.rows(card)).map((row) => Object.values(row).join());
    await dashboard.open(new URL((await gated.status(head)).url).hash);
    await dashboard.assertPresentable();
    const link = dashboard.page.getByRole('link', { name: 'pull request #1' });
    assert.equal(await link.getAttribute('href'), `${forge.url}/team/kernels/pull/1`);
    assert.match((await rows('Cases without a ratio')).join(), /gone.*Missing/);
    assert.match((await rows('work')).join(), /tiled.*Slower.*naive/);

    await dashboard.open('#/jobs');
    await dashboard.assertPresentable();
    const [waiting, refused] = await rows('Pull requests of w');
    assert.ok(waiting.includes(MARKUP) && waiting.includes('Needs approval'), waiting);
    assert.match(refused, /#1 Use larger tiles.*Not passed/);
  });
});
