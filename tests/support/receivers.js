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

/** `answers` holds `[status, headers, body]` for the next requests; the rest get `answer(message)`. */
export async function httpReceiver(t) {
  const receiver = { requests: [], answers: [], answer: () => [200] };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const message = JSON.parse(body);
    const [status, headers, reply] = receiver.answers.shift() ?? receiver.answer(message);
    receiver.requests.push({ headers: request.headers, body, message, status, at: Date.now() });
    response.writeHead(status, headers).end(reply);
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

/**
 * It takes STARTTLS, and then any login with the password `hunter2`. `refusals` maps a sender, a
 * recipient or `DATA` to a reply like `450 later`. `options` are smtp-server's.
 */
export async function smtpReceiver(t, { key, certificate }, options = {}) {
  const [mails, logins, refusals] = [[], [], new Map()];
  const refusal = (what) => {
    const reply = refusals.get(what);
    return reply && Object.assign(new Error(reply.slice(4)), { responseCode: parseInt(reply) });
  };
  const server = new SMTPServer({
    key: readFileSync(key),
    cert: readFileSync(certificate),
    disableReverseLookup: true,
    onAuth({ method, username, password, validatePassword }, session, done) {
      logins.push(method);
      const isRight = validatePassword?.('hunter2') ?? password === 'hunter2';
      done(isRight ? null : new Error(`not ${password}`), { user: username });
    },
    onMailFrom: ({ address }, session, done) => done(refusal(address)),
    onRcptTo: ({ address }, session, done) => done(refusal(address)),
    async onData(stream, { secure, user, envelope }, done) {
      const mail = await PostalMime.parse(await text(stream));
      const recipients = envelope.rcptTo.map(({ address }) => address);
      if (!refusals.has('DATA')) mails.push({ secure, user, recipients, ...mail });
      done(refusal('DATA'));
    },
    ...options,
  });
  server.on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return { mails, logins, refusals, url: `smtp://127.0.0.1:${server.server.address().port}` };
}
