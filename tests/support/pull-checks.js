// What must hold for a watch's pull requests on every forge, mocked or real.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';

import { FORK, Gated, HOLD, PUBLIC_URL } from './pulls.js';

const short = (commit) => commit.slice(0, 7);
const waiting = (commit) => new RegExp(`of ${short(commit)}: waiting for a maintainer`);

export function checkPulls(type, start) {
  const [FAILURE, ERROR] = type === 'gitlab' ? ['failed', 'failed'] : ['failure', 'error'];

  test(`${type}: each head is gated against its merge base, in one comment`, async (t) => {
    const gated = await Gated.start(t, start);
    const { forge, base } = gated;
    const slow = gated.change('slow', 150);
    const number = await forge.openPull({ head: slow });
    const daemon = await gated.serve();
    const first = await gated.comment(number, new RegExp(`against ${short(base)}: slower`));
    const [job] = await gated.jobs();
    const url = `${PUBLIC_URL}/#/jobs/${job.id}`;
    assert.match(first.body, /\| \+50\.0% .* slower \|/);
    assert.ok(first.body.includes(url), first.body);
    const status = await gated.status(slow);
    assert.deepEqual(status, { ...status, state: FAILURE, context: 'warptrend/w', url });
    assert.match(status.description, /^Slower: .* \+50\.0%/);

    const mended = gated.change('mended', 100);
    await forge.push(number, mended);
    assert.equal((await gated.comment(number, /: nothing is slower/)).id, first.id);
    assert.equal((await gated.status(mended)).state, 'success');
    assert.equal((await gated.status(slow)).state, FAILURE);
    assert.deepEqual(await gated.states(), ['done', 'done']);
    assert.deepEqual(await gated.leftovers(), []);

    const { items: runs } = await daemon.get('runs');
    const tracked = runs.filter(({ purpose }) => purpose === 'track');
    assert.deepEqual([...new Set(tracked.map(({ commit }) => commit))], [base]);
    assert.equal(runs.find(({ commit }) => commit === slow).purpose, 'trial');
    assert.deepEqual((await daemon.get('regressions')).items, []);
    assert.deepEqual((await daemon.get('messages')).items, []);
    for (const mirror of ['gates', 'cpu']) {
      const cwd = join(gated.sandbox.data, 'watches/w', mirror, 'objects.git');
      const has = (commit) => spawnSync('git', ['cat-file', '-e', commit], { cwd }).status === 0;
      assert.deepEqual([has(base), has(slow)], [true, false], mirror);
    }
  });

  test(`${type}: outside code runs only at the commit that a maintainer names`, async (t) => {
    const gated = await Gated.start(t, start);
    const { forge } = gated;
    const first = gated.change('first', 100, HOLD);
    const number = await forge.openPull({ head: first, ...FORK });
    const unread = gated.change('unread', 100);
    const ofReader = await forge.openPull({ head: unread, author: 'reader' });
    await gated.serve();
    await gated.comment(ofReader, waiting(unread));
    const { body } = await gated.comment(number, waiting(first));
    const [command] = body.match(/\/warptrend run \w+/);
    for (const author of ['stranger', 'reader']) await forge.comment(number, author, command);
    await gated.polled();
    assert.equal((await gated.status(first)).state, 'pending');
    assert.deepEqual(await gated.jobs(), []);

    await forge.comment(number, 'maintainer', command);
    await gated.holding();
    const second = gated.change('second', 100);
    await forge.push(number, second);
    await gated.comment(number, waiting(second));
    await forge.comment(number, 'maintainer', command);
    await gated.polled();
    assert.deepEqual(await gated.leftovers(), []);
    assert.deepEqual(await gated.states(), ['cancelled']);
    const old = await gated.status(first);
    assert.equal(old.state, ERROR);
    assert.match(old.description, /a newer commit was pushed/);
    assert.deepEqual(gated.marks('built'), ['base', 'first']);

    if (type === 'gitlab') await forge.comment(number, 'maintainer', `/warptrend run ${second}`);
    else await forge.review(number, 'maintainer', 'approve');
    await gated.comment(number, /: nothing is slower/);
    assert.equal((await gated.status(second)).state, 'success');
    assert.deepEqual(gated.marks('built'), ['base', 'first', 'second']);
  });

  test(`${type}: closing a pull request, or taking back its approval, ends its job`, async (t) => {
    const gated = await Gated.start(t, start);
    const { forge } = gated;
    const head = gated.change('held', 100, HOLD);
    const number = await forge.openPull({ head, ...FORK });
    const approve = () => forge.comment(number, 'maintainer', `/warptrend run ${head}`);
    const approval = await approve();
    await gated.serve();
    await gated.holding();
    await forge.deleteComment(approval);
    await gated.comment(number, waiting(head));
    assert.deepEqual(await gated.leftovers(), []);

    await approve();
    await gated.holding(2);
    await forge.closePull(number);
    await gated.comment(number, /not measured, because the pull request was closed/);
    assert.equal((await gated.status(head)).state, ERROR);
    assert.deepEqual(await gated.leftovers(), []);
    assert.deepEqual(await gated.states(), ['cancelled', 'cancelled']);
    assert.deepEqual((await gated.listed()).pull_requests, []);
  });

  test(`${type}: a daemon that is stopped or killed loses and repeats nothing`, async (t) => {
    const gated = await Gated.start(t, start);
    const { forge } = gated;
    const head = gated.change('held', 150, HOLD);
    const number = await forge.openPull({ head });
    await gated.serve();
    for (const [index, signal] of ['SIGTERM', 'SIGKILL'].entries()) {
      await gated.holding(index + 1);
      await gated.polled();
      await gated.daemon.stop(signal);
      await gated.serve();
    }
    gated.release();
    const comment = await gated.comment(number, /: slower/);
    await gated.polled();
    await gated.daemon.stop('SIGKILL');
    await gated.serve();
    await gated.polled();
    const states = (await forge.statuses(head)).map(({ state }) => state);
    assert.deepEqual(states, ['pending', FAILURE]);
    assert.deepEqual(await gated.comments(number), [comment]);
    assert.deepEqual(await gated.states(), ['done']);
    assert.deepEqual(await gated.leftovers(), []);
  });

  test(`${type}: identical code passes, and is not run`, async (t) => {
    const gated = await Gated.start(t, start);
    await gated.serve();
    await gated.polled();
    await gated.leftovers();
    gated.sandbox.write('marks/ran', '');
    const head = gated.commit({ 'README.md': 'Only words.\n' });
    await gated.comment(await gated.forge.openPull({ head }), /against \w+: identical code/);
    assert.equal((await gated.status(head)).state, 'success');
    const { result } = await gated.daemon.job((await gated.jobs())[0].id);
    assert.deepEqual([result.identical, result.comparisons], [[{ benchmark: '.' }], []]);
    assert.deepEqual(gated.marks('ran'), []);
  });
}
