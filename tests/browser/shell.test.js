// What holds on every page: accessibility, themes, the keyboard, errors and users' text.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, get } from 'node:http';
import { Dashboard, PHONE } from '../support/browser.js';
import { dashboardTest, HISTORY, LONG_NAME, MARKUP, runNamed } from './fixtures.js';

const SUM = '#/benchmarks/default/sum';

const SCREENS = {
  light: { colorScheme: 'light' },
  dark: { colorScheme: 'dark' },
  phone: { viewport: PHONE },
};

/** Follows links from the front page to a result, and calls `check` on each page. */
async function tour(dashboard, check) {
  const follow = (link) => dashboard.navigate(() => link.click());
  await dashboard.open();
  await check();
  await follow(dashboard.card('Benchmarks').getByRole('link').first());
  await check();
  await dashboard.press('button', 'Table');
  await check();
  await follow(
    dashboard.card('Variants').locator('tr', { hasText: 'OK' }).getByRole('link').last(),
  );
  await check();
}

for (const [name, screen] of Object.entries(SCREENS)) {
  dashboardTest(`every page is accessible: ${name}`, screen, async (dashboard, { daemon }) => {
    await dashboard.open();
    await dashboard.assertPresentable();
    for (const run of HISTORY) await daemon.post('runs', run);
    await tour(dashboard, () => dashboard.assertPresentable());
  });
}

for (const [name, text] of Object.entries({ markup: MARKUP, punctuation: 'a/b?c=1&d#%20 +µ' })) {
  dashboardTest(`${name} in names stays text`, { runs: [runNamed(text)] }, (dashboard) =>
    tour(dashboard, async () => {
      const main = dashboard.page.locator('main');
      assert.ok((await main.textContent()).includes(text));
      assert.equal(await main.locator('img').count(), 0);
    }),
  );
}

for (const viewport of [PHONE, { width: 920, height: 700 }, { width: 1280, height: 900 }]) {
  dashboardTest(
    `names of 500 characters fit in ${viewport.width} pixels`,
    { runs: [runNamed(LONG_NAME)], viewport },
    (dashboard) => tour(dashboard, () => dashboard.assertPresentable()),
  );
}

dashboardTest('the keyboard keeps its place', { runs: HISTORY }, async (dashboard) => {
  const { page } = dashboard;
  const focused = () => page.evaluate(() => document.activeElement.textContent);
  const activate = async (label) => {
    for (let presses = 0; (await focused()) !== label; presses++) {
      assert.ok(presses < 30, `Tab does not reach "${label}"`);
      await page.keyboard.press('Tab');
    }
    await dashboard.navigate(() => page.keyboard.press('Enter'));
  };

  await dashboard.open();
  await activate('sum');
  assert.equal(await page.locator('h1:focus').innerText(), 'sum');
  await activate('Linear');
  assert.equal((await dashboard.chart()).scale, 'linear');
  assert.equal(await focused(), 'Linear');
});

dashboardTest('a chosen theme outlasts a reload', { colorScheme: 'dark' }, async (dashboard) => {
  const button = dashboard.page.getByRole('button', { name: 'Dark theme' });
  await dashboard.open();
  assert.equal(await button.getAttribute('aria-pressed'), 'true');
  await button.click();
  await dashboard.open();
  assert.equal(await dashboard.page.locator('html').getAttribute('data-theme'), 'light');
});

dashboardTest('what does not exist is not found', { tolerate: /404/ }, async (dashboard) => {
  for (const hash of ['#/nowhere', '#/benchmarks/default/100%', '#/results/99']) {
    await dashboard.open(hash);
    assert.equal(await dashboard.page.locator('h1').innerText(), 'Not found', hash);
  }
  await dashboard.assertPresentable();
});

dashboardTest(
  'a failed request shows its cause, and the page recovers',
  { runs: HISTORY, tolerate: /500/ },
  async (dashboard) => {
    const { page } = dashboard;
    await page.route(/\/points\?/, (route) =>
      route.fulfill({ status: 500, json: { detail: 'the disk is full' } }),
    );
    await dashboard.open(SUM);
    assert.match(await page.locator('main').innerText(), /the disk is full\s+Try again/);

    await page.unrouteAll();
    assert.equal((await dashboard.rows('Variants')).length, 5);
  },
);

dashboardTest('it works under a sub-path', { runs: HISTORY }, async (_, { daemon, browser, t }) => {
  const proxy = createServer((request, response) => {
    if (!request.url.startsWith('/perf/')) return response.writeHead(404).end();
    get(daemon.url + request.url.slice('/perf'.length), (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
  }).listen(0, '127.0.0.1');
  t.after(() => proxy.close());
  await once(proxy, 'listening');

  const url = `http://127.0.0.1:${proxy.address().port}/perf`;
  await Dashboard.visit(browser, url, {}, async (dashboard) => {
    await dashboard.open(SUM);
    assert.equal((await dashboard.chart()).lines.length, 5);
  });
});
