// Every user of a host agrees on a device's lock, whatever the host and its file systems are like.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';

import { eventually, Sandbox } from '../support/harness.js';
import { handOver, needsRoot, runAsNobody, startThrough } from '../support/hosts.js';
import { Project } from '../support/programs.js';

const waiting = (child) =>
  eventually(() => child.output.stderr.includes('waiting for another'), 'it to wait', 30);

/** A script that goes on until the test lets it end. */
function holding(box) {
  const [started, go] = ['started', 'go'].map((name) => join(box.dir, name));
  return {
    script: `touch ${started}; until [ -e ${go} ]; do sleep 0.05; done`,
    started: () => eventually(() => existsSync(started), 'the holder', 30),
    release: () => box.write('go', ''),
  };
}

/** The files on which a process has an exclusive flock, and whether each is open for writing. */
function exclusiveLocks(pid) {
  const entries = readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    const info = readFileSync(`/proc/${pid}/fdinfo/${fd}`, 'utf8');
    const isWritable = parseInt(info.match(/flags:\s*(\d+)/)[1], 8) % 4 !== 0;
    const name = basename(readlinkSync(`/proc/${pid}/fd/${fd}`));
    return /FLOCK.*WRITE/.test(info) ? [[name, isWritable]] : [];
  });
  return Object.fromEntries(entries);
}

test('locks are on files open for writing, as NFS demands', { skip: needsRoot }, async (t) => {
  const box = new Sandbox(t);
  const project = new Project(box);
  box.write('warptrend-cpu.lock', '', { mode: 0o444 });
  runAsNobody(box);
  handOver(box);
  await project.start();
  const { script, started, release } = holding(box);
  project.edit({ only: 50 }, { more: script });
  const child = box.start(['opt', 'try', '-m', 'held'], project.options);
  await started();
  const locks = exclusiveLocks(child.pid);
  release();
  assert.deepEqual(locks, { 'warptrend-cpu.lock': true, 'warptrend-campaign-1.lock': true });
  assert.equal((await child.finished).code, 0);
});

test("another user's read-only lock file still excludes", { skip: needsRoot }, async (t) => {
  const box = new Sandbox(t);
  const path = box.write('warptrend-cpu.lock', '', { mode: 0o444 });
  runAsNobody(box);
  const holder = spawn('flock', [path, '-c', 'echo held; cat']);
  t.after(() => holder.stdin.end());
  await once(holder.stdout, 'data');
  const child = box.start(['exec', 'e', '--', 'true']);
  await waiting(child);
  holder.stdin.end();
  assert.equal((await child.finished).code, 0);
});

test("where /run/lock is root's alone, root waits for a user", { skip: needsRoot }, async (t) => {
  const [first, second] = [1, 2].map(() => new Sandbox(t, { WARPTREND_LOCK_DIR: '' }));
  const [runLock, shm] = ['run-lock', 'shm'].map((name) => join(first.dir, name));
  mkdirSync(runLock, { mode: 0o755 });
  mkdirSync(shm);
  const mounts = `chmod 1777 ${shm} && mount --bind ${runLock} /run/lock && mount --bind ${shm} /dev/shm`;
  runAsNobody(second);
  for (const box of [first, second])
    startThrough(box, `unshare --mount sh -c '${mounts} && exec "$@"' sh`);

  const alone = await second.run(['exec', 'e', '--', 'true']);
  assert.equal(alone.code, 0, alone.stderr);
  const { script, started, release } = holding(second);
  const user = second.start(['exec', 'e', '--', 'sh', '-c', script]);
  await started();
  const root = first.start(['exec', 'e', '--', 'true']);
  await waiting(root);
  release();
  assert.deepEqual([(await user.finished).code, (await root.finished).code], [0, 0]);
});
