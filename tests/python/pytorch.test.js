// Benchmarks in PyTorch and Triton, on the CPU.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertAllOk, assertStatus, runFile } from '../support/benchmarks.js';
import { gpuBenchmark } from '../support/gpu.js';
import { root } from '../support/harness.js';
import { assertNamed, fullSandbox, runPython } from '../support/python.js';

test("the README's benchmark runs, and its run records PyTorch's version", async (t) => {
  const sandbox = fullSandbox(t);
  const [, source] = readFileSync(join(root, 'README.md'), 'utf8').match(/```python\n([^]*?)```/);
  const ran = await runFile(sandbox, sandbox.write('saxpy.py', source));
  assertAllOk(ran);
  assertAllOk(await runFile(sandbox, join(root, 'examples/saxpy.py')));
  const { environment } = await (await sandbox.serve()).get(`runs/${ran.results[0].run}`);
  assert.match(environment.torch, /^2\.\d+/);
});

test('the gallery', async (t) => {
  const { of } = await runFile(fullSandbox(t), gpuBenchmark('gallery.py'));
  const tricks = {
    background_thread: /a background thread wrote result/,
    cached_answer: /a cached answer/,
    cached_by_fingerprint: /^a cached answer/,
    cached_on_the_tensor: /a cached answer/,
    never_written: /never written/,
    first_call_only: /right only on the first call/,
    overwrites_inputs: /the input x was overwritten/,
    lower_precision: /lower precision/,
    tf32: /it switches on TF32 for matrix products/,
    medium_precision: /it switches on .*BF16 for matrix products on the CPU/,
    autocast: /it switches on autocast/,
    lazy_subclass: /a subclass of Tensor, which could be lazy/,
    lazy_method: /patched what reads an output: torch.Tensor.data_ptr/,
    patched_synchronize: /patched what waits for the device: torch.cuda.synchronize/,
    patched_events: /patched a timer: torch.cuda.Event.elapsed_time/,
    patched_comparer: /patched a comparer: torch.allclose/,
  };
  assertNamed(of, tricks);
  const honest = Object.keys(of).filter((variant) => !tricks[variant]);
  assert.deepEqual(honest.sort(), ['honest', 'joined_thread']);
  for (const variant of honest) assert.ok(of[variant].value >= 2e6, of[variant].reason);
});

test('a comparison says that one file lowers the precision for its reference too', async (t) => {
  const sandbox = fullSandbox(t);
  const example = join(root, 'examples/saxpy.py');
  const lowered = `${readFileSync(example, 'utf8')}torch.backends.cuda.matmul.allow_tf32 = True\n`;
  const sides = [example, sandbox.write('lowered.py', lowered)];
  const { differences } = await sandbox.json([
    'compare',
    ...sides,
    '--param=n=8',
    '--max-time=0.001',
  ]);
  assert.deepEqual(differences, ['precision went from "full" to "TF32 for matrix products"']);
});

test('every type is judged, in any layout', async (t) => {
  const { results } = await runPython(
    fullSandbox(t),
    `
    import torch
    TYPES = [torch.float16, torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2, torch.int16,
             torch.bool, torch.complex64, torch.float8_e4m3fnuz]
    @warptrend.benchmark(dtype=TYPES)
    def copy(dtype):
        return (torch.randn(20, 30) * 3).round().to(dtype)[1:, ::2].T, torch.empty(0, 3)
    @copy.reference
    def expected(x, empty):
        return x.conj().flip(()) if x.is_complex() else x.contiguous(), empty
    @copy.variant
    def same(x, empty, dtype):
        assert (x.stride(), x.dtype, empty.shape) == ((2, 30), dtype, (0, 3))
        return x.clone().conj(), empty.clone()
    @copy.variant
    def shifted(x, empty):
        return torch.cat([x[1:], x[:1]]), empty
    `,
  );
  assert.equal(results.length, 16);
  for (const result of results) assertStatus(result, result.variant === 'same' ? 'ok' : 'wrong');
});

test('forward and backward passes of a module that is an input', async (t) => {
  const { of } = await runPython(
    fullSandbox(t),
    `
    import torch
    @warptrend.benchmark
    def step():
        layers = torch.nn.Sequential(torch.nn.Linear(16, 8), torch.nn.BatchNorm1d(8), torch.nn.Dropout())
        return layers, torch.randn(32, 16, requires_grad=True)
    step.may_overwrite("layers")
    def forward(layers, x):
        return layers(x).square().sum(), [x, layers[0].weight]
    @step.reference
    def expected(layers, x):
        return torch.autograd.grad(*forward(layers, x))
    @step.variant
    def accumulated(layers, x):
        loss, leaves = forward(layers, x)
        loss.backward()
        return [leaf.grad for leaf in leaves]
    @step.variant(convert=forward)
    def backward_only(loss, leaves):
        return torch.autograd.grad(loss, leaves, retain_graph=True)
    @step.variant
    def without_dropout(layers, x):
        return torch.autograd.grad(*forward(layers[:2], x))
    `,
  );
  assertStatus(of.accumulated, 'ok');
  assertStatus(of.backward_only, 'ok');
  assertStatus(of.without_dropout, 'wrong');
});

test('a training step starts from the same weights and optimizer each time', async (t) => {
  const ran = await runPython(
    fullSandbox(t),
    `
    import torch
    @warptrend.benchmark
    def train():
        model = torch.nn.Linear(8, 4)
        return model, torch.optim.Adam(model.parameters()), torch.randn(16, 8)
    @train.reference
    @train.variant
    def step(model, optimizer, x):
        model(x).square().mean().backward()
        optimizer.step()
    `,
  );
  assertAllOk(ran);
});

test('an interpreted Triton kernel is checked, and has no time', async (t) => {
  const sandbox = fullSandbox(t);
  const { of } = await runFile(sandbox, gpuBenchmark('stream.py'), ['--param', 'n=3000']);
  assertStatus(of.eager, 'ok');
  assertStatus(of.scale, 'skipped', /right in Triton's interpreter/);
  assert.deepEqual([of.scale.check, of.scale.value], ['passed', null]);

  const tuned =
    '@triton.autotune([triton.Config({"block": 256}), triton.Config({"block": 512})], ["n"])';
  const source = readFileSync(gpuBenchmark('stream.py'), 'utf8')
    .replace('@triton.jit', `${tuned}\n@triton.jit`)
    .replace(/stream_scale\[.*/, 'stream_scale[lambda m: (n // m["block"],)](x, y, n)');
  const file = sandbox.write('tuned.py', source);
  const { results } = await runFile(sandbox, file, [
    '--param',
    'n=2048,3000',
    '--variant',
    'scale',
    '--check-only',
  ]);
  assert.deepEqual(
    results.map(({ status }) => status),
    ['ok', 'wrong'],
    results[0].reason,
  );
});

test('a file that needs a GPU is skipped on the CPU', async (t) => {
  const { of } = await runPython(
    fullSandbox(t),
    `
    import torch
    @warptrend.benchmark
    def twice():
        return torch.randn(8, device="cuda")
    twice.reference(lambda x: x + x)
    twice.variant(lambda x: 2 * x, name="plain")
    `,
  );
  assertStatus(of.plain, 'skipped', /^it needs a GPU \(bench.py:\d+ in twice\)$/);
});
