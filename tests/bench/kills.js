// The daemon is killed at random moments while it ingests, runs jobs and sends alerts.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { eventually } from '../support/harness.js';
import { httpReceiver } from '../support/receivers.js';

const KILLS = Number(process.env.KILLS ?? 200);

/** Children inherit the sandbox's data directory in their environment. */
function survivors(sandbox) {
  const isOurs = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(sandbox.data);
    } catch {
      return false;
    }
  };
  return readdirSync('/proc').filter((name) => /^\d+$/.test(name) && isOurs(name));
}

/** Each project passes once and then fails, which is one alert. */
async function ingest(daemon, tally) {
  for (;;) {
    const project = `p${tally.started++}`;
    for (const status of ['ok', 'wrong']) {
      const results = [{ benchmark: 'b', unit: 'ns', status, value: 1 }];
      await daemon.post('runs', { id: `${project} ${status}`, project, commit: status, results });
      tally.runs.push(`${project} ${status}`);
    }
    tally.alerts.push(project);
    await sleep(40);
  }
}

async function work(daemon) {
  for (let i = 0; ; i++) {
    const command = {
      kind: 'exec',
      source: { files: { a: '' } },
      command: { run: 'sleep 600 & sleep 0.1' },
    };
    const file = { benchmark: 'sum', params: { n: 4096 }, variants: ['simd'], max_time: 0.05 };
    await daemon.job((await daemon.post('jobs', i % 2 ? file : command)).id);
  }
}

export async function* measureKills(sandbox) {
  const cleanups = [];
  const hook = await httpReceiver({ after: (cleanup) => cleanups.push(cleanup) });
  const config = ['--config', sandbox.write('site.yaml', `channels:\n${hook.channel}`)];
  const tally = { started: 0, runs: [], alerts: [] };
  let [orphaned, withChildren] = [0, 0];
  for (let kill = 0; kill < KILLS; kill++) {
    const daemon = await sandbox.serve(config);
    const load = Promise.allSettled([ingest(daemon, tally), work(daemon)]);
    await sleep(Math.random() * 700);
    withChildren += survivors(sandbox).length > 1;
    await daemon.stop('SIGKILL');
    await load;
    await eventually(() => survivors(sandbox).length === 0, 'children', 3).catch(() => orphaned++);
  }

  const daemon = await sandbox.serve(config);
  const untold = () => {
    const told = new Set(hook.messages().map(({ project }) => project));
    return tally.alerts.filter((project) => !told.has(project)).length;
  };
  await eventually(() => untold() === 0, 'the alerts').catch(() => {});
  await daemon.stop();
  for (const cleanup of cleanups) cleanup();

  const sqlite = (sql) =>
    execFileSync('sqlite3', [join(sandbox.data, 'warptrend.db'), sql], { encoding: 'utf8' }).trim();
  const stored = new Set(sqlite('SELECT key FROM runs').split('\n'));
  const losses = {
    [`acknowledged runs lost in ${KILLS} kills`]: [
      tally.runs.filter((id) => !stored.has(id)).length,
      tally.runs.length,
    ],
    'alerts lost': [untold(), tally.alerts.length],
    'kills that left a child, of those that found one': [orphaned, withChildren],
  };
  for (const [what, [lost, all]] of Object.entries(losses)) {
    yield { what, target: 'none', measured: `${lost} of ${all}`, met: lost === 0 && all > 0 };
  }
  const integrity = sqlite('PRAGMA integrity_check; PRAGMA foreign_key_check');
  yield { what: 'integrity check', target: 'ok', measured: integrity, met: integrity === 'ok' };
}
