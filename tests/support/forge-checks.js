// What must hold on every forge. The mocks and the real Gitea pass the same tests.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';

import { build, Sandbox } from './harness.js';
import { gitIn } from './programs.js';

/** Starts tests/forges/calls.c. Answers a function that makes one call, and throws its error. */
export function startCalls(t) {
  const child = spawn(join(build, 'forge-calls'), { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const closed = once(child, 'close');
  t.after(() => child.stdin.end() && closed);
  return async (call, members) => {
    child.stdin.write(`${JSON.stringify({ call, ...members })}\n`);
    const { value, error } = JSON.parse((await lines.next()).value);
    if (error) throw new Error(error);
    return value;
  };
}

/** `start(t, directory)` answers a forge whose repository has the `main` of that working tree. */
export async function connect(t, start) {
  const sandbox = new Sandbox(t);
  sandbox.write('README', 'kernels');
  const git = gitIn(sandbox.dir);
  git.commit('base');
  const forge = await start(t, sandbox.dir);
  const call = startCalls(t);
  await call('new', { type: forge.type, cloneUrl: forge.cloneUrl, token: forge.token });
  let count = 0;
  const commit = () => {
    sandbox.write('README', `version ${++count}`);
    return git.commit('change');
  };
  const open = async (members) => {
    const head = commit();
    return { commit: head, pull: await forge.openPull({ head, ...members }) };
  };
  return { forge, call, commit, open };
}

/** As in daemon/gate/decision.h. */
export const OUTCOMES = { passed: 1, slower: 3 };

/** A case of a gate's answer. */
export function compared(benchmark, verdict, ratio, more) {
  const interval = { ratio, low: ratio - 0.01, high: ratio + 0.01 };
  const sides = { unit: 'ns', a: { value: 1000 }, b: { value: 1000 * ratio } };
  return { benchmark, verdict, ...interval, ...sides, ...more };
}

export const unmarked = ({ body }) => body.replace(/^<!-- warptrend \w+ -->\n\n/, '');

export function checkForge(type, start) {
  test(`${type}: the open pull requests are listed, over several pages`, async (t) => {
    const { forge, call, open } = await connect(t, start);
    const stranger = { author: 'stranger', isFork: true, title: 'Größer "und" <schneller>' };
    const opened = [await open(), await open(stranger), await open(), await open()];
    await forge.closePull(opened[2].pull);
    const pulls = await call('pulls');
    assert.deepEqual(
      pulls.map(({ number, head, isFork }) => [number, head, isFork]),
      [0, 1, 3].map((i) => [opened[i].pull, opened[i].commit, i === 1]),
    );
    assert.deepEqual(pulls[1], { ...pulls[1], ...stranger, target: 'main' });
  });

  test(`${type}: only a writer's own branch runs unasked`, async (t) => {
    const { call, open } = await connect(t, start);
    assert.equal(await call('voucher', await open()), 'maintainer');
    assert.equal(await call('voucher', await open({ isFork: true })), null);
    assert.equal(await call('voucher', await open({ author: 'reader' })), null);
  });

  test(`${type}: a writer's command lets the commit that it names run`, async (t) => {
    const { forge, call, commit, open } = await connect(t, start);
    const change = await open({ author: 'stranger', isFork: true });
    const command = `/warptrend run ${change.commit}`;
    const say = (author, text) => forge.comment(change.pull, author, text);
    await say('stranger', command);
    await say('reader', command);
    for (const text of [command.slice(0, -1), `${command}0`, `> ${command}`, `Not:\n${command}`]) {
      await say('maintainer', text);
    }
    await forge.editComment(await say('maintainer', 'Thanks!'), command);
    await call('comment', { ...change, markdown: command });
    assert.equal(await call('voucher', change), null);

    const withdrawn = await say('maintainer', command);
    assert.equal(await call('voucher', change), 'maintainer');
    await forge.deleteComment(withdrawn);
    assert.equal(await call('voucher', change), null);
    await say('maintainer', `/warptrend run  ${change.commit.toUpperCase()} \r\nLooks safe.`);
    assert.equal(await call('voucher', change), 'maintainer');
    await forge.push(change.pull, commit());
    assert.equal(await call('voucher', change), null);
  });

  test(`${type}: a review counts only while it stands, and for its own commit`, async (t) => {
    const { forge, call, commit, open } = await connect(t, start);
    const change = await open({ author: 'stranger', isFork: true });
    const approver = type === 'gitlab' ? null : 'maintainer';
    const after = async (author, verdict) => {
      await forge.review(change.pull, author, verdict);
      return call('voucher', change);
    };
    assert.equal(await after('reader', 'approve'), null);
    assert.equal(await after('maintainer', 'comment'), null);
    assert.equal(await after('maintainer', 'approve'), approver);
    assert.equal(await after('maintainer', 'comment'), approver);
    assert.equal(await after('maintainer', 'object'), null);
    await forge.dismissReview(
      change.pull,
      await forge.review(change.pull, 'maintainer', 'approve'),
    );
    assert.equal(await call('voucher', change), null);
    assert.equal(await after('maintainer', 'approve'), approver);
    await forge.push(change.pull, commit());
    assert.equal(await call('voucher', change), null);
  });

  test(`${type}: each key has one comment, which is ours and about the newest head`, async (t) => {
    const { forge, call, commit, open } = await connect(t, start);
    const change = await open();
    const put = (markdown, more) => call('comment', { ...change, markdown, ...more });
    assert.equal(await put('measuring', { onlyReplaces: true }), null);
    await put('first');
    const [{ id, body: copy }] = await forge.comments(change.pull);
    await forge.deleteComment(id);
    for (const text of [copy, 'one', 'two']) await forge.comment(change.pull, 'stranger', text);
    const url = await put('second');
    await put('other device', { key: 'h100' });
    assert.equal(await put('third ✓'), url);
    const comments = await forge.comments(change.pull);
    assert.deepEqual(comments.map(unmarked), ['first', 'one', 'two', 'third ✓', 'other device']);
    assert.match(url, new RegExp(`/${change.pull}#(issuecomment-|note_)${comments[3].id}$`));

    const newer = commit();
    await forge.push(change.pull, newer);
    const longest = 'x'.repeat(65536 - 64);
    await put(longest, { commit: newer });
    assert.equal(await put('late'), 'outdated');
    assert.equal(unmarked((await forge.comments(change.pull))[3]), longest);
  });

  test(`${type}: a fork's commit gets each status, whatever its description`, async (t) => {
    const { forge, call, open } = await connect(t, start);
    const change = await open({ author: 'stranger', isFork: true });
    const url = 'https://trend.example.org/#/jobs/1';
    for (const state of [0, 0, 1, 2, 3]) {
      await call('status', { ...change, state, url, description: '🚀é'.repeat(200) });
    }
    const statuses = await forge.statuses(change.commit);
    assert.equal(
      statuses.map(({ state }) => state).join(' '),
      type === 'gitlab' ? 'pending success failed failed' : 'pending pending success failure error',
    );
    assert.deepEqual([statuses[0].context, statuses[0].url], ['warptrend', url]);
  });

  test(`${type}: a key has one issue, which closes and reopens`, async (t) => {
    const { forge, call, open } = await connect(t, start);
    await open();
    const put = (key, isOpen, remark) => call('issue', { key, isOpen, remark });
    await put('never opened', false, 'fixed');
    for (const key of ['a', 'b', 'c', 'a']) await put(key, true, 'back');
    await call('issue', { key: 'long', isOpen: true, title: 'x'.repeat(1000) });
    await put('a', false, 'fixed');
    await put('a', false, 'fixed twice');
    await put('b', false, 'fixed');
    await put('a', true, 'back');
    const issues = await forge.issues();
    assert.deepEqual(
      issues.map(({ isOpen, comments }) => [isOpen, ...comments.map(unmarked)]),
      [[true, 'fixed', 'back'], [false, 'fixed'], [true], [true]],
    );
  });

  test(`${type}: a wrong token or name is told, and the token is not`, async (t) => {
    const { forge, call } = await connect(t, start);
    await call('new', { type, cloneUrl: forge.cloneUrl, token: 'not-the-token' });
    await assert.rejects(call('pulls'), /^Error: 401 GET http:(?!.*not-the-token).*status 401: \w/);
    await call('new', { type, apiUrl: forge.apiUrl, repository: 'team/no', token: forge.token });
    await assert.rejects(call('pulls'), /^Error: 404 .*team(\/|%2F)no/);
  });
}
