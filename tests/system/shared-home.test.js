// One data directory that two hosts can reach, as a cluster's homes are.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { result } from '../support/api.js';
import { query } from '../support/database.js';
import { build, Sandbox } from '../support/harness.js';
import { needsRoot, startThrough } from '../support/hosts.js';

const options = { skip: needsRoot };

/** Another kernel, with the data directory of `box`. */
function otherHost(t, box) {
  const host = new Sandbox(t, { WARPTREND_DATA: box.data });
  const boot = host.write('boot_id', `${randomUUID()}\n`);
  const script = `mount --bind ${boot} /proc/sys/kernel/random/boot_id && exec "$0" "$@"`;
  startThrough(host, `unshare -m sh -c '${script}'`);
  host.store = (name) => host.run(['import', host.write('a.csv', `name,value,unit\n${name},1,s`)]);
  return host;
}

function overNfs(host) {
  host.env.LD_PRELOAD = join(build, 'libnetwork.so');
  host.env.ASAN_OPTIONS = `${host.env.ASAN_OPTIONS ?? ''}:verify_asan_link_order=0`;
  return host;
}

test('a write-ahead log is never shared with another host', options, async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  const others = [otherHost(t, box), overNfs(otherHost(t, box))];
  for (const host of others) {
    assert.match((await host.store('a')).stderr, /another host is using .*--server/);
  }
  assert.deepEqual((await daemon.get('runs')).items, []);
  await daemon.stop('SIGKILL');
  for (const host of others) assert.equal((await host.store('a')).code, 0);
});

test('on NFS there is no such log, and hosts write side by side', options, async (t) => {
  const box = overNfs(new Sandbox(t));
  const daemon = await box.serve();
  const hosts = [1, 2, 3].map(() => overNfs(otherHost(t, box)));
  const outcomes = await Promise.all([
    ...hosts.map((host, i) => host.store(`b${i}`)),
    daemon.post('runs', { results: [result()] }).then(() => ({ code: 0 })),
  ]);
  for (const { code, stderr } of outcomes) assert.equal(code, 0, stderr);
  assert.equal((await daemon.get('series')).items.length, 4);
  assert.equal((await daemon.get('export?format=csv')).split('\r\n').length, 6);
  assert.equal(query(box, 'PRAGMA journal_mode'), 'delete');
  assert.ok(!existsSync(join(box.data, 'warptrend.db-shm')));

  const fileServer = otherHost(t, box);
  assert.match((await fileServer.store('a')).stderr, /another host is using/);
});
