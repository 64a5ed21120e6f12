// Measures the performance targets: main.js [TOPIC...]. Exits 1 if one is missed.
import { cpus, loadavg } from 'node:os';

import { Sandbox } from '../support/harness.js';
import { measureBackfill } from './backfill.js';
import { measureComparison } from './comparison.js';
import { measureCpuTiming } from './cpu.js';
import { measureDashboard } from './dashboard.js';
import { measureDetector } from './detector.js';
import { measureExecutors } from './executors.js';
import { measureIdleDaemon } from './idle.js';
import { measureKills } from './kills.js';
import { measureLimits } from './limits.js';
import { measurePython } from './python.js';
import { measureSharing } from './sharing.js';
import { measureRaces, measureSoak } from './soak.js';
import { measureStore, measureTraceImport } from './store.js';
import { measureSuite } from './suite.js';
import { measureTracing } from './tracing.js';
import { measureTuning } from './tuning.js';
import { measureYears } from './years.js';

/** A topic's `measure` takes a sandbox, and yields rows: `{what, target, measured, met}`. */
const TOPICS = {
  cpu: { title: 'CPU timing against Google Benchmark', measure: measureCpuTiming },
  comparison: { title: 'The comparison, under load', measure: measureComparison },
  python: { title: 'Python benchmarks', measure: measurePython },
  detector: { title: 'The detector', measure: measureDetector },
  backfill: { title: 'A backfill', measure: measureBackfill },
  store: { title: 'Ten million points', measure: measureStore },
  import: { title: 'Importing a trace', measure: measureTraceImport },
  sharing: { title: 'Large requests beside small ones', measure: measureSharing },
  dashboard: { title: 'The dashboard', measure: measureDashboard },
  tracing: { title: 'Tracing', measure: measureTracing },
  suite: { title: 'The suite on the CPU', measure: measureSuite },
  tuning: { title: 'Tuning a matrix product', measure: measureTuning },
  idle: { title: 'The idle daemon', measure: measureIdleDaemon },
  executors: { title: 'Other machines, over SSH', measure: measureExecutors },
};

const PERFORMANCE = Object.keys(TOPICS);
Object.assign(TOPICS, {
  years: { title: 'Simulated years', measure: measureYears },
  kills: { title: 'Killing the daemon', measure: measureKills },
  soak: { title: 'A long load', measure: measureSoak },
  races: { title: 'ThreadSanitizer', measure: measureRaces },
  limits: { title: 'Large input', measure: measureLimits },
});

const chosen = process.argv.length > 2 ? process.argv.slice(2) : PERFORMANCE;
if (!chosen.every((name) => Object.hasOwn(TOPICS, name))) {
  console.error(`the topics are: ${Object.keys(TOPICS).join(', ')}`);
  process.exit(2);
}

const processors = cpus();
console.log(`${processors.length} × ${processors[0].model}; load ${loadavg()[0].toFixed(1)}`);

for (const name of chosen) {
  const { title, measure } = TOPICS[name];
  console.log(`\n## ${title}\n\n| What | Target | Measured | |\n|---|---|---|---|`);
  const sandbox = new Sandbox();
  try {
    for await (const { what, target, measured, met } of measure(sandbox)) {
      console.log(`| ${what} | ${target} | ${measured} | ${met ? 'met' : 'MISSED'} |`);
      if (!met) process.exitCode = 1;
    }
  } finally {
    await sandbox.close();
  }
}
