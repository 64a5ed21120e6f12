// What a command prints, on its way to the job's log and the terminal.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { eventually, Sandbox } from '../support/harness.js';

const exec = (box, script, ...args) => box.run(['exec', 'p', ...args, '--', 'sh', '-c', script]);

async function outputOf(daemon, id) {
  const { items } = await daemon.get(`jobs/${id}/log`);
  return items.filter(({ progress }) => !progress).map(({ text }) => text);
}

test('each step is heard while it still runs', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  const steps = ['build', 'test', 'run'];
  const script = `echo "$1 out"; sleep 0.1; printf 'one\\n%s err\\nunended' $1 >&2
    until [ -e ${box.dir}/$1-heard ]; do sleep 0.05; done`;
  const { id } = await daemon.post('jobs', {
    kind: 'exec',
    source: { files: { 'step.sh': script } },
    command: Object.fromEntries(steps.map((step) => [step, `sh step.sh ${step}`])),
  });
  for (const step of steps) {
    const isHeard = async () => (await outputOf(daemon, id)).join().includes(`${step} err`);
    await eventually(isHeard, `the ${step} step`, 30);
    assert.equal((await daemon.get(`jobs/${id}`)).progress, `${step} err`);
    box.write(`${step}-heard`, '');
  }
  assert.equal((await daemon.job(id)).state, 'done');
  assert.deepEqual(
    (await outputOf(daemon, id)).join('\n').split('\n'),
    steps.flatMap((step) => [`${step} out`, 'one', `${step} err`, 'unended']),
  );
});

test('a flood costs a few entries, and its end is kept', async (t) => {
  const daemon = await new Sandbox(t).serve();
  const flood = async (run, timeout) => {
    const request = { kind: 'exec', source: { files: { a: '' } }, command: { run }, timeout };
    const { id } = await daemon.job((await daemon.post('jobs', request)).id);
    const entries = await outputOf(daemon, id);
    assert.ok(entries.length < 10 && entries.join().length < 200_000, run);
    return entries.join('\n');
  };
  assert.match(await flood('seq 1000000'), /^1\n2\n[^]*\[further output is left[^]*\n1000000$/);
  assert.match(await flood('yes', 1), /^y\n[^]*\[further output is left out/);
  assert.match(await flood('yes | tr -d "\\n"', 1), /^yyy[^]*\[further output is left out/);
  assert.equal(await flood('cat /dev/zero', 1), '[binary output is left out]');
  assert.equal(await flood('printf "1%%\\r50%%\\rdone\\r\\n"'), 'done');
});

test('the terminal gets each line once', async (t) => {
  const box = new Sandbox(t);
  const count = ({ stdout, stderr }, line) => `${stdout}\n${stderr}`.split(line).length - 1;
  const speak = 'echo said-out; echo said-err >&2';
  for (const [script, ...args] of [
    [speak, '--repeat', '3'],
    [speak, '--trace'],
    [`${speak}; exit 3`],
    [`${speak}; sleep 60`, '--timeout', '1'],
  ]) {
    const outcome = await exec(box, script, ...args);
    assert.deepEqual([count(outcome, 'said-out'), count(outcome, 'said-err')], [1, 1], script);
  }
  const second = '[ -e ran ] && echo said-late >&2 && exit 1; touch ran';
  assert.equal(count(await exec(box, second, '--repeat', '2'), 'said-late'), 1);
});
