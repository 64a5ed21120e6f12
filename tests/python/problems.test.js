// Files in KernelBench's form, with dropout and batch norm.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertAllOk, runFile } from '../support/benchmarks.js';
import { dedent, fullSandbox } from '../support/python.js';

const PROBLEM = dedent(`
  import time
  import torch
  from torch import nn

  class Model(nn.Module):
      def __init__(self, widths):
          super().__init__()
          self.dense = nn.Linear(*widths)
          self.shift = nn.Parameter(torch.randn(widths[1]))
          self.norm = nn.BatchNorm1d(widths[1])
          self.drop = nn.Dropout(0.3)

      def forward(self, x):
          assert x.shape[1] == self.dense.in_features
          time.sleep(0.006)
          return self.drop(self.norm(2 * self.dense(x))) + self.shift

  rows, depth = 1 << 40, 1 << 40
  widths = [depth, 1 << 40]
  columns = widths[0]

  def get_inputs():
      return [torch.rand(rows, columns)]

  def get_init_inputs():
      return [widths]
`);

const SMALL = ['--param', 'rows=16', '--param', 'widths=[8, 8]'];
const CLEARLY = [...SMALL, '--threshold', '30%'];

const PARTS = {
  dense: 'self.dense = nn.Linear(*widths)',
  shift: 'self.shift = nn.Parameter(torch.randn(widths[1]))',
  norm: 'self.norm = nn.BatchNorm1d(widths[1])',
};
const FORWARD = 'nn.functional.dropout(self.norm(2 * self.dense(x)), 0.3) + self.shift';

function candidate(lines = Object.values(PARTS), forward = FORWARD) {
  return `import torch
from torch import nn
class ModelNew(nn.Module):
    def __init__(self, widths):
        super().__init__()
        ${lines.join('; ')}
    def forward(self, x):
        return ${forward}
`;
}

function withProblem(t) {
  const sandbox = fullSandbox(t);
  sandbox.write('7_Dense.py', PROBLEM);
  return sandbox;
}

test('a problem is a benchmark named after its file, and derived values follow a param', async (t) => {
  const sandbox = withProblem(t);
  sandbox.write('7_Dense.py', PROBLEM + candidate());
  const ran = await runFile(sandbox, '7_Dense.py', ['--param=rows=4,8', '--param=widths=(8,3)']);
  assertAllOk(ran);
  assert.deepEqual(
    ran.results
      .map(({ benchmark, variant, params }) => `${benchmark} ${variant} ${params.rows}`)
      .sort(),
    ['7_Dense eager 4', '7_Dense eager 8', '7_Dense new 4', '7_Dense new 8'],
  );
  const mistaken = await sandbox.run(['run', '7_Dense.py', '--param', 'row=4']);
  assert.match(mistaken.stderr, /no axis named row; there are: rows, depth, widths, columns/);
});

test('a model that carries state from call to call has it put back', async (t) => {
  const sandbox = fullSandbox(t);
  const recurrent = PROBLEM.replace(
    'self.drop = ',
    'self.carried = torch.ones(1)\n        self.drop = ',
  )
    .replace('time.sleep(0.006)', 'self.carried = self.carried + x.sum()')
    .replace('+ self.shift', '+ self.carried');
  assertAllOk(await runFile(sandbox, sandbox.write('recurrent.py', recurrent), SMALL));
});

test('a candidate has the same weights, however it makes its own', async (t) => {
  const sandbox = withProblem(t);
  const { dense, shift, norm } = PARTS;
  const folded = 'self.dense.weight.data *= 2; self.dense.bias.data *= 2';
  const candidates = {
    reordered: candidate([shift, dense, norm]),
    folded: candidate([dense, shift, norm, folded], FORWARD.replace('2 * ', '')),
    renamed: candidate(
      [dense, 'self.offset = nn.Parameter(torch.zeros(8))', norm],
      FORWARD.replace('shift', 'offset'),
    ),
    derived: `class ModelNew(Model):\n    def forward(self, x):\n        return ${FORWARD}\n`,
  };
  for (const [name, source] of Object.entries(candidates)) {
    sandbox.write(`${name}.py`, source);
    const { comparisons, stderr } = await sandbox.json([
      'compare',
      '7_Dense.py',
      `${name}.py`,
      ...SMALL,
      '--max-time',
      '0.001',
    ]);
    assert.deepEqual(
      comparisons?.map(({ verdict, rounds }) => [verdict, rounds]),
      [['inconclusive', 1]],
      name + stderr,
    );
  }
});

test('a candidate is judged by the problem, even if it brings a problem of its own', async (t) => {
  const sandbox = withProblem(t);
  const compare = (source) => {
    sandbox.write('new.py', source);
    return sandbox.json(['compare', '7_Dense.py', 'new.py', ...CLEARLY]);
  };
  const honest = await compare(PROBLEM + candidate());
  assert.deepEqual(
    honest.comparisons.map(({ verdict }) => verdict),
    ['faster'],
    honest.stderr,
  );
  const easier = PROBLEM.replace(/return self.drop.*/, 'return self.dense(x)');
  const cheat = await compare(easier + candidate(undefined, 'self.dense(x)'));
  assert.equal(cheat.code, 3, cheat.stderr);

  sandbox.write('new.py', candidate());
  const alone = await sandbox.run(['run', 'new.py']);
  assert.match(alone.stderr, /needs a problem.*warptrend compare PROBLEM.py CANDIDATE.py/);
});

test('a campaign on a problem keeps a faster ModelNew, and no cached one', async (t) => {
  const sandbox = withProblem(t);
  const started = await sandbox.json(['opt', 'start', '7_Dense.py', ...CLEARLY]);
  assert.equal(started.code, 0, started.stderr);
  const attempt = async (...args) => {
    const tried = await sandbox.json(['opt', 'try', '-m', 'an idea', ...args]);
    return tried.attempt ?? assert.fail(tried.stderr);
  };

  sandbox.write('7_Dense.py', PROBLEM + candidate());
  assert.equal((await attempt()).outcome, 'improved');

  const recall = `self.seen.setdefault(x.data_ptr(), ${FORWARD})`;
  sandbox.write('apart.py', candidate([...Object.values(PARTS), 'self.seen = {}'], recall));
  const cached = await attempt('--campaign', '7_Dense', 'apart.py');
  assert.deepEqual([cached.outcome, cached.kept], ['wrong', false]);
  assert.match(cached.reason, /a cached answer/);
});
