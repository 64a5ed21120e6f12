// No alert is lost: what is tried again, what is given up, and how it is sent again.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { query } from '../support/database.js';
import { assertProblem } from '../support/api.js';
import { eventually, Sandbox } from '../support/harness.js';
import {
  causeAlert,
  deliveriesOf,
  isSent,
  isSettled,
  isTried,
  serveChannels,
} from '../support/outbox.js';
import { httpReceiver } from '../support/receivers.js';

const ONE_DAY = { 'retry-after': '86400' };

async function oneHook(t, ...answer) {
  const sandbox = new Sandbox(t);
  const receiver = await httpReceiver(t);
  receiver.answer = () => answer;
  return { sandbox, receiver, daemon: await serveChannels(sandbox, receiver.channel) };
}

async function failedAlert(daemon, name) {
  const message = await causeAlert(daemon, name);
  await deliveriesOf(daemon, message, ({ state }) => state === 'failed');
  return message;
}

async function gauges(daemon) {
  return (await daemon.get('/metrics')).match(/(?<=^warptrend_deliveries_).*/gm);
}

test('every status but 410 is tried again, by webhook and by Slack', async (t) => {
  const statuses = [301, 400, 401, 403, 404, 405, 410, 413, 422, 500];
  let channels = '';
  for (const status of statuses) {
    const [hook, slack] = [await httpReceiver(t), await httpReceiver(t)];
    hook.answers.push([status]);
    slack.answers.push([status, {}, 'channel_is_archived']);
    channels += hook.channel.replace('name: hook', `name: hook-${status}`);
    channels += `  - {name: slack-${status}, type: slack, url: "${slack.url}"}\n`;
  }
  const daemon = await serveChannels(new Sandbox(t), channels);
  const deliveries = await deliveriesOf(daemon, await causeAlert(daemon), isSettled);
  assert.equal(deliveries.length, 2 * statuses.length);
  assert.deepEqual(
    deliveries.filter((one) => !isSent(one)).map((d) => [d.channel, d.attempts, d.problem]),
    [
      ['hook-410', 1, 'HTTP status 410'],
      ['slack-410', 1, 'HTTP status 410: channel_is_archived'],
    ],
  );
});

test('a message that is always refused holds up no later one', async (t) => {
  const { receiver, daemon } = await oneHook(t);
  receiver.answer = ({ title }) => (title.includes('huge') ? [413, ONE_DAY] : [200]);
  const refused = await causeAlert(daemon, 'huge');
  await deliveriesOf(daemon, refused, isTried);
  await deliveriesOf(daemon, await causeAlert(daemon, 'small'), isSent);
  assert.deepEqual(await gauges(daemon), ['pending{channel="hook"} 1', 'failed{channel="hook"} 0']);
});

test('nor does one that keeps making the receiver ask for quiet', async (t) => {
  const { sandbox, receiver, daemon } = await oneHook(t);
  receiver.answer = ({ title }) => (title.includes('huge') ? [503, ONE_DAY] : [200]);
  await deliveriesOf(daemon, await causeAlert(daemon, 'huge'), isTried);
  const later = await causeAlert(daemon, 'small');
  query(sandbox, 'UPDATE deliveries SET streak = 2 * streak; UPDATE channels SET quiet_until = 1');
  daemon.reload(receiver.channel);
  await deliveriesOf(daemon, later, isSent);
});

test('a reload ends the pause', async (t) => {
  const { receiver, daemon } = await oneHook(t, 404, ONE_DAY);
  const message = await causeAlert(daemon);
  await deliveriesOf(daemon, message, isTried);
  receiver.answer = () => [200];
  daemon.reload(receiver.channel);
  await deliveriesOf(daemon, message, isSent);
  assert.equal(receiver.messages().length, 1);
});

test('a corrected address gets what the old one refused or put off', async (t) => {
  const { receiver, daemon } = await oneHook(t, 410);
  const [dismissed, refused] = [await failedAlert(daemon, 'a'), await failedAlert(daemon, 'b')];
  await daemon.post(`messages/${dismissed.id}/dismiss`);
  receiver.answer = () => [429, ONE_DAY];
  const putOff = await causeAlert(daemon, 'c');
  await deliveriesOf(daemon, putOff, isTried);

  const corrected = await httpReceiver(t);
  daemon.reload(corrected.channel);
  await deliveriesOf(daemon, putOff, isSent);
  assert.deepEqual(
    corrected.messages().map(({ uuid }) => uuid),
    [refused.uuid, putOff.uuid],
  );
});

