// A mock of the part of GitLab's REST API that warptrend uses, as its documents describe it.
import { MockForge, userId } from './forge-mock.js';

const LEVELS = { write: 30, read: 20 };
const KINDS = { merge_requests: 'pull', issues: 'issue' };
const THREAD = '(merge_requests|issues)/(\\d+)';
const user = (username) => ({ id: userId(username), username, state: 'active' });

export class MockGitLab extends MockForge {
  type = 'gitlab';
  apiPath = '/api/v4';
  repository = 'company/team/kernels';
  refusals = {
    unauthorized: [401, { message: '401 Unauthorized' }],
    forbidden: [403, { error: 'insufficient_scope' }],
    missing: [404, { message: '404 Not found' }],
  };

  prefix() {
    return new RegExp(`^/projects/(1|${encodeURIComponent(this.repository)})/`);
  }

  /** Merge requests and issues are counted apart. */
  nextNumber(kind) {
    return this.list(kind).length + 1;
  }

  rateLimit(seconds) {
    return [429, 'Retry later\n', { 'retry-after': seconds, 'ratelimit-remaining': 0 }];
  }

  showThread({ kind, number, title, body, author, isOpen, head, isFork, target, pipeline }) {
    const place = kind === 'pull' ? 'merge_requests' : 'issues';
    const common = {
      id: 5000 + number,
      iid: number,
      title,
      description: body ?? null,
      author: user(author),
      state: isOpen ? 'opened' : 'closed',
      web_url: `${this.url}/${this.repository}/-/${place}/${number}`,
    };
    if (kind === 'issue') return common;
    const source = isFork === 'deleted' ? null : 1 + Number(isFork);
    const projects = { source_project_id: source, target_project_id: 1 };
    return { ...common, ...projects, sha: head, target_branch: target, head_pipeline: pipeline };
  }

  showNote({ id, author, body, created, updated }) {
    return {
      id,
      author: user(author),
      body,
      system: false,
      created_at: created,
      updated_at: updated,
    };
  }

  /** Newest first, unless that is turned round. */
  sorted(call, items) {
    return this.page(call, call.query.get('sort') === 'asc' ? items : items.reverse(), 20);
  }

  setStatus({ body: { state, context, description, target_url: url, ref } }, commit) {
    if (!['pending', 'running', 'success', 'failed', 'canceled', 'skipped'].includes(state)) {
      return [400, { error: 'state does not have a valid value' }];
    }
    const earlier = this.statuses(commit);
    const isOfFork = this.list('pull').some(({ head, isFork }) => isFork && head === commit);
    if (isOfFork && !ref && earlier.length === 0) {
      return [404, { message: '404 References for commit Not Found' }];
    }
    const last = earlier.findLast((status) => status.context === context);
    if (state === 'pending' && last?.state === 'pending') {
      return [400, { message: 'Cannot transition status via :enqueue from :pending' }];
    }
    this.commitStatuses.push({ commit, state, context, description, url, ref });
    return [201, { status: state }];
  }

  routes() {
    const thread = (place, number) => this.find(KINDS[place], number);
    return {
      'GET /user': ({ login }) => [200, user(login)],
      'GET (merge_requests|issues)': (call, place) => {
        const [state, author] = [call.query.get('state'), call.query.get('author_username')];
        const items = this.list(KINDS[place])
          .map((item) => this.showThread(item))
          .filter((item) => !state || item.state === state)
          .filter((item) => !author || item.author.username === author);
        return this.sorted(call, items);
      },
      [`GET ${THREAD}`]: (call, ...where) =>
        thread(...where) && [200, this.showThread(thread(...where))],
      'GET members/all/(\\d+)': (call, id) => {
        const login = Object.keys(this.roles).find((name) => userId(name) === Number(id));
        return login && [200, { ...user(login), access_level: LEVELS[this.roles[login]] }];
      },
      [`GET ${THREAD}/notes`]: (call, ...where) =>
        thread(...where) && this.sorted(call, this.notesOf(thread(...where)).map(this.showNote)),
      [`POST ${THREAD}/notes`]: ({ login, body }, ...where) => [
        201,
        this.showNote(this.addNote(thread(...where), login, body.body)),
      ],
      [`PUT ${THREAD}/notes/(\\d+)`]: ({ body }, place, number, id) =>
        this.findNote(id)?.thread === thread(place, number) && [
          200,
          this.showNote(this.editComment(id, body.body)),
        ],
      'POST statuses/(\\w+)': (call, commit) => this.setStatus(call, commit),
      'POST issues': ({ login, body: { title, description } }) =>
        title.length > 255
          ? [400, { message: { title: ['is too long (maximum is 255 characters)'] } }]
          : [
              201,
              this.showThread(this.addThread('issue', { title, body: description, author: login })),
            ],
      'PUT issues/(\\d+)': ({ body }, number) => {
        const issue = thread('issues', number);
        issue.isOpen = { close: false, reopen: true }[body.state_event];
        return [200, this.showThread(issue)];
      },
    };
  }
}
