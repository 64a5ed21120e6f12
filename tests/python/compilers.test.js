// Code that is compiled when it first runs: torch.compile, extensions and JAX.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertAllOk, assertStatus } from '../support/benchmarks.js';
import { assertNamed, fullSandbox, runPython } from '../support/python.js';

test('compiling is a phase, and in no sample', async (t) => {
  const ran = await runPython(
    fullSandbox(t),
    `
    import torch
    from torch.utils.cpp_extension import load_inline
    SOURCE = """
    #include <torch/library.h>
    #include <ATen/ops/add.h>
    TORCH_LIBRARY(mine, m) { m.def("twice", [](const at::Tensor &x) { return at::add(x, x); }); }
    """
    @warptrend.benchmark
    def twice():
        return torch.randn(1000)
    @twice.reference
    def expected(x):
        return x + x
    @twice.variant
    @torch.compile
    def compiled(x):
        return 2 * x
    @twice.setup
    def extension(x):
        load_inline("mine", SOURCE, is_python_module=False, no_implicit_headers=True)
        return torch.ops.mine.twice
    `,
  );
  assertAllOk(ran);
  assert.equal(ran.results.length, 2);
  for (const { phases, value } of ran.results) assert.ok(phases.compilation > 1000 * value);
});

test("JAX's work is waited for, with every type and with keys", async (t) => {
  const { of, results } = await runPython(
    fullSandbox(t),
    `
    import time, jax, jax.numpy as jnp
    @warptrend.benchmark(dtype=[jnp.float32, jnp.bfloat16, jnp.float8_e4m3fn, jnp.bool_])
    def turn(dtype):
        key = jax.random.key(0)
        return {"x": jnp.round(jax.random.normal(key, (8, 4))).astype(dtype)}, key
    @turn.reference
    def expected(tree, key):
        return tree["x"].T, jax.random.bits(key, (2,))
    def late(x):
        time.sleep(0.005)
        return x
    @turn.variant
    @jax.jit
    def slow(tree, key):
        bits = jax.random.bits(key, (2,))
        return tree["x"].T, jax.pure_callback(late, bits, bits)
    remembered = {}
    @turn.variant
    def cached(tree, key):
        shape = tree["x"].shape, tree["x"].dtype
        return remembered.setdefault(shape, jax.tree.map(jnp.copy, expected(tree, key)))

    @warptrend.benchmark
    def slope():
        return jnp.asarray(np.random.rand(50), jnp.float32)
    slope.reference(lambda x: jnp.cos(x))
    slope.may_overwrite("x")
    slope.variant(jax.jit(jnp.cos, donate_argnums=0), name="donated")
    slope.variant(jax.jit(jax.grad(lambda x: jnp.sin(x).sum())), name="gradient")
    `,
  );
  const slow = results.filter(({ variant }) => variant === 'slow');
  assert.equal(slow.length, 4);
  for (const result of slow) {
    assertStatus(result, 'ok');
    assert.ok(result.value >= 5e6, `${result.value} ns`);
  }
  assertStatus(of.gradient, 'ok');
  assertStatus(of.donated, 'ok');
  assertNamed(of, { cached: /a cached answer/ });
});