test('what failed is counted, and is sent again only where it failed', async (t) => {
  const sandbox = new Sandbox(t);
  const [good, gone] = [await httpReceiver(t), await httpReceiver(t)];
  gone.answer = () => [410];
  const channels = good.channel + gone.channel.replace('name: hook', `name: 'a "b\\'`);
  const daemon = await serveChannels(sandbox, channels);
  const messages = [];
  for (const name of ['a', 'b', 'c']) {
    messages.push(await causeAlert(daemon, name));
    await deliveriesOf(daemon, messages.at(-1), isSettled);
  }
  await sandbox.run(['notify', 'test']);
  assert.ok((await gauges(daemon)).includes('failed{channel="a \\"b\\\\"} 3'));
  const { undelivered } = await daemon.get('overview');
  assert.deepEqual([undelivered.pending, undelivered.failed], [0, 3]);

  gone.answer = () => [200];
  const one = await sandbox.run(['notify', 'resend', `${messages[1].id}`]);
  assert.equal(one.stdout, '1 delivery queued for the daemon.\n');
  await deliveriesOf(daemon, messages[1], isSent);
  const listed = await sandbox.json(['notify', 'list', '--undelivered']);
  assert.deepEqual(
    listed.messages.map(({ id }) => id),
    [messages[2].id, messages[0].id],
  );

  const resendAll = (...more) => sandbox.json(['notify', 'resend', '--failed', ...more]);
  assert.equal((await resendAll('--channel', 'hook')).deliveries, 0);
  assert.equal((await resendAll()).deliveries, 2);
  await deliveriesOf(daemon, messages[2], isSent);
  assert.deepEqual(
    gone.messages().map(({ uuid }) => uuid),
    [1, 0, 2].map((index) => messages[index].uuid),
  );
  assert.equal(good.messages().filter(({ kind }) => kind !== 'test').length, 3);
  assert.deepEqual((await daemon.get('overview')).undelivered, {
    pending: 0,
    failed: 0,
    messages: [],
  });
});

test('what has expired gets a new lifetime, even while no daemon runs', async (t) => {
  const { sandbox, receiver, daemon } = await oneHook(t, 429, ONE_DAY);
  const message = await causeAlert(daemon);
  await deliveriesOf(daemon, message, isTried);
  query(sandbox, 'UPDATE deliveries SET expires = 1');
  daemon.reload(receiver.channel);
  const [{ problem }] = await deliveriesOf(daemon, message, isSettled);
  assert.equal(problem, 'expired, after: HTTP status 429');

  await daemon.stop();
  receiver.answer = () => [200];
  assert.equal((await sandbox.json(['notify', 'resend', '--failed'])).deliveries, 1);
  await deliveriesOf(await serveChannels(sandbox, receiver.channel), message, isSent);
});

test('a channel that is taken out still counts, until it is dismissed', async (t) => {
  const { sandbox, receiver, daemon } = await oneHook(t, 410);
  const message = await failedAlert(daemon);
  daemon.reload(receiver.channel.replace('name: hook', 'name: other'));
  await eventually(async () => (await gauges(daemon)).length === 4, 'the reload');
  assert.ok((await gauges(daemon)).includes('failed{channel="hook"} 1'));
  assertProblem(
    await daemon.request('POST', `messages/${message.id}/resend`),
    409,
    /configuration/,
  );

  assert.equal((await sandbox.json(['notify', 'dismiss', '--failed'])).deliveries, 1);
  assert.deepEqual(await gauges(daemon), [
    'pending{channel="other"} 0',
    'failed{channel="other"} 0',
  ]);
  assert.match((await sandbox.run(['notify', 'list'])).stdout, /hook +dismissed/);
});

test('a mistaken request sends nothing', async (t) => {
  const { sandbox, receiver, daemon } = await oneHook(t, 410);
  const { id } = await failedAlert(daemon);
  for (const action of ['resend', 'dismiss']) {
    const post = (path, ...rest) => daemon.request('POST', `messages/${path}${action}`, ...rest);
    assertProblem(await post('99/'), 404);
    assertProblem(await post('0/'), 404);
    assertProblem(await post('all/'), 404);
    assertProblem(await post('', { channel: 'hok' }), 404, /no channel "hok"/);
    assertProblem(await post(`${id}/`, { channel: 'hok' }), 409, /hok/);
    assertProblem(await post('', { chanel: 'hook' }), 400);
    assertProblem(await post('', {}, null), 401);
    for (const args of [[], ['x'], [`${id}`, '--failed']]) {
      assert.equal((await sandbox.run(['notify', action, ...args])).code, 2);
    }
  }
  assert.equal((await daemon.get('overview')).undelivered.failed, 1);
  assert.equal(receiver.requests.length, 1);
});
