"""The kernel of stream.cu in JAX."""

import jax

import warptrend


@warptrend.benchmark(n=[1 << 25])
def stream(n):
    return jax.random.normal(jax.random.key(0), (n,))


@stream.reference
def expected(x):
    return x + x


@stream.variant
@jax.jit
def scale(x):
    return 2 * x
