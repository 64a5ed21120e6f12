// A mock of the part of GitHub's REST API that warptrend uses, as its documents describe it.
import { MockForge, userId } from './forge-mock.js';

const STATES = {
  approve: 'APPROVED',
  object: 'CHANGES_REQUESTED',
  comment: 'COMMENTED',
  dismissed: 'DISMISSED',
};
const invalid = (message) => [422, { message: 'Validation Failed', errors: [{ message }] }];
const tooLong = ({ body }) => [...(body ?? '')].length > 65536 && invalid('Body is too long');

const user = (login) =>
  login === 'workflow'
    ? { id: userId(login), login: 'github-actions[bot]', type: 'Bot' }
    : { id: userId(login), login, type: 'User' };

export class MockGitHub extends MockForge {
  type = 'github';
  apiPath = '/api/v3';
  /** A workflow's GITHUB_TOKEN, and the one that a fork's pull request gets. */
  workflowToken = 'token-of-workflow';
  forkToken = 'token-of-fork';
  /** The commits that have two parents. */
  merges = new Set();
  refusals = {
    unauthorized: [401, { message: 'Bad credentials' }],
    forbidden: [403, { message: 'Resource not accessible by integration' }],
    missing: [404, { message: 'Not Found' }],
  };

  constructor() {
    super();
    this.tokens.set(this.workflowToken, { login: 'workflow' });
    this.tokens.set(this.forkToken, { login: 'workflow', isReadOnly: true });
  }

  prefix() {
    return `/repos/${this.repository}/`;
  }

  nextNumber() {
    return this.threads.length + 1;
  }

  /** The hourly limit is used up, for that many seconds. */
  rateLimit(seconds) {
    const now = Date.UTC(2020, 0, 1) / 1000;
    const headers = {
      date: new Date(now * 1000).toUTCString(),
      'x-ratelimit-remaining': 0,
      'x-ratelimit-reset': now + seconds,
    };
    return [403, { message: 'API rate limit exceeded for user ID 100.' }, headers];
  }

  /** A rebase, or a merge of the target branch. GitHub may then move the approvals along. */
  updateBranch(number, head, way) {
    const pull = this.find('pull', number);
    for (const review of pull.reviews) review.head = head;
    if (way === 'rebase') pull.forcePushes.push(this.now());
    else this.merges.add(head);
    this.push(number, head);
  }

  showThread({ kind, number, title, body, author, isOpen, head, isFork, target }) {
    const common = {
      number,
      title,
      body: body ?? null,
      user: user(author),
      state: isOpen ? 'open' : 'closed',
      html_url: `${this.url}/${this.repository}/${kind === 'pull' ? 'pull' : 'issues'}/${number}`,
    };
    if (kind === 'issue') return common;
    const source = isFork === 'deleted' ? null : { id: isFork ? 2 : 1 };
    const base = { ref: target, repo: { id: 1 } };
    return { ...common, head: { sha: head, repo: source }, base };
  }

  showNote({ id, author, body, created, updated }) {
    return { id, user: user(author), body, created_at: created, updated_at: updated };
  }

  listThreads(call, threads) {
    const state = call.query.get('state') ?? 'open';
    const creator = call.query.get('creator');
    const items = threads
      .map((thread) => this.showThread(thread))
      .filter((item) => [item.state, 'all'].includes(state))
      .filter((item) => !creator || item.user.login === creator);
    return this.page(call, call.query.get('direction') === 'asc' ? items : items.reverse(), 30);
  }

  setStatus({ body: { state, context, description, target_url: url } }, commit) {
    if (!['error', 'failure', 'pending', 'success'].includes(state)) return invalid('state');
    if ([...description].length > 140) return invalid('description is too long');
    if (/[\u{10000}-\u{10ffff}]/u.test(description)) return invalid('4-byte Unicode');
    this.commitStatuses.push({ commit, state, context, description, url });
    return [201, { state }];
  }

  routes() {
    const thread = (number) => this.threads[number - 1];
    const pull = (number) => this.find('pull', number);
    return {
      'GET /user': ({ login }) =>
        login === 'workflow' ? this.refusals.forbidden : [200, user(login)],
      'GET pulls': (call) => this.listThreads(call, this.list('pull')),
      'GET pulls/(\\d+)': (call, number) => pull(number) && [200, this.showThread(pull(number))],
      'GET pulls/(\\d+)/reviews': (call, number) => {
        const reviews = pull(number).reviews.map(({ author, verdict, head, time }) => ({
          user: user(author),
          state: STATES[verdict],
          commit_id: head,
          submitted_at: time,
        }));
        return this.page(call, reviews, 30);
      },
      'GET issues/(\\d+)/events': (call, number) => {
        const event = (time) => ({ event: 'head_ref_force_pushed', created_at: time });
        return this.page(call, pull(number).forcePushes.map(event), 30);
      },
      'GET git/commits/(\\w+)': (call, sha) => [
        200,
        { sha, parents: this.merges.has(sha) ? [{}, {}] : [{}] },
      ],
      'GET collaborators/([^/]+)/permission': (call, login) => [
        200,
        { permission: this.roles[login] ?? 'none', user: user(login) },
      ],
      'GET issues/(\\d+)/comments': (call, number) =>
        thread(number) && this.page(call, this.notesOf(thread(number)).map(this.showNote), 30),
      'POST issues/(\\d+)/comments': ({ login, body }, number) =>
        tooLong(body) || [201, this.showNote(this.addNote(thread(number), login, body.body))],
      'PATCH issues/comments/(\\d+)': ({ body }, id) =>
        tooLong(body) ||
        (this.findNote(id) && [200, this.showNote(this.editComment(id, body.body))]),
      'POST statuses/(\\w+)': (call, commit) => this.setStatus(call, commit),
      'GET issues': (call) => this.listThreads(call, this.threads),
      'POST issues': ({ login, body }) =>
        tooLong(body) ||
        (body.title.length > 256 && invalid('title is too long')) || [
          201,
          this.showThread(this.addThread('issue', { ...body, author: login })),
        ],
      'PATCH issues/(\\d+)': ({ body }, number) => {
        Object.assign(thread(number), { isOpen: body.state === 'open', reason: body.state_reason });
        return [200, this.showThread(thread(number))];
      },
    };
  }
}
