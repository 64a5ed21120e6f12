// What the API says of a campaign's log: standings, the gain, authors and searches.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { gpuFixture, GpuSandbox } from '../support/gpu.js';
import { needsToolkit, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';

const command = { run: 'sh run.sh', test: 'sh test.sh' };
const source = (script, answer = 0) => ({
  files: { 'run.sh': script, 'test.sh': `exit ${answer}` },
});

async function started(t, baseline = printing({ v: 100 })) {
  const box = new Sandbox(t);
  box.env.HOME_OF_TEST = box.dir;
  box.write('factor', '1');
  const daemon = await box.serve();
  const step = async (path, body) => {
    const job = await daemon.job((await daemon.post(path, body)).id);
    assert.equal(job.state, 'done', job.error);
    return job.result;
  };
  const editable = ['*.sh'];
  await step('campaigns', { name: 'gemm', source: source(baseline), command, editable });
  const attempt = (time, message, { answer, ...more } = {}) =>
    step('campaigns/gemm/attempts', {
      source: source(printing({ v: time }), answer),
      message,
      ...more,
    });
  return { box, daemon, step, attempt };
}

test('an attempt has one standing everywhere, and offers only what would be accepted', async (t) => {
  const { daemon, attempt } = await started(t);
  await attempt(80, 'first');
  await attempt(60, 'second');
  await attempt(50, 'near', { answer: 1, trade_off: 'near enough' });
  await daemon.post('campaigns/gemm/attempts/1/review', { verdict: 'fail' });
  await attempt(200, 'slow');
  await attempt(40, 'near again', { answer: 1, trade_off: 'near enough' });

  const standings = ['failed-review', 'set-aside', 'trade-off', 'regressed', 'trade-off'];
  const { attempts } = await daemon.get('campaigns/gemm');
  const standingsOf = (items) => items.map(({ standing }) => standing);
  assert.deepEqual(standingsOf(attempts), ['baseline', ...standings]);
  assert.deepEqual(standingsOf((await daemon.get('attempts')).items).reverse(), standings);

  const accepts = async (number, action, body) => {
    const path = `campaigns/gemm/attempts/${number}/${action}`;
    return (await daemon.request('POST', path, body)).status === 200;
  };
  for (const { number, can_approve } of attempts) {
    assert.equal(can_approve, await accepts(number, 'approve', {}), `approving ${number}`);
  }
  assert.equal((await daemon.get('campaigns/gemm')).best.standing, 'approved');
  for (const { number, can_review } of attempts) {
    assert.equal(can_review, await accepts(number, 'review', { verdict: 'pass' }), `${number}`);
  }
});

test("once the best has met the baseline, that is the campaign's gain", async (t) => {
  const value = `'$((100 * $(cat $HOME_OF_TEST/factor)))'.0000`;
  const { box, daemon, step, attempt } = await started(
    t,
    printing({ v: 1 }).replace('1.0000', value),
  );
  const gain = (campaign) => [
    ...['speedup', 'speedup_low', 'speedup_high', 'baseline_value', 'best_value'].map(
      (key) => campaign[key] && Number(campaign[key].toPrecision(3)),
    ),
    campaign.speedup_is_direct,
  ];
  await attempt(50, 'half');
  assert.deepEqual(gain(await daemon.get('campaigns/gemm')), [2, null, null, 1e5, 5e4, false]);

  box.write('factor', '3');
  await step('campaigns/gemm/report', {});
  const direct = [6, 6, 6, 3e5, 5e4, true];
  assert.deepEqual(gain(await daemon.get('campaigns/gemm')), direct);
  assert.deepEqual((await daemon.get('campaigns')).items.map(gain), [direct]);
  const { stdout } = await box.run(['opt', 'status', '-c', 'gemm']);
  assert.match(stdout, /6\.00x the baseline's speed, measured directly/);

  await attempt(25, 'quarter');
  assert.equal((await daemon.get('campaigns/gemm')).speedup_is_direct, false);
});

test('a search finds words in any order and spelling, in attempts and in notes', async (t) => {
  const { daemon, attempt } = await started(t);
  await attempt(80, 'Überlappen der Kopien', { tags: ['a/b', 'streams'] });
  await attempt(60, 'wider tiles');
  await attempt(90, 'slim tiles');
  const post = (path, body) => daemon.post(`campaigns/gemm/${path}`, body);
  await post('attempts/2/review', { verdict: 'fail', text: 'Races on the last ROW' });
  await post('notes', { attempt: 2, text: 'unrelated' });
  await post('notes', { attempt: 0, text: 'the baseline skips a row' });
  const { events } = await post('notes', { dead_end: true, text: 'row tiles', author: 'ada' });

  const search = (q, more = '') => daemon.get(`attempts?q=${encodeURIComponent(q)}${more}`);
  for (const [q, numbers] of [
    ['kopien  üBERlappen', [1]],
    ['U\u0308berlappen a/b', [1]],
    ['tiles GEMM', [3, 2]],
    ['tiles streams', []],
    ['wider races', [2]],
    ['row', [2, 0]],
    ['"', []],
    [' ', [3, 2, 1]],
  ]) {
    const found = (await search(q)).items.map(({ number }) => number);
    assert.deepEqual(found, numbers, q);
  }

  const { items, notes } = await search('row');
  assert.deepEqual(items[0].notes, [{ id: events[0].id, kind: 'review', text: events[0].text }]);
  const { id, time } = events[3];
  const loose = { id, campaign: 'gemm', kind: 'dead-end', text: 'row tiles', time, author: 'ada' };
  assert.deepEqual(notes, [loose]);
  const byName = await search('gemm');
  assert.deepEqual([byName.notes, byName.items.flatMap((item) => item.notes)], [[], []]);

  const first = await search('row', '&limit=1');
  const second = await search('row', `&limit=1&cursor=${first.next}`);
  assert.deepEqual([...first.items, ...second.items], items);
  assert.deepEqual([first.notes, second.notes, second.next], [notes, [], null]);
});

test('a named token signs what it adds to the log', async (t) => {
  const { daemon, attempt } = await started(t);
  await attempt(50, 'half');
  const { token } = await daemon.post('tokens', { name: 'grace', role: 'run' });
  const review = { verdict: 'pass', author: 'someone else' };
  await daemon.request('POST', 'campaigns/gemm/attempts/1/review', review, token);
  await daemon.request('POST', 'campaigns/gemm/extend', {}, token);
  await daemon.post('campaigns/gemm/notes', { text: 'signed', author: 'ada' });
  const { events } = await daemon.post('campaigns/gemm/notes', { text: 'unsigned' });
  const authors = events.map(({ author }) => author);
  assert.deepEqual(authors, ['grace', 'grace', 'ada', 'admin']);
});

test("an attempt shows both sides' kernels", { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const original = readFileSync(gpuFixture('copy.cu'), 'utf8');
  box.write('copy.cu', original);
  await box.json(['opt', 'start', 'copy.cu', '--device', '0', '--variant', 'with_kernel']);
  box.write('copy.cu', original.replace('dim3(4, 2), 64, 128', 'dim3(2, 2), 128, 256'));
  await box.json(['opt', 'try', '-m', 'larger blocks', '--max-time', '1']);
  const { comparison } = await (await box.serve()).get('campaigns/copy/attempts/1');
  const [{ a, b }] = comparison.comparisons;
  const launch = ({ kernels: [k] }) => [k.count, k.grid[0], k.block[0], k.shared_memory];
  assert.deepEqual([...launch(a), ...launch(b)], [1, 4, 64, 128, 1, 2, 128, 256]);
  assert.ok(a.kernels[0].registers > 0 && b.kernels[0].registers > 0);
});
