// No process outlives its job, however it detaches itself and however the job ends.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { eventually, Sandbox } from '../support/harness.js';
import { takeAway } from '../support/hosts.js';

/** A command that leaves a session, a double fork and a child of a session behind, and goes on. */
function scatter(box, last) {
  const list = join(box.dir, 'own/pids');
  const stay = box.write('own/stay.sh', `echo $$ >> ${list}; exec sleep 300`);
  const script = `exec > /dev/null 2>&1
setsid sh ${stay} &
(setsid sh -c 'sh ${stay} &' &)
setsid sh -c 'setsid sh ${stay}; true' &
until [ "$(wc -l < ${list})" = 3 ]; do sleep 0.02; done
${last}`;
  const pids = () => (existsSync(list) ? readFileSync(list, 'utf8').match(/\d+/g) : null) ?? [];
  return {
    args: ['exec', 'e', '--warmup', '0', '--repeat', '1', '--', 'sh', '-c', script],
    script,
    started: () => eventually(() => pids().length === 3, 'three processes'),
    alive: () => pids().filter((pid) => existsSync(`/proc/${pid}`)),
  };
}

const ENDINGS = {
  exits: { last: 'true', code: 0 },
  'is killed': { last: 'kill -KILL $$', code: 6 },
  'kills its keeper': { last: 'kill -KILL $PPID; sleep 300', code: 6 },
};

for (const [ending, { last, code }] of Object.entries(ENDINGS)) {
  test(`a command that ${ending} leaves nothing, even where it cannot be confined`, async (t) => {
    const box = new Sandbox(t);
    takeAway(box, 'namespaces,landlock');
    const { args, started, alive } = scatter(box, last);
    const outcome = await box.run(args);
    await started();
    assert.deepEqual([outcome.code, alive()], [code, []], outcome.stderr);
  });
}

test('nor does a job that is cancelled', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  const { script, started, alive } = scatter(box, 'sleep 300');
  const command = { argv: ['sh', box.write('own/run.sh', script)] };
  const { id } = await daemon.post('jobs', { kind: 'exec', source: { files: { a: '' } }, command });
  await started();
  await daemon.post(`jobs/${id}/cancel`);
  assert.deepEqual([(await daemon.job(id)).state, alive()], ['cancelled', []]);
});

test('nor one whose warptrend is killed', async (t) => {
  const box = new Sandbox(t);
  const { args, started, alive } = scatter(box, 'sleep 300');
  const child = box.start(args);
  await started();
  assert.equal(alive().length, 3);
  child.kill('SIGKILL');
  await eventually(() => alive().length === 0, 'their end', 30);
});
