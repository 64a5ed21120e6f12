// A watch's pull requests when the forge, the remote or the daemon fails.
import assert from 'node:assert/strict';
import { renameSync } from 'node:fs';
import { test } from 'node:test';

import { MockGitHub } from '../support/github.js';
import { FORK, Gated, HOLD } from '../support/pulls.js';

const start = (t) => Gated.start(t, () => MockGitHub.start(t));
const states = (forge, commit) => forge.statuses(commit).map(({ state }) => state);

/** Answers such requests so, until the function that it returns is called. */
function refuse(forge, when, answer) {
  const { route } = forge;
  forge.route = (call) =>
    when.test(`${call.method} ${call.path}`) ? answer : route.call(forge, call);
  return () => (forge.route = route);
}

test('a verdict waits out an outage and a restart, and a lost answer adds no comment', async (t) => {
  const gated = await start(t);
  const { forge } = gated;
  const head = gated.change('held', 150, HOLD);
  const number = forge.openPull({ head });
  forge.faults.push({ when: /^POST .*comments/, answer: [502, 'Bad Gateway'], arrives: true });
  await gated.serve();
  await gated.comment(number, /: measuring/);
  await gated.polled();
  const mend = refuse(forge, /./, [503, 'Unavailable']);
  gated.release();
  await gated.leftovers();
  await gated.daemon.stop();
  await gated.serve();
  await gated.ask(async () => /status 503/.test((await gated.listed()).error), 'the error');
  mend();
  await gated.comment(number, /: slower/);
  await gated.polled();
  assert.deepEqual(states(forge, head), ['pending', 'failure']);
  assert.deepEqual(await gated.states(), ['done']);
  assert.equal((await gated.listed()).error, null);
});

test('a pull request that the forge fails on holds up no other, and is not trusted', async (t) => {
  const gated = await start(t);
  const { forge } = gated;
  const cursed = gated.change('cursed', 100);
  const first = forge.openPull({ head: cursed, ...FORK });
  forge.comment(first, 'maintainer', `/warptrend run ${cursed}`);
  const second = forge.openPull({ head: gated.change('plain', 100) });
  const mend = refuse(forge, /issues\/1\/comments/, [500, 'Oops']);
  await gated.serve();
  await gated.comment(second, /: nothing is slower/);
  await gated.ask(async () => /^#1: .*status 500/.test((await gated.listed()).error), 'the error');
  assert.deepEqual([gated.marks('built'), states(forge, cursed)], [['base', 'plain'], []]);
  mend();
  await gated.comment(first, /: nothing is slower/);
});

test('a rate limit is not asked through', async (t) => {
  const gated = await start(t);
  const { forge } = gated;
  const number = forge.openPull({ head: gated.change('held', 100, HOLD) });
  await gated.serve();
  await gated.comment(number, /: measuring/);
  forge.faults.push({ when: /pulls$/, answer: forge.rateLimit(3600) });
  await gated.ask(async () => /rate limit/.test((await gated.listed()).error), 'the error');
  gated.release();
  await gated.leftovers();
  await gated.daemon.stop();
  assert.equal(forge.requests.at(-1).status, 403);
  await gated.serve();
  await gated.comment(number, /: nothing is slower/);
});

test('a token that stays refused is told to the channels, once', async (t) => {
  const gated = await start(t);
  gated.forge.tokens.clear();
  await gated.serve();
  await gated.ask(() => gated.forge.requests.length > 11, 'twelve polls');
  const items = await gated.items('messages');
  assert.deepEqual(
    items.map(({ kind }) => kind),
    ['missing'],
  );
  assert.match(items[0].lines[0], /status 401: Bad credentials/);
});

test('a commit that cannot be fetched is tried again, which is told once', async (t) => {
  const gated = await start(t);
  const { forge, path } = gated;
  const head = gated.change('slow', 150);
  await gated.serve();
  await gated.polled();
  await gated.leftovers();
  renameSync(path, `${path}.away`);
  const number = forge.openPull({ head });
  await gated.comment(number, /: delayed, and will be tried again/);
  await gated.ask(async () => (await gated.jobs()).length > 2, 'a third try');
  renameSync(`${path}.away`, path);
  await gated.comment(number, /: slower/);
  assert.deepEqual(states(forge, head), ['pending', 'pending', 'failure']);
  assert.match((await gated.jobs())[0].error, /^cannot fetch: /);
});

test('a job that is cancelled gives no verdict, until it is run again', async (t) => {
  const gated = await start(t);
  const head = gated.change('held', 100, HOLD);
  const number = gated.forge.openPull({ head });
  const daemon = await gated.serve();
  await gated.holding();
  const [{ id }] = await gated.jobs();
  await daemon.post(`jobs/${id}/cancel`);
  await gated.comment(number, /: the gate was cancelled/);
  await gated.polled();
  assert.equal((await gated.status(head)).state, 'error');
  gated.release();
  await daemon.post(`jobs/${id}/rerun`);
  await gated.comment(number, /: nothing is slower/);
  assert.deepEqual(await gated.states(), ['cancelled', 'done']);
});

test('a job that keeps killing the daemon fails, and leaves no checkout', async (t) => {
  const gated = await start(t);
  const number = gated.forge.openPull({ head: gated.change('held', 100, HOLD) });
  await gated.serve();
  for (let deaths = 1; deaths <= 3; deaths++) {
    await gated.holding(deaths);
    await gated.daemon.stop('SIGKILL');
    await gated.serve();
  }
  await gated.comment(number, /: the gate failed/);
  assert.deepEqual(await gated.leftovers(), []);
});

test('a head that is merged before its turn is not passed against itself', async (t) => {
  const gated = await start(t);
  const head = gated.change('slow', 150);
  gated.git('branch', '-f', 'main', head);
  const number = gated.forge.openPull({ head });
  await gated.serve();
  await gated.comment(number, /: delayed/);
  gated.forge.closePull(number);
  await gated.comment(number, /: not measured, because the pull request was closed/);
  assert.match((await gated.jobs())[0].error, /is part of main already/);
  assert.ok(!states(gated.forge, head).includes('success'));
});
