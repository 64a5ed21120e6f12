// What the mocks of GitHub and GitLab share: one repository's state, paging, ETags and faults.
// tests/support/gitea.js has the same methods, over a real server.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** `bot` is ours. It and `maintainer` may write, `reader` may read, and `stranger` is no member. */
export const LOGINS = ['bot', 'maintainer', 'reader', 'stranger'];

export const userId = (login) => 100 + [...LOGINS, 'workflow'].indexOf(login);

export class MockForge {
  repository = 'team/kernels';
  token = 'token-of-bot';
  roles = { bot: 'write', maintainer: 'write', reader: 'read' };
  /** By token: `{login, isReadOnly}`. */
  tokens = new Map([[this.token, { login: 'bot' }]]);
  /** Each request: `{method, path, body, headers, status}`. */
  requests = [];
  /** Each `{when: /METHOD path/, answer: [status, body, headers], arrives, meanwhile}`, once. */
  faults = [];
  largestPage = 100;
  threads = [];
  notes = [];
  commitStatuses = [];
  clock = Date.UTC(2026, 0, 1);

  static async start(t) {
    const forge = new this();
    const server = createServer((request, response) => forge.serve(request, response));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close().closeAllConnections());
    forge.url = `http://127.0.0.1:${server.address().port}`;
    forge.apiUrl = forge.url + forge.apiPath;
    forge.cloneUrl = `${forge.url}/${forge.repository}.git`;
    return forge;
  }

  /** Each call is a minute after the last. */
  now() {
    this.clock += 60_000;
    return new Date(this.clock).toISOString();
  }

  async serve(request, response) {
    const { method, headers } = request;
    const url = new URL(request.url, this.url);
    const body = JSON.parse((await text(request)) || '{}');
    const path = url.pathname.slice(this.apiPath.length);
    const index = this.faults.findIndex(({ when }) => when.test(`${method} ${path}`));
    const [fault] = index < 0 ? [] : this.faults.splice(index, 1);
    const call = { method, path, url, query: url.searchParams, body, headers };
    const real = (!fault || fault.arrives) && this.route(call);
    await fault?.meanwhile?.();
    const [status, content, more] = fault?.answer ?? real;
    const payload = typeof content === 'string' ? content : JSON.stringify(content ?? {});
    const etag = `W/"${createHash('md5').update(payload).digest('hex')}"`;
    const isKnown = method === 'GET' && status === 200 && headers['if-none-match'] === etag;
    this.requests.push({ ...call, status: isKnown ? 304 : status });
    response.writeHead(isKnown ? 304 : status, { etag, ...more }).end(isKnown ? '' : payload);
  }

  route(call) {
    const account = this.tokens.get(call.headers.authorization?.replace(/^Bearer /, ''));
    if (!account) return this.refusals.unauthorized;
    if (account.isReadOnly && call.method !== 'GET') return this.refusals.forbidden;
    const path = call.path.replace(this.prefix(), '');
    for (const [route, handle] of Object.entries(this.routes())) {
      const match = `${call.method} ${path}`.match(`^${route}$`);
      const answer = match && handle({ ...call, login: account.login }, ...match.slice(1));
      if (answer) return answer;
    }
    return this.refusals.missing;
  }

  page({ url, query }, items, usualSize) {
    const size = Math.min(Number(query.get('per_page') ?? usualSize), this.largestPage);
    const number = Number(query.get('page') ?? 1);
    const next = new URL(url.pathname + url.search, this.linkOrigin ?? this.url);
    next.searchParams.set('page', number + 1);
    const link = items.length > number * size ? { link: `<${next}>; rel="next"` } : {};
    return [200, items.slice((number - 1) * size, number * size), link];
  }

  find(kind, number) {
    return this.threads.find((thread) => thread.kind === kind && thread.number === Number(number));
  }

  list(kind) {
    return this.threads.filter((thread) => thread.kind === kind);
  }

  addThread(kind, members) {
    const thread = { kind, number: this.nextNumber(kind), isOpen: true, ...members };
    this.threads.push(thread);
    return thread;
  }

  addNote(thread, author, body) {
    const created = this.now();
    const note = { id: 9000 + this.notes.length, thread, author, body, created, updated: created };
    this.notes.push(note);
    return note;
  }

  notesOf(thread) {
    return this.notes.filter((note) => note.thread === thread && !note.isDeleted);
  }

  findNote(id) {
    return this.notes.find((note) => note.id === Number(id) && !note.isDeleted);
  }

  // What people do. A head is a commit's name.

  openPull({ head, author = 'maintainer', isFork = false, title = 'A change', target = 'main' }) {
    const members = { head, author, isFork, title, target, reviews: [], forcePushes: [] };
    return this.addThread('pull', members).number;
  }

  push(number, head) {
    this.find('pull', number).head = head;
  }

  closePull(number) {
    this.find('pull', number).isOpen = false;
  }

  comment(number, author, body) {
    return this.addNote(this.find('pull', number), author, body).id;
  }

  editComment(id, body) {
    return Object.assign(this.findNote(id), { body, updated: this.now() });
  }

  deleteComment(id) {
    this.findNote(id).isDeleted = true;
  }

  /** `verdict` is approve, object or comment. */
  review(number, author, verdict) {
    const { reviews, head } = this.find('pull', number);
    return reviews.push({ author, verdict, head, time: this.now() });
  }

  dismissReview(number, id) {
    this.find('pull', number).reviews[id - 1].verdict = 'dismissed';
  }

  // What people see.

  comments(number, kind = 'pull') {
    return this.notesOf(this.find(kind, number)).map(({ id, author, body }) => ({
      id,
      author,
      body,
    }));
  }

  /** Oldest first: `{state, context, description, url}`. */
  statuses(commit) {
    return this.commitStatuses.filter((status) => status.commit === commit);
  }

  /** Oldest first: `{number, title, body, isOpen, comments}`. */
  issues() {
    return this.list('issue').map((issue) => ({
      ...issue,
      comments: this.comments(issue.number, 'issue'),
    }));
  }
}
