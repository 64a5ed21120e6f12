// Many jobs and requests at once: for what they leave behind, and under ThreadSanitizer for races.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { build, root } from '../support/harness.js';
import { httpReceiver } from '../support/receivers.js';
import { ask } from './stores.js';

const READS = [
  'series/1',
  'jobs?limit=1',
  'series/999999999',
  'regressions?limit=1',
  'changes?limit=2',
  'runs?limit=1',
  'devices',
];
const JOB = { kind: 'exec', source: { files: { a: '' } }, command: { run: 'true' } };
const RUN = JSON.stringify({ results: [{ benchmark: 'b', unit: 'ns', samples: [1, 2, 3] }] });

async function load(daemon, jobs, requests) {
  let asked = 0;
  const client = async () => {
    for (let i; (i = asked++) < requests;) {
      const path = i % 500 === 1 ? 'overview' : READS[i % READS.length];
      await (i % 100 ? ask(daemon, path) : ask(daemon, 'runs', RUN)).catch((error) => {
        if (!error.message.endsWith('404')) throw error;
      });
    }
  };
  const submitter = async () => {
    for (let done = 0; done < jobs; done += 20) {
      let last;
      for (let i = 0; i < 20; i++) last = await daemon.post('jobs', JOB);
      const { state, error } = await daemon.job(last.id);
      if (state !== 'done') throw new Error(error);
    }
  };
  await Promise.all([submitter(), ...Array.from({ length: 8 }, client)]);
}

/** Once the idle connections have closed. */
async function footprint({ child: { pid } }) {
  await sleep(35_000);
  const kib = readFileSync(`/proc/${pid}/status`, 'utf8').match(/RssAnon:\s*(\d+)/)[1];
  return {
    'MiB of heap and stacks': Math.round(kib / 1024),
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
  };
}

export async function* measureSoak(sandbox) {
  const daemon = await sandbox.serve();
  await load(daemon, 5000, 500_000);
  const half = await footprint(daemon);
  await load(daemon, 5000, 500_000);
  for (const [what, whole] of Object.entries(await footprint(daemon))) {
    yield {
      what: `${what}, halfway and after 10,000 jobs and a million requests`,
      target: 'flat',
      measured: `${half[what]}, ${whole}`,
      met: whole <= half[what] * 1.1 + 1,
    };
  }
}

export async function* measureRaces(sandbox) {
  const cleanups = [];
  const hook = await httpReceiver({ after: (cleanup) => cleanups.push(cleanup) });
  sandbox.program = join(build, 'threads/warptrend');
  sandbox.env.TSAN_OPTIONS = `suppressions=${join(root, 'tests/bench/threads.suppressions')}`;
  sandbox.env.G_SLICE = 'always-malloc';
  const daemon = await sandbox.serve([
    '--config',
    sandbox.write('site.yaml', `channels:\n${hook.channel}`),
  ]);
  const others = async () => {
    for (let i = 0; i < 30; i++) {
      await daemon.post('import', `name,value,unit\nimported,${i + 1},s\n`);
      await daemon.post('channels/test', {});
      await daemon.post(`jobs/${(await daemon.post('jobs', JOB)).id}/cancel`);
      await ask(daemon, 'export');
      await (await fetch(`${daemon.url}/api/v1/events?cursor=0`)).body.cancel();
      daemon.child.kill('SIGHUP');
    }
  };
  await Promise.all([load(daemon, 200, 20_000), others()]);
  const { stderr } = await daemon.stop();
  for (const cleanup of cleanups) cleanup();
  const reports = stderr.match(/WARNING: ThreadSanitizer[^]*?SUMMARY.*/g) ?? [];
  if (reports.length > 0) console.error(reports.join('\n\n'));
  yield {
    what: 'reports in 200 jobs and 20,000 requests',
    target: 'none',
    measured: reports.length,
    met: reports.length === 0,
  };
}
