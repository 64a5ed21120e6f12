// What one user's large request costs the others, at the usual size and at ten times it.
import { once } from 'node:events';
import { appendFileSync, createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { eventually, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { ask, examined, peakMiB } from './stores.js';

const SCALES = (process.env.SCALES ?? '1 10').split(' ').map(Number);
const count = (number) => number.toLocaleString('en');
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

function cpuMs(daemon) {
  const fields = readFileSync(`/proc/${daemon.child.pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return 10 * (Number(fields[11]) + Number(fields[12]));
}

function runLine(commit, day, firstSeries, results) {
  const result = (i) =>
    `{"benchmark":"b${Math.floor(i / 10)}","variant":"v${i % 10}","unit":"us",` +
    `"value":${(99 + 2 * Math.random()).toFixed(3)}}`;
  const head = `"commit":"${commit}","branch":"main","time":${1.6e9 + day * 86400}`;
  return `{${head},"results":[${times(results, (i) => result(firstSeries + i))}]}\n`;
}

/** Written out first, since making them would hold up the requests that are timed. */
function writeLines(sandbox, length, makeLine) {
  const path = sandbox.write('runs.jsonl', '');
  for (let i = 0; i < length; i++) appendFileSync(path, makeLine(i));
  return createReadStream(path);
}

async function* measureCompare(sandbox, scale) {
  const [series, perRun] = [200_000 * scale, 10_000];
  const filler = await sandbox.serve();
  const lines = writeLines(sandbox, (2 * series) / perRun, (i) =>
    runLine('ab'[i % 2], i % 2, Math.floor(i / 2) * perRun, perRun),
  );
  await ask(filler, 'import', lines);
  await examined(filler);
  await filler.stop();

  const daemon = await sandbox.serve();
  const seconds = (await ask(daemon, 'compare?a=a&b=b')) / 1000;
  const peak = peakMiB(daemon);
  yield {
    what: `peak memory, comparing ${count(series)} series`,
    target: 'under 150 MiB',
    measured: `${peak} MiB, in ${seconds.toFixed(1)} s`,
    met: peak < 150,
  };
  const signal = AbortSignal.timeout(300);
  await fetch(`${daemon.url}/api/v1/compare?a=a&b=b`, { signal }).catch(() => {});
  const before = cpuMs(daemon);
  await sleep(3000);
  const after = cpuMs(daemon) - before;
  const what = `CPU after its client has left, ${count(series)} series`;
  yield { what, target: 'under 200 ms', measured: `${after} ms`, met: after < 200 };
}

async function* measureImport(sandbox, daemon, scale) {
  const [results, series, perRun] = [3_000_000 * scale, 3000, 50];
  const runsADay = series / perRun;
  const lines = writeLines(sandbox, results / perRun, (i) => {
    const day = Math.floor(i / runsADay);
    return runLine(`${day}`.padStart(40, 'a'), day / scale, (i % runsADay) * perRun, perRun);
  });
  const start = performance.now();
  let took;
  const importing = ask(daemon, 'import', lines).finally(() => (took = performance.now() - start));
  const waits = [];
  while (!took) {
    waits.push(await ask(daemon, 'runs', '{"results":[{"benchmark":"b","unit":"s","value":1}]}'));
    await sleep(20);
  }
  await importing;
  const slowest = waits.reduce((most, wait) => Math.max(most, wait));
  yield {
    what: `slowest POST during an import of ${count(results)} results`,
    target: 'under 1 s',
    measured:
      `${slowest.toFixed(0)} ms of ${count(waits.length)}; the import took ` +
      `${(took / 1000).toFixed(0)} s and ${peakMiB(daemon)} MiB`,
    met: slowest < 1000,
  };
}

async function* measureSlowExport(sandbox, daemon, scale) {
  const [seconds, bytesASecond] = [60, 100_000];
  const log = join(sandbox.data, 'warptrend.db-wal');
  const [reply] = await once(get(`${daemon.url}/api/v1/export`), 'response');
  const start = performance.now();
  const isOver = () => performance.now() - start > seconds * 1000;
  const read = async () => {
    for await (const piece of reply) {
      if (isOver()) return;
      await sleep((1000 * piece.length) / bytesASecond);
    }
    throw new Error('the export ended early');
  };
  let [most, sent] = [0, 0];
  const write = async () => {
    while (!isOver()) {
      await ask(daemon, 'runs', runLine('later', 2000, (sent++ % 60) * 50, 50));
      most = Math.max(most, existsSync(log) ? statSync(log).size / 2 ** 20 : 0);
    }
  };
  await Promise.all([read(), write()]);
  yield {
    what: `write-ahead log while ${count(3_000_000 * scale)} results are exported at 100 KB/s`,
    target: 'under 64 MiB',
    measured: `${most.toFixed(0)} MiB, with ${count(sent)} runs posted in a minute`,
    met: most < 64,
  };
}

async function* measureTransfers(sandbox, scale) {
  const importer = await sandbox.serve();
  yield* measureImport(sandbox, importer, scale);
  await examined(importer);
  await importer.stop();
  yield* measureSlowExport(sandbox, await sandbox.serve(), scale);
}

/** The daemon's own milliseconds for a job, with that many behind it. */
async function costOfJob(waiting) {
  const MEASURED = 150;
  const sandbox = new Sandbox();
  try {
    const daemon = await sandbox.serve();
    const queue = (script) => {
      const job = { kind: 'exec', device: 'cpu', command: { run: script }, source: { files: {} } };
      return ask(daemon, 'jobs', JSON.stringify(job));
    };
    await queue('sleep 3600');
    for (let i = 0; i < MEASURED + waiting; i++) await queue(printing({ v: 1 }));
    const before = cpuMs(daemon);
    await daemon.post('jobs/1/cancel');
    const isDone = async () => {
      await sleep(100);
      return (await daemon.get(`jobs/${MEASURED + 1}`)).state === 'done';
    };
    await eventually(isDone, 'the jobs', 900);
    return (cpuMs(daemon) - before) / MEASURED;
  } finally {
    await sandbox.close();
  }
}

async function* measureQueue(_, scale) {
  const [few, many] = [500 * scale, 5000 * scale];
  const [short, long] = [await costOfJob(few), await costOfJob(many)];
  yield {
    what: `the daemon's CPU for a job with ${count(many)} queued, over ${count(few)}`,
    target: 'at most 1.2',
    measured: `${(long / short).toFixed(2)} (${long.toFixed(1)} ms, ${short.toFixed(1)} ms)`,
    met: long <= 1.2 * short,
  };
}

export async function* measureSharing() {
  for (const measure of [measureCompare, measureTransfers, measureQueue]) {
    for (const scale of SCALES) {
      const sandbox = new Sandbox();
      try {
        yield* measure(sandbox, scale);
      } finally {
        await sandbox.close();
      }
    }
  }
}
