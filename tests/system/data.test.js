// Backups, migrations, retention, pushing, a full disk, and a GPU that has fallen off.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertProblem, result } from '../support/api.js';
import { gpuBenchmark, GpuSandbox } from '../support/gpu.js';
import { eventually, needsToolkit, root, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { httpReceiver } from '../support/receivers.js';

const sqlite = (path, input) => execFileSync('sqlite3', [path], { input, encoding: 'utf8' }).trim();
const source = (time) => ({ files: { 'run.sh': printing({ v: time }) } });

/** A campaign whose attempts 0, 1 and 2 all have builds. */
async function improveTwice(daemon) {
  const finish = async (path, body) => daemon.job((await daemon.post(path, body)).id);
  await finish('campaigns', {
    name: 'c',
    source: source(8),
    command: { run: 'sh run.sh' },
    editable: ['run.sh'],
  });
  for (const time of [4, 2])
    await finish('campaigns/c/attempts', { source: source(time), message: `${time}` });
}

test('a backup of a running daemon restores its results, sources and builds', async (t) => {
  const [box, other] = [new Sandbox(t), new Sandbox(t)];
  const daemon = await box.serve(['--config', box.write('site.yaml', 'files: elsewhere')]);
  await improveTwice(daemon);
  const file = join(box.dir, 'backup.tar');
  assert.equal((await box.run(['backup', 'backup.tar'])).code, 0);
  assert.equal((await box.run(['backup', join(box.data, 'warptrend.db')])).code, 2);
  assert.match((await box.run(['restore', file])).stderr, /has a database/);

  other.write('cut.tar', readFileSync(file).subarray(0, 20000));
  assert.match((await other.run(['restore', 'cut.tar'])).stderr, /not a whole backup/);
  assert.equal((await other.run(['restore', file])).code, 0);
  const restored = await other.serve();
  for (const path of ['series', 'campaigns/c', 'campaigns/c/attempts/1/source']) {
    assert.deepEqual(await restored.get(path), await daemon.get(path));
  }
  const { stderr, comparisons } = await other.json(['compare', 'c:0', 'c:2']);
  assert.equal(comparisons[0].ratio, 0.25);
  assert.doesNotMatch(stderr, /rebuilt/);
});

test('a migration backs up first, and is all or nothing', async (t) => {
  const box = new Sandbox(t);
  mkdirSync(box.data);
  const database = join(box.data, 'warptrend.db');
  const [first] = readdirSync(join(root, 'schema')).sort();
  const schema = readFileSync(join(root, 'schema', first), 'utf8');
  sqlite(database, `${schema}; PRAGMA user_version = 1; CREATE TABLE site (in_the_way);`);
  assert.equal((await box.run(['regressions'])).code, 6);
  assert.equal(
    sqlite(
      database,
      "PRAGMA user_version; SELECT count(*) FROM sqlite_master WHERE name = 'campaigns';",
    ),
    '1\n0',
  );

  sqlite(database, 'DROP TABLE site');
  assert.equal((await box.run(['regressions'])).code, 0);
  assert.equal(
    sqlite(`${database}.version-1`, 'PRAGMA user_version; PRAGMA integrity_check;'),
    '1\nok',
  );

  sqlite(database, 'PRAGMA user_version = 999');
  const before = readFileSync(database);
  assert.match((await box.run(['serve'])).stderr, /from a newer warptrend/);
  assert.ok(before.equals(readFileSync(database)));
});

test('retention drops old logs and builds, but not those of a baseline or a best', async (t) => {
  const box = new Sandbox(t);
  const first = await box.serve();
  await improveTwice(first);
  await first.stop();
  const database = join(box.data, 'warptrend.db');
  const builds = sqlite(database, 'SELECT directory FROM checkpoints ORDER BY id')
    .split('\n')
    .map((name) => join(box.data, 'checkpoints', name));
  const [old, recent] = ['old', 'recent'].map((name) => box.write(`data/traces/${name}`, 'x'));
  for (const path of [...builds, old]) utimesSync(path, 1, 1);
  sqlite(database, 'UPDATE jobs SET finished = 1 WHERE id = 1');

  const daemon = await box.serve();
  await eventually(async () => (await daemon.get('jobs/1/log')).items.length === 0, 'the sweep');
  assert.deepEqual([...builds, old, recent].map(existsSync), [true, false, true, false, true]);
  const { stderr, comparisons } = await box.json(['compare', 'c:0', 'c:1']);
  assert.deepEqual([comparisons[0].ratio, /rebuilt/.test(stderr)], [0.5, true]);

  await daemon.stop();
  utimesSync(recent, Date.now() / 1000 - 3600, Date.now() / 1000 - 3600);
  await box.serve(['--config', box.write('site.yaml', 'retention: {gigabytes: 0}')]);
  await eventually(() => !existsSync(recent), 'the sweep by size');
});

test('runs are kept until a server has them, and are stored once', async (t) => {
  const [runner, server] = [new Sandbox(t), new Sandbox(t)];
  let daemon = await server.serve();
  const { url } = daemon;
  const env = {
    WARPTREND_TOKEN: (await daemon.post('tokens', { name: 'ci', role: 'submit' })).token,
  };
  const push = (to = url) => runner.json(['push', '--server', to], { env });
  await daemon.stop();
  const { results } = await runner.json(['exec', 'job', '--repeat', '3', '--', 'true']);
  assert.equal((await push()).code, 6);

  daemon = await server.serve(['--listen', new URL(url).host]);
  assert.deepEqual(
    [(await push()).pushed, (await push()).pushed, (await push(`${url}/`)).pushed],
    [1, 0, 1],
  );
  assert.equal((await daemon.get('runs')).items.length, 1);
  assert.deepEqual((await daemon.get('results/1')).samples, results[0].samples);
});

const needsMounts = spawnSync('unshare', ['-rm', 'true']).status !== 0 && 'needs user namespaces';

test(
  'on a full disk writes are refused, reads go on, and it recovers',
  { skip: needsMounts },
  async (t) => {
    const box = new Sandbox(t);
    mkdirSync(box.data);
    const script = `#!/bin/sh\nexec unshare -rm sh -c 'mount -t tmpfs -o size=4m none ${box.data} && exec "$0" "$@"' ${box.program} "$@"`;
    box.program = box.write('on-small-disk', script, { mode: 0o755 });
    const child = box.start(['serve', '--listen', '127.0.0.1:0']);
    box.data = `/proc/${child.pid}/root${box.data}`;
    const daemon = await box.attach(child);
    const write = () =>
      daemon.request('POST', 'runs', { results: [result({ samples: Array(2000).fill(1) })] });
    assert.equal((await write()).status, 201);

    const ballast = join(box.data, 'ballast');
    assert.throws(() => writeFileSync(ballast, Buffer.alloc(4 << 20)), /ENOSPC/);
    assertProblem(await write(), 507, /disk .* is full/);
    const reads = await Promise.all(
      Array.from({ length: 16 }, () => daemon.get('series/1/points')),
    );
    assert.ok(reads.every(({ items }) => items.length === 1));

    rmSync(ballast);
    assert.equal((await write()).status, 201);
    assert.equal((await daemon.get('series/1/points')).items.length, 2);
  },
);

test(
  'a GPU that fails its probe is set aside until it passes',
  { skip: needsToolkit },
  async (t) => {
    const box = new GpuSandbox(t);
    const hook = await httpReceiver(t);
    const daemon = await box.serve([
      '--config',
      box.write('site.yaml', `channels:\n${hook.channel}`),
    ]);
    const queue = async () =>
      (
        await daemon.post('jobs', {
          benchmark: gpuBenchmark('spin.cu'),
          variants: ['plain'],
          max_time: 0.01,
        })
      ).id;
    const isAside = async () => (await daemon.get('devices')).items[1].set_aside ?? false;
    const titles = async () =>
      (await daemon.get('messages')).items.map(({ title }) => title).join();

    box.set('hang', 1);
    const hung = await queue();
    await eventually(() => box.events('hang').length > 0, 'the hang');
    box.set('fallen-off', 1);
    await daemon.post(`jobs/${hung}/cancel`);
    assert.match((await daemon.job(await queue())).error, /is set aside: .*cudaError/);
    assert.deepEqual([await isAside(), /is set aside/.test(await titles())], [true, true]);

    box.set('fallen-off', 0);
    assert.equal((await daemon.job(await queue())).state, 'done');
    assert.deepEqual([await isAside(), /back in use/.test(await titles())], [false, true]);
  },
);
