// A network that goes silent and closes nothing. Both ends wait a minute, so it runs beside the rest.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { eventually, Sandbox } from '../support/harness.js';
import { Held } from './held.js';
import { Network } from './network.js';
import { cutConnection } from './processes.js';

test('a silent connection is given up, and a quiet measurement is not', async (t) => {
  const near = new Sandbox(t);
  const network = await Network.start(t, near);
  async function start(name) {
    const held = new Held(await network.add(name), name);
    const child = near.start(['run', held.writeTo(near), '--device', `ssh://${name}/cpu`]);
    await held.started();
    return { held, child };
  }
  const quiet = await start('quiet');
  const silent = await start('silent');

  const [stray] = silent.held.survivors();
  assert.ok(cutConnection(silent.child, 'SIGSTOP'));
  await eventually(() => !silent.held.survivors().includes(stray), 'its processes to end');
  await silent.held.started(2);

  for (const { held, child } of [quiet, silent]) {
    held.release();
    const { code, stderr } = await child.finished;
    assert.equal(code, 0, stderr);
    assert.equal(/was lost/.test(stderr), held === silent.held, stderr);
  }
});
