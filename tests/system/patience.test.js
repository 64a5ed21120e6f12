// Waits that outlast the daemon's usual 30 seconds. They run side by side, since each takes that long.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { result } from '../support/api.js';
import { holdWriteLock, query } from '../support/database.js';
import { eventually, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';

const LONGER_THAN_USUAL_MS = 34_000;

/** An export that is larger than the sockets' buffers, of which only the start has been read. */
async function pausedExport(daemon) {
  const notes = Array(500).fill('n'.repeat(4000));
  for (let run = 0; run < 16; run++) await daemon.post('runs', { results: [result({ notes })] });
  const [reply] = await once(get(`${daemon.url}/api/v1/export`), 'response');
  await once(reply, 'readable');
  return reply;
}

async function readLines(reply) {
  const text = Buffer.concat(await reply.toArray()).toString();
  return text.trimEnd().split('\n').map(JSON.parse);
}

describe('patience', { concurrency: true }, () => {
  test('a measurement and its log are kept while someone holds the database', async (t) => {
    const box = new Sandbox(t);
    const daemon = await box.serve();
    const [started, go] = [join(box.dir, 'started'), join(box.dir, 'go')];
    const script = `touch ${started}; until [ -e ${go} ]; do sleep 0.05; done; echo kept >&2`;
    const source = { files: { 'run.sh': `${script}\n${printing({ v: 7 })}` } };
    const command = { run: 'sh run.sh' };
    const { id } = await daemon.post('jobs', { kind: 'exec', source, command });
    await eventually(() => existsSync(started), 'the job');
    const release = await holdWriteLock(t, box);
    box.write('go', '');
    await sleep(LONGER_THAN_USUAL_MS);
    assert.equal((await daemon.get(`jobs/${id}`)).state, 'running');

    await release();
    const job = await daemon.job(id);
    assert.deepEqual([job.state, job.result.results[0].status], ['done', 'ok']);
    assert.match(JSON.stringify(await daemon.get(`jobs/${id}/log`)), /kept/);
  });

  test('an export outwaits its reader, is of one moment, and pins no log', async (t) => {
    const box = new Sandbox(t);
    const daemon = await box.serve();
    const reply = await pausedExport(daemon);
    await daemon.post('runs', { results: [result({ variant: 'later' })] });
    await daemon.post('results/16/exclude', { reason: 'later' });
    await daemon.post('benchmarks/rename', { from: 'sum', to: 'later' });
    await sleep(LONGER_THAN_USUAL_MS);
    assert.equal(query(box, 'PRAGMA wal_checkpoint(TRUNCATE)', 0), '0|0|0');

    const lines = await readLines(reply);
    assert.equal(lines.filter((line) => line.results).length, 16);
    assert.equal(lines.at(-1).end, true);
    assert.doesNotMatch(JSON.stringify(lines), /later/);
  });

  test('an export breaks off, and never ends as if whole, if its runs are removed', async (t) => {
    const daemon = await new Sandbox(t).serve();
    const reply = await pausedExport(daemon);
    await daemon.post('runs/16/remove', { confirm: true });
    await assert.rejects(readLines(reply), /aborted/);
  });
});
