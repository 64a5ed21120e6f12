// Drives the dashboard in the machine's own Chromium, and holds every page to the same rules.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { chromium } from 'playwright-core';

// The shell comes first: it opens a tab with a fraction of the whole browser's work.
const BROWSER_NAMES = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];
const PATIENCE_MS = 60_000;

const executablePath =
  process.env.CHROMIUM ||
  BROWSER_NAMES.flatMap((name) =>
    process.env.PATH.split(delimiter).map((directory) => join(directory, name)),
  ).find(existsSync);

/** A value for a test's `skip` option. */
export const needsBrowser = !executablePath && 'needs Chromium, on PATH or in $CHROMIUM';

export const PHONE = { width: 375, height: 740 };

export function launchBrowser() {
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** One tab on the dashboard at `url`. */
export class Dashboard {
  /**
   * Runs `use` in a fresh profile, and fails if the page logged an error or spoke to another host.
   * `tolerate` matches the errors that the test provokes; other options are Playwright's.
   */
  static async visit(browser, url, { tolerate, ...options }, use) {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 900 },
      timezoneId: 'UTC',
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const problems = [];
    page.on('pageerror', (error) => problems.push(error.stack));
    page.on('console', (message) => {
      if (message.type() === 'error' && !tolerate?.test(message.text())) {
        problems.push(message.text());
      }
    });
    page.on('request', (request) => {
      if (
        !request
          .url()
          .replace(/^blob:/, '')
          .startsWith(`${url}/`)
      )
        problems.push(`request to ${request.url()}`);
    });

    try {
      await use(new Dashboard(page, url));
    } finally {
      await context.close();
      assert.deepEqual(problems, []);
    }
  }

  constructor(page, url) {
    Object.assign(this, { page, url });
  }

  /** Loads the dashboard anew, as following a link from elsewhere does. */
  async open(hash = '#/') {
    await this.page.goto('about:blank');
    await this.page.goto(`${this.url}/${hash}`);
    await this.drawn();
  }

  drawn() {
    return this.page.locator('#page[aria-busy=false]').waitFor();
  }

  /** Does something that changes the address, and waits until the page has followed. */
  async navigate(action) {
    const change = await this.page.evaluateHandle(() => ({
      seen: new Promise((resolve) => {
        globalThis.addEventListener('hashchange', () => resolve(), { once: true });
      }),
    }));
    await action();
    await change.evaluate(({ seen }) => seen);
    await this.drawn();
  }

  /** Clicks the link or button of that name. */
  press(role, name, within = this.page) {
    return this.navigate(() => within.getByRole(role, { name, exact: true }).click());
  }

  card(name) {
    return this.page.getByRole('region', { name, exact: true });
  }

  /** A card's table, as one object for each row with the columns' titles as keys. */
  rows(name) {
    return this.card(name)
      .locator('table')
      .evaluate((table) => {
        const text = (cell) => cell.innerText.replace(/\s+/g, ' ').trim();
        const titles = [...table.tHead.rows[0].cells].map(text);
        return [...table.querySelectorAll('tbody tr:not(.group)')].map((row) =>
          Object.fromEntries([...row.cells].map((cell, index) => [titles[index], text(cell)])),
        );
      });
  }

  /** What Chart.js has drawn; `pixels` are relative to the canvas. */
  chart() {
    return this.page
      .locator('canvas')
      .first()
      .evaluate((canvas) => {
        const chart = globalThis.Chart.getChart(canvas);
        return {
          scale: chart.scales.y.type,
          ticks: chart.scales.y.ticks.map(({ label }) => label),
          area: chart.chartArea,
          lines: chart.data.datasets.map(({ label, data }, index) => ({
            label,
            positions: data.map(({ x }) => x),
            values: data.map(({ y }) => y),
            pixels: chart.getDatasetMeta(index).data.map(({ x, y, skip }) => ({ x, y, skip })),
          })),
        };
      });
  }

  /** Whether anything is painted within three pixels of a place on the chart. */
  isPainted({ x, y }) {
    return this.page
      .locator('canvas')
      .first()
      .evaluate(
        (canvas, corner) =>
          canvas
            .getContext('2d')
            .getImageData(...corner, 7, 7)
            .data.some(Boolean),
        [x - 3, y - 3],
      );
  }

  /** Fills the fields of the topmost dialog, by label, and presses its first button. */
  async answer(fields) {
    const dialog = this.page.getByRole('dialog').last();
    for (const [label, value] of Object.entries(fields)) {
      const field = dialog.getByLabel(label, { exact: true });
      await (typeof value === 'string' ? field.fill(value) : field.selectOption(value));
    }
    await dialog.getByRole('button').first().click();
  }

  click(name, within = this.page) {
    return within.getByRole('button', { name, exact: true }).click();
  }

  choose(control, label) {
    const select = this.page.getByLabel(control, { exact: true });
    return this.navigate(() => select.selectOption({ label }));
  }

  async signIn(token) {
    await this.click('Sign in');
    await this.answer({ Token: token });
    await this.page.getByRole('button', { name: 'Sign out' }).waitFor();
  }

  /** Has the page ask for news now, as it would within seconds, and waits until it is redrawn. */
  async refresh() {
    await this.page.locator('#page').evaluate((outlet) => {
      globalThis.dispatchEvent(new Event('datachange'));
      return new Promise((resolve) => {
        new globalThis.MutationObserver(resolve).observe(outlet, {
          attributeFilter: ['aria-busy'],
        });
      }).then(() => null);
    });
    await this.drawn();
  }

  /** No serious finding of axe-core, and nothing that sticks out of the window. */
  async assertPresentable() {
    await this.page.evaluate(axe.source);
    const { violations } = await this.page.evaluate(() => globalThis.axe.run());
    const serious = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join('\n')}`);
    assert.deepEqual(serious, [], this.page.url());

    const excess = await this.page
      .locator('html')
      .evaluate((root) => root.scrollWidth - root.clientWidth);
    assert.equal(excess, 0, `${this.page.url()} is wider than the window`);
  }
}
