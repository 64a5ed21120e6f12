// Invented results with round numbers, so that what a page should show can be worked out by eye.
import { after, before, test } from 'node:test';
import { Dashboard, launchBrowser, needsBrowser } from '../support/browser.js';
import { Sandbox } from '../support/harness.js';

export const CPU = 'Example CPU';
export const GPU = 'Example GPU';
export const MARKUP = '<img src=x onerror=alert(1)>';
export const LONG_NAME = 'W'.repeat(500);

let browser;
before(async () => {
  if (!needsBrowser) browser = await launchBrowser();
});
after(() => browser?.close());

/** A test with a daemon of its own that holds `runs`; `body` gets a Dashboard, the daemon and more. */
export function dashboardTest(name, { runs = [], demo = false, config, skip, ...options }, body) {
  test(name, { skip: needsBrowser || skip }, async (t) => {
    const sandbox = new Sandbox(t);
    if (demo) await sandbox.run(['demo', '--no-serve', '--data', sandbox.data]);
    const daemon = await sandbox.serve(
      config ? ['--config', sandbox.write('site.yaml', config)] : [],
    );
    for (const run of runs) await daemon.post('runs', run);
    await Dashboard.visit(browser, daemon.url, options, (dashboard) =>
      body(dashboard, { daemon, sandbox, browser, t }),
    );
  });
}

/** Seven samples with that median; their 95% interval is from 1% below it to 1% above. */
export function samplesAround(median) {
  return [0, 2, -2, 10, -10, 5, -5].map((step) => (median * (1000 + step)) / 1000);
}

function result(variant, params, microseconds, more = {}) {
  const samples = samplesAround(microseconds);
  return { benchmark: 'sum', variant, params, unit: 'us', samples, bytes: 4 * params.n, ...more };
}

function commit(day) {
  return { commit: String(day).repeat(40), branch: 'main', time: `2026-01-0${day}T12:00:00Z` };
}

const LARGE = { n: 1_000_000 };
const SMALL = { n: 1000 };
const ON_CPU = { method: 'monotonic/warm' };
const COLD = { method: 'cupti/cold' };

const PROFILE = {
  check: 'passed',
  phases: { upload: 300, submit: 4, kernel: 10, readback: 8 },
  kernels: [
    {
      name: 'sum_shuffle',
      count: 2,
      total: 10_000,
      median: 5000,
      grid: [132, 2, 1],
      block: [256, 1, 1],
      registers: 32,
      shared_memory: 2048,
    },
  ],
  ranges: [{ name: 'reduce', count: 1, total: 4000, median: 4000, gpu_time: null }],
};

function cpuRun(day) {
  const results = [
    result('scalar', LARGE, 1000, ON_CPU),
    result('simd', LARGE, 200, ON_CPU),
    result('simd', SMALL, 0.25, ON_CPU),
  ];
  return { ...commit(day), device: CPU, results };
}

function gpuRun(day) {
  const crash = day === 3 ? { status: 'crashed', reason: 'illegal address' } : {};
  const wrong = day === 5 ? { status: 'wrong', reason: 'out[0] is 3, expected 4' } : {};
  const results = [
    result('tree', { ...LARGE, block: 128 }, 40, { ...COLD, ...crash }),
    result('tree', { ...LARGE, block: 256 }, 20, COLD),
    result('shuffle', LARGE, 15 - day, { ...COLD, ...PROFILE }),
    result('shuffle', SMALL, 2, { ...COLD, ...wrong }),
  ];
  const environment = { driver: '580.65', compiler: { name: 'nvcc', flags: ['-O3', '-g'] } };
  return { ...commit(day), device: GPU, environment, results };
}

/** Five commits of `sum` on two devices, sent out of order, and a trial that beats them all. */
export const HISTORY = [
  ...[2, 5, 1, 4, 3].flatMap((day) => [cpuRun(day), gpuRun(day)]),
  { ...commit(6), device: GPU, purpose: 'trial', results: [result('shuffle', LARGE, 3, COLD)] },
];

/** A run with `text` wherever a user's words can go. */
export function runNamed(text) {
  const named = { benchmark: text, variant: text, metric: text, method: text };
  const profile = { kernels: [{ name: text }], ranges: [{ name: text }], phases: { [text]: 1 } };
  const params = { [text]: text };
  return {
    project: text,
    commit: text,
    branch: text,
    device: text,
    environment: { [text]: text },
    results: [
      { ...named, ...profile, params, unit: text, samples: samplesAround(5) },
      { ...named, variant: 'failing', params, unit: text, status: 'wrong', reason: text },
    ],
  };
}

const DAY_MS = 864e5;
const NOW = Date.now();

export function daysAgo(days) {
  return new Date(NOW - days * DAY_MS).toISOString();
}

/** A run on main for each of the last `count` nights. `results` gets how many nights ago it was. */
export function nights(count, results, fields = {}) {
  return Array.from({ length: count }, (_, index) => {
    const ago = count - 1 - index;
    const time = daysAgo(ago);
    const commit = `night-${index}`;
    return {
      commit,
      branch: 'main',
      time,
      commit_time: time,
      device: GPU,
      ...fields,
      results: results(ago),
    };
  });
}

export function timed(benchmark, microseconds, fields = {}) {
  return { benchmark, variant: 'a', unit: 'us', value: microseconds, ...fields };
}
