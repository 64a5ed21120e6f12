// Messages, as real HTTP and SMTP servers receive them.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Webhook } from 'standardwebhooks';

import { eventually, root, Sandbox } from '../support/harness.js';
import { causeAlert } from '../support/outbox.js';
import { httpReceiver, makeCertificate, SECRET, smtpReceiver } from '../support/receivers.js';

const NAME = '<!channel> <b>ü&\r\nBcc: x@example.invalid';

test('a webhook is signed, waits as told, and keeps its id across a restart', async (t) => {
  const sandbox = new Sandbox(t);
  const receiver = await httpReceiver(t);
  const config = sandbox.write('config.yaml', `channels:\n${receiver.channel}`);
  receiver.answers.push([429, { 'retry-after': '3' }]);
  const daemon = await sandbox.serve(['--config', config]);
  await causeAlert(daemon, NAME);
  await eventually(
    async () => (await daemon.get('messages')).items[0]?.deliveries[0].attempts,
    'an attempt',
  );
  await daemon.stop('SIGKILL');
  await sandbox.serve(['--config', config]);
  await receiver.await('failure');

  const [first, { headers, body, at }] = receiver.requests;
  assert.ok(at - first.at >= 2900);
  assert.equal(headers['webhook-id'], first.headers['webhook-id']);
  const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
  const signature = createHmac('sha256', SECRET).update(signed).digest('base64');
  assert.equal(headers['webhook-signature'], `v1,${signature}`);
});

test('the secret that is recommended suits the Standard Webhooks library', async (t) => {
  const sandbox = new Sandbox(t);
  const receiver = await httpReceiver(t);
  const send = (secret) => {
    const config = sandbox.write(
      'c.yaml',
      `channels:\n${receiver.channel.replace(SECRET, secret)}`,
    );
    return sandbox.run(['notify', 'test', '--config', config]);
  };
  const recipeIn = (text) => text.match(/`([^`\n]*openssl rand[^`\n]*)`/)[1];
  const recipe = recipeIn((await send('short')).stderr);
  assert.equal(recipeIn(readFileSync(join(root, 'docs/channels.md'), 'utf8')), recipe);

  const secret = execSync(recipe, { encoding: 'utf8' }).trim();
  assert.equal((await send(secret)).code, 0);
  const { body, headers } = receiver.requests.at(-1);
  assert.equal(new Webhook(secret).verify(body, headers).kind, 'test');

  await t.test('any other is its own key, and a refusal says what to use', async () => {
    receiver.answers.push([401]);
    assert.equal(recipeIn((await send(SECRET)).stdout), recipe);
    const { body, headers } = receiver.requests.at(-1);
    assert.equal(new Webhook(SECRET, { format: 'raw' }).verify(body, headers).kind, 'test');
  });
});

test('names stay text in Slack and in mail, which needs TLS and the login', async (t) => {
  const sandbox = new Sandbox(t, { WARPTREND_SECRET_MAIL: 'hunter2' });
  const slack = await httpReceiver(t);
  const { mails, url } = await smtpReceiver(t, makeCertificate(sandbox.dir));
  const mail = `type: email, url: "${url}", user: bot, from: a@example.invalid, to: [b@example.invalid]`;
  const config = sandbox.write(
    'config.yaml',
    `channels:
  - {name: slack, type: slack, url: "${slack.url}"}
  - {name: mail, ${mail}, password_env: WARPTREND_SECRET_MAIL, ca_file: certificate.pem}
  - {name: untrusted, ${mail}, password: hunter2, kinds: [test]}
  - {name: refused, ${mail}, password: swordfish, ca_file: certificate.pem, kinds: [test]}`,
  );
  const daemon = await sandbox.serve(['--config', config]);
  await causeAlert(daemon, NAME);
  await eventually(() => mails.length && slack.requests.length, 'both');

  const [{ secure, user, subject, html, bcc }] = mails;
  assert.deepEqual([secure, user, bcc], [true, 'bot', undefined]);
  assert.match(subject, /^<!channel> <b>ü&/);
  assert.match(html, /&lt;b&gt;ü&amp;/);
  const { text, blocks } = slack.requests[0].message;
  const formatted = blocks.filter((block) => block.text?.type === 'mrkdwn');
  assert.doesNotMatch(JSON.stringify([text, formatted]), /<!channel>/);

  const tested = await sandbox.json(['notify', 'test']);
  assert.equal(tested.code, 6);
  assert.deepEqual(Object.fromEntries(tested.deliveries.map((d) => [d.channel, d.state])), {
    slack: 'sent',
    mail: 'sent',
    untrusted: 'failed',
    refused: 'failed',
  });
  assert.doesNotMatch(tested.stdout + daemon.child.output.stderr, /hunter2|swordfish/);
});

test("the day's digest is sent once, even if the daemon starts late", async (t) => {
  const sandbox = new Sandbox(t);
  const receiver = await httpReceiver(t);
  const config = sandbox.write('config.yaml', `digest: "00:00"\nchannels:\n${receiver.channel}`);
  const first = await sandbox.serve(['--config', config]);
  assert.match((await receiver.await('digest')).title, /0 open regressions/);
  await first.stop();
  const second = await sandbox.serve(['--config', config]);
  await sandbox.run(['notify', 'test']);
  const keys = (await second.get('messages')).items.map(({ key }) => key);
  assert.equal(keys.filter((key) => key.startsWith('digest/')).length, 1);
});
