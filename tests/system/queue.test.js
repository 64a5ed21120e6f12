// Jobs that hang, crash, are cancelled or lose their process, and the device locks between them.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertAllOk, assertStatus, BRIEFLY, runSource, twice } from '../support/benchmarks.js';
import { query } from '../support/database.js';
import { eventually, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { Watched } from '../support/watched.js';

// Every wait ends by itself, so that a failed test leaves no process behind for long.
const HELPERS = `#include <stdio.h>
  #include <stdlib.h>
  #include <unistd.h>
  static void note_pid(const char *name, int pid) {
    FILE *file = fopen(name, "w");
    fprintf(file, "%d\\n", pid);
    fclose(file);
  }
  static void leave_child(const char *name) {
    const int pid = fork();
    if (pid == 0) execlp("sleep", "sleep", "300", (char *)NULL);
    note_pid(name, pid);
  }`;

function isAlive(pid) {
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch (error) {
    if (error.code !== 'ENOENT' && error.code !== 'ESRCH') throw error;
    return false;
  }
}

function notedPid(sandbox, name) {
  const path = join(sandbox.dir, name);
  return eventually(() => existsSync(path) && Number(readFileSync(path, 'utf8')), name);
}

const death = (pid) => eventually(() => !isAlive(pid), `process ${pid} to end`, 30);

const request = (benchmark) => ({ benchmark, device: 'cpu', max_time: 0.001, timeout: 600 });

/** A benchmark that stays in its set-up until `open` is called. */
function gated(sandbox) {
  const bottom = `WT_SETUP(twice, plain) {
    leave_child("child.pid");
    note_pid("worker.pid", getpid());
    for (int i = 0; i < 30000 && access("open", F_OK) != 0; i++) usleep(10000);
  }`;
  const file = sandbox.write('gated.c', twice({ top: HELPERS, bottom }));
  const entered = async () => {
    sandbox.write('worker.pid', '');
    return [await notedPid(sandbox, 'worker.pid'), await notedPid(sandbox, 'child.pid')];
  };
  return { file, entered, open: () => sandbox.write('open', '') };
}

/** Queues the gated benchmark and a plain one behind it, and waits until the first has begun. */
async function busyDaemon(t) {
  const sandbox = new Sandbox(t);
  const daemon = await sandbox.serve();
  const gate = gated(sandbox);
  const entered = gate.entered();
  const running = await daemon.post('jobs', request(gate.file));
  const queued = await daemon.post('jobs', request(sandbox.write('twice.c', twice())));
  return { sandbox, daemon, gate, running, queued, pids: await entered };
}

async function assertDone(daemon, { id }) {
  const job = await daemon.job(id);
  assert.equal(job.state, 'done', job.error);
  assertStatus(job.result.results[0], 'ok');
  return job;
}

test('a variant that crashes is recorded, its children die, and the rest run', async (t) => {
  const sandbox = new Sandbox(t);
  const source = twice({
    top: HELPERS,
    variants: {
      aborts: 'leave_child("aborts.pid"); fputs("last words\\n", stderr); abort();',
      exits: '_exit(0);',
      fails: 'wt_fail(run, "status %d", 7);',
      forks: 'compute(p);',
    },
    bottom: 'WT_SETUP(twice, forks) { leave_child("forks.pid"); }',
  });
  const { code, of } = await runSource(sandbox, source);
  assert.equal(code, 6);
  assertStatus(of.aborts, 'crashed', /signal 6 .* after printing: last words/);
  assertStatus(of.exits, 'crashed', /exited with status 0/);
  assertStatus(of.fails, 'crashed', /^status 7$/);
  assertStatus(of.forks, 'ok');
  await death(await notedPid(sandbox, 'aborts.pid'));
  await death(await notedPid(sandbox, 'forks.pid'));
});

test('a variant that hangs is killed with its children, however much it prints', async (t) => {
  const sandbox = new Sandbox(t);
  const variants = {
    hangs: 'leave_child("hangs.pid"); for (int i = 0; i < 300000; i++) puts("busy"), usleep(1000);',
    plain: 'compute(p);',
  };
  const source = twice({ top: HELPERS, variants });
  const { code, of } = await runSource(sandbox, source, ['--timeout', '4']);
  assert.equal(code, 6);
  assertStatus(of.hangs, 'timeout', /within 4 s/);
  assertStatus(of.plain, 'ok');
  await death(await notedPid(sandbox, 'hangs.pid'));
});

test('a queued job and a running one can be cancelled, and store nothing', async (t) => {
  const { sandbox, daemon, running, queued, pids } = await busyDaemon(t);
  assert.deepEqual((await daemon.get('overview')).jobs, {
    queued: 1,
    running: 1,
    waiting: { cpu: 1 },
  });
  const never = await daemon.post(`jobs/${queued.id}/cancel`);
  assert.deepEqual([never.state, never.started], ['cancelled', null]);

  await daemon.post(`jobs/${running.id}/cancel`);
  assert.equal((await daemon.job(running.id)).state, 'cancelled');
  await Promise.all(pids.map(death));
  assert.deepEqual((await daemon.get('series')).items, []);

  const next = await assertDone(
    daemon,
    await daemon.post('jobs', request(`${sandbox.dir}/twice.c`)),
  );
  assert.equal((await daemon.post(`jobs/${next.id}/cancel`)).state, 'done');
  assert.deepEqual(readdirSync(join(sandbox.data, 'work')), []);
});

for (const signal of ['SIGTERM', 'SIGKILL']) {
  test(`after ${signal} no process is left, and the next daemon runs each job once`, async (t) => {
    const { sandbox, daemon, gate, running, queued, pids } = await busyDaemon(t);
    assert.equal((await daemon.stop(signal)).code, signal === 'SIGTERM' ? 0 : null);
    await Promise.all(pids.map(death));

    gate.open();
    const next = await sandbox.serve();
    const [first, second] = [await assertDone(next, running), await assertDone(next, queued)];
    assert.deepEqual([first.result.run, second.result.run], [1, 2]);
  });
}

test('a job during which the daemon keeps dying is given up', async (t) => {
  const { sandbox, gate, running, queued, ...first } = await busyDaemon(t);
  let { daemon } = first;
  for (let deaths = 1; deaths <= 3; deaths++) {
    await daemon.stop('SIGKILL');
    const entered = deaths < 3 && gate.entered();
    daemon = await sandbox.serve();
    await entered;
  }
  assert.match((await daemon.job(running.id)).error, /died 3 times/);
  await assertDone(daemon, queued);
});

for (const [signal, state] of [
  ['SIGINT', 'cancelled'],
  ['SIGKILL', 'failed'],
]) {
  test(`the job of a command that gets ${signal} ends as ${state}`, async (t) => {
    const sandbox = new Sandbox(t);
    const daemon = await sandbox.serve();
    const gate = gated(sandbox);
    const entered = gate.entered();
    const command = sandbox.start(['run', gate.file, ...BRIEFLY, '--timeout', '600']);
    const pids = await entered;
    command.kill(signal);
    await command.finished;
    await Promise.all(pids.map(death));
    assert.equal((await daemon.job(1)).state, state);
    assertAllOk(await runSource(sandbox, twice()));
  });
}

test('a job that starts again stores no run twice, but does store news', async (t) => {
  const sandbox = new Sandbox(t);
  function side(time) {
    sandbox.write(`${time}/run.sh`, printing({ v: time }));
    return { benchmark: join(sandbox.dir, `${time}`), command: { run: 'sh run.sh' } };
  }
  const requests = [
    { kind: 'exec', repeat: 2, ...side(1) },
    { kind: 'compare', a: side(2), b: side(4) },
    { kind: 'exec', repeat: 2, ...side(8) },
  ];
  const daemon = await sandbox.serve();
  const ids = [];
  for (const body of requests)
    ids.push((await daemon.job((await daemon.post('jobs', body)).id)).id);
  await daemon.stop();

  // As if it had died after each had stored its runs. The last now crashes.
  query(sandbox, "UPDATE jobs SET state = 'running', finished = NULL, result = NULL");
  sandbox.write('8/run.sh', 'exit 1');
  const next = await sandbox.serve();
  for (const id of ids) assert.equal((await next.job(id)).state, 'done');
  assert.equal(query(sandbox, 'SELECT count(*) FROM runs GROUP BY job ORDER BY job'), '1\n2\n2');
});

test("a night that starts again keeps its new baseline's build", async (t) => {
  const repo = new Watched(t);
  const { sandbox } = repo;
  repo.commit({ a: 1 });
  await repo.watch();
  const [baseline] = [2, 2].map((a) => repo.commit({ a }));
  await repo.night();

  // As if its daemon had died just before that.
  const builds = `FROM watch_builds WHERE commit_id = '${baseline}'`;
  query(sandbox, `DELETE ${builds}`);
  query(sandbox, "UPDATE jobs SET state = 'running', runner = 0, result = NULL WHERE id = 2");
  const { state, error } = await (await sandbox.serve()).job(2);
  assert.equal(state, 'done', error);
  assert.equal(query(sandbox, `SELECT count(*) ${builds}`), '1');
});

test('a second daemon on the same data is refused, and disturbs nothing', async (t) => {
  const { sandbox, daemon, gate, running, pids } = await busyDaemon(t);
  const { code, error } = await sandbox.json(['serve', '--listen', '127.0.0.1:0']);
  assert.equal(code, 6);
  assert.match(error, /a daemon is serving .* already/);
  assert.ok(isAlive(pids[0]));
  assert.equal((await daemon.get(`jobs/${running.id}`)).state, 'running');
  gate.open();
  await assertDone(daemon, running);
});

/** Starts a run with a data directory of its own, and waits until it says that it waits. */
async function waitingRun(sandbox, source) {
  const file = sandbox.write('waits.c', source);
  const command = sandbox.start(['run', file, ...BRIEFLY, '--data', 'other']);
  await eventually(() => /waiting for another warptrend job/.test(command.output.stderr), 'a wait');
  return command;
}

test('nothing is built while the CPU is timed', async (t) => {
  const { sandbox, gate } = await busyDaemon(t);
  const command = await waitingRun(sandbox, twice());
  assert.doesNotMatch(command.output.stderr, /compiling/);
  gate.open();
  assert.equal((await command.finished).code, 0);
});

test('the CPU is not timed while something is built', async (t) => {
  const sandbox = new Sandbox(t);
  const CC = sandbox.write(
    'slow-cc',
    '#!/bin/sh\necho $$ > cc.pid\nwhile [ -e slow-cc -a ! -e open ]; do sleep 0.05; done\nexec cc "$@"\n',
    { mode: 0o755 },
  );
  const building = runSource(sandbox, twice(), [], { env: { CC } });
  await notedPid(sandbox, 'cc.pid');

  const command = await waitingRun(sandbox, twice());
  assert.match(command.output.stderr, /compiling/, 'builds run side by side');
  assert.doesNotMatch(command.output.stderr, /\[1\/1\]/);
  sandbox.write('open', '');
  assert.equal((await command.finished).code, 0);
  assertAllOk(await building);
});
