// How soon pages are drawn on ten million points, and how much a first visit loads.
import { launchBrowser } from '../support/browser.js';
import { Sandbox } from '../support/harness.js';
import { quantile } from './figures.js';
import { fill } from './stores.js';

const ROUNDS = 15;

/** From following a link, with nothing cached, until the page is in place. */
async function visit(browser, url) {
  const context = await browser.newContext();
  const page = await context.newPage();
  await page.goto(url, { waitUntil: 'commit' });
  await page.waitForFunction(() => globalThis.document.querySelector('#page[aria-busy=false]'));
  const figures = await page.evaluate(async () => {
    const time = performance.now();
    await globalThis.document.fonts.ready;
    const entries = performance.getEntries();
    return { time, bytes: entries.reduce((sum, { transferSize = 0 }) => sum + transferSize, 0) };
  });
  await context.close();
  return figures;
}

export async function* measureDashboard(sandbox) {
  const [browser, other] = [await launchBrowser(), new Sandbox()];
  try {
    await fill(sandbox, 10000);
    await other.run(['demo', '--no-serve', '--data', other.data]);
    const [large, demo] = [await sandbox.serve(), await other.serve()];
    const { items } = await large.get('series?benchmark=b7');
    const hide = items
      .slice(1)
      .map(({ id }) => id)
      .join('.');
    const pages = {
      'the overview': ['', ''],
      'a trend of one line of 1,000 points': [
        `benchmarks/default/b7?hide=${hide}`,
        'benchmarks/kernels/sum',
      ],
      'a trend of ten such lines': ['benchmarks/default/b7', 'benchmarks/kernels/sum'],
    };
    let bytes = 0;
    for (const [what, paths] of Object.entries(pages)) {
      const times = [[], []];
      for (let i = 0; i < 2 * ROUNDS; i++) {
        const figures = await visit(browser, `${[large, demo][i % 2].url}/#/${paths[i % 2]}`);
        times[i % 2].push(figures.time);
        bytes ||= figures.bytes;
      }
      const [slow, quick] = times.map((values) => quantile(values, 0.5));
      const measured = `${(slow / quick).toFixed(2)} (${slow.toFixed(0)} ms, ${quick.toFixed(0)} ms)`;
      yield {
        what: `${what}, over the demo's`,
        target: 'at most 1.5',
        measured,
        met: slow <= 1.5 * quick,
      };
    }
    yield {
      what: 'first load',
      target: 'under 250 KB',
      measured: `${Math.round(bytes / 1000)} KB`,
      met: bytes < 250_000,
    };
  } finally {
    await browser.close();
    await other.close();
  }
}
