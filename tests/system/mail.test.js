// Mail through servers that refuse a login, a sender or some of the recipients.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Sandbox } from '../support/harness.js';
import {
  causeAlert,
  deliveriesOf,
  isSent,
  isSettled,
  isTried,
  serveChannels,
} from '../support/outbox.js';
import { makeCertificate, smtpReceiver } from '../support/receivers.js';

const [FROM, A, B, C] = ['bot', 'a', 'b', 'c'].map((name) => `${name}@example.invalid`);

/** A user with a domain is what makes libcurl choose GSSAPI. */
function channel({ url }, to = [A], password = 'hunter2') {
  const login = `user: ${FROM}, password: ${password}, ca_file: certificate.pem`;
  return `  - {name: mail, type: email, url: "${url}", ${login}, from: ${FROM}, to: [${to}]}\n`;
}

async function setUp(t, options) {
  const sandbox = new Sandbox(t);
  const server = await smtpReceiver(t, makeCertificate(sandbox.dir), options);
  return { sandbox, server, recipients: () => server.mails.map((mail) => mail.recipients) };
}

async function sendTest(sandbox, lines) {
  const config = sandbox.write('config.yaml', `channels:\n${lines}`);
  return (await sandbox.json(['notify', 'test', '--config', config])).deliveries[0];
}

for (const [offer, expected] of Object.entries({
  'GSSAPI NTLM LOGIN': 'LOGIN',
  'LOGIN XOAUTH2': 'LOGIN',
  'LOGIN PLAIN XOAUTH2 PLAIN-CLIENTTOKEN OAUTHBEARER XOAUTH': 'PLAIN',
  'GSSAPI DIGEST-MD5 CRAM-MD5 NTLM PLAIN': 'PLAIN',
  'GSSAPI CRAM-MD5': 'CRAM-MD5',
})) {
  test(`a server that offers ${offer} gets ${expected}`, async (t) => {
    const { sandbox, server } = await setUp(t, { authMethods: offer.split(' ') });
    assert.equal((await sendTest(sandbox, channel(server))).problem, null);
    assert.deepEqual(server.logins, [expected]);
    assert.match(server.mails[0].text, /can reach you here/);
  });
}

test('a server that takes no password is said to', async (t) => {
  const { sandbox, server } = await setUp(t, { authMethods: ['GSSAPI', 'XOAUTH2'] });
  assert.match((await sendTest(sandbox, channel(server))).problem, /no login by password/);
});

test('a wrong password is tried once an attempt, and is not repeated to anyone', async (t) => {
  const { sandbox, server } = await setUp(t, { authMethods: ['PLAIN', 'LOGIN', 'CRAM-MD5'] });
  const { problem } = await sendTest(sandbox, channel(server, [A], 'swordfish'));
  assert.equal(problem, 'SMTP 535: the login was refused');
  assert.deepEqual(server.logins, ['PLAIN']);
});

test('an alert waits for the password to be corrected', async (t) => {
  const { sandbox, server, recipients } = await setUp(t);
  const daemon = await serveChannels(sandbox, channel(server, [A], 'swordfish'));
  const message = await causeAlert(daemon);
  assert.equal((await deliveriesOf(daemon, message, isTried))[0].state, 'pending');
  daemon.reload(channel(server));
  await deliveriesOf(daemon, message, isSent);
  assert.deepEqual(recipients(), [[A]]);
});

for (const [what, reply] of [
  [FROM, '553 5.7.1 not your address'],
  [A, '554 5.7.1 relay access denied'],
  [A, '550 relay not permitted'],
  ['DATA', '554 looks like spam'],
]) {
  test(`${reply} is tried again`, async (t) => {
    const { sandbox, server, recipients } = await setUp(t);
    server.refusals.set(what, reply);
    const daemon = await serveChannels(sandbox, channel(server));
    const message = await causeAlert(daemon);
    const [{ state, problem }] = await deliveriesOf(daemon, message, isTried);
    assert.equal(state, 'pending');
    assert.ok(problem.endsWith(`SMTP ${reply}`), problem);
    server.refusals.clear();
    await deliveriesOf(daemon, message, isSent);
    assert.deepEqual(recipients(), [[A]]);
  });
}

test('each recipient gets it once, across refusals and a restart', async (t) => {
  const { sandbox, server, recipients } = await setUp(t);
  server.refusals.set(A, '450 4.2.0 greylisted').set(C, '550 5.1.1 no such user');
  const first = await serveChannels(sandbox, channel(server, [A, B, C]));
  const message = await causeAlert(first);
  const [waiting] = await deliveriesOf(first, message, isTried);
  assert.deepEqual(
    [waiting.state, waiting.problem],
    ['pending', `not to ${A}: SMTP 450 4.2.0 greylisted; not to ${C}: SMTP 550 5.1.1 no such user`],
  );

  await first.stop();
  server.refusals.delete(A);
  const daemon = await serveChannels(sandbox, channel(server, [A, B, C]));
  const [{ state, problem }] = await deliveriesOf(daemon, message, isSettled);
  assert.deepEqual([state, problem], ['failed', `not to ${C}: SMTP 550 5.1.1 no such user`]);

  server.refusals.clear();
  await daemon.post(`messages/${message.id}/resend`);
  await deliveriesOf(daemon, message, isSent);
  assert.deepEqual(recipients(), [[B], [A], [C]]);
});

for (const [name, to, expected] of [
  ['corrected', [A, C], [[A], [C]]],
  ['taken out', [A], [[A]]],
]) {
  test(`a mistyped recipient is ${name}`, async (t) => {
    const { sandbox, server, recipients } = await setUp(t);
    server.refusals.set(B, '550 unknown user');
    const daemon = await serveChannels(sandbox, channel(server, [A, B]));
    const message = await causeAlert(daemon);
    assert.equal((await deliveriesOf(daemon, message, isTried))[0].state, 'failed');
    daemon.reload(channel(server, to));
    await deliveriesOf(daemon, message, isSent);
    assert.deepEqual(recipients(), expected);
  });
}
