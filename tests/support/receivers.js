// Real HTTP and SMTP servers on loopback, for messages to arrive at.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import PostalMime from 'postal-mime';
import { SMTPServer } from 'smtp-server';

import { eventually } from './harness.js';

export const SECRET = 'a secret of more than sixteen bytes';

/** `answers` holds `[status, headers]` for the next requests; the rest get 200. */
export async function httpReceiver(t) {
  const receiver = { requests: [], answers: [] };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const [status, headers] = receiver.answers.shift() ?? [200, {}];
    const message = JSON.parse(body);
    receiver.requests.push({ headers: request.headers, body, message, status, at: Date.now() });
    response.writeHead(status, headers).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${server.address().port}/hook`;
  receiver.channel = `  - {name: hook, type: webhook, url: "${receiver.url}", secret: "${SECRET}"}\n`;
  receiver.messages = () =>
    receiver.requests.filter(({ status }) => status === 200).map(({ message }) => message);
  receiver.await = (kind) =>
    eventually(() => receiver.messages().find((message) => message.kind === kind), kind);
  return receiver;
}

/** A self-signed certificate for 127.0.0.1. Answers the paths. */
export function makeCertificate(directory) {
  const [key, certificate] = [join(directory, 'key.pem'), join(directory, 'certificate.pem')];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2';
  const names = ['-subj', '/CN=127.0.0.1', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', [...request.split(' '), ...names, '-keyout', key, '-out', certificate], {
    stdio: 'ignore',
  });
  return { key, certificate };
}

/** It takes STARTTLS, and then the login `bot` with the password `hunter2`. */
export async function smtpReceiver(t, { key, certificate }) {
  const mails = [];
  const server = new SMTPServer({
    key: readFileSync(key),
    cert: readFileSync(certificate),
    disableReverseLookup: true,
    onAuth({ username, password }, session, done) {
      done(password === 'hunter2' ? null : new Error('no'), { user: username });
    },
    async onData(stream, { secure, user }, done) {
      mails.push({ secure, user, ...(await PostalMime.parse(await text(stream))) });
      done();
    },
  });
  server.on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return { mails, url: `smtp://127.0.0.1:${server.server.address().port}` };
}
