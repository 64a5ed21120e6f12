"""The global random generators of Python and of the libraries."""

from __future__ import annotations

import random
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from warptrend._definition import Function
from warptrend._harness import libraries

_SEEDERS = {
    "random": ("seed",),
    "numpy.random": ("seed", "default_rng"),
    "cupy.random": ("seed", "default_rng"),
    "torch": ("manual_seed",),
    "torch.cuda": ("manual_seed", "manual_seed_all"),
    "jax.random": ("key", "PRNGKey"),
}


def derive(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode()) >> 1


def seed_all(seed: int, on_gpu: bool) -> None:
    random.seed(seed)
    for library in libraries.loaded().values():
        library.seed(seed, on_gpu)


def states(on_gpu: bool) -> list[object]:
    return [random.getstate(), *(each.random_state(on_gpu) for each in libraries.loaded().values())]


@contextmanager
def replaced(owner: object, name: str, replacement: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, replacement)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextmanager
def salted(salt: int) -> Iterator[None]:
    """Code that picks its own seed would make the same inputs for every set, and hide a cache."""

    def with_salt(seeder: Function) -> Function:
        def seed_with_salt(seed: Any = None, *args: Any, **kwargs: Any) -> Any:
            is_plain = seed is None or isinstance(seed, int)
            return seeder(derive(salt, seed) if is_plain else seed, *args, **kwargs)

        return seed_with_salt

    with ExitStack() as stack:
        for name, seeders in _SEEDERS.items():
            module = sys.modules.get(name)
            for seeder in seeders if module else ():
                stack.enter_context(replaced(module, seeder, with_salt(getattr(module, seeder))))
        if legacy := sys.modules.get("numpy.random"):

            class RandomState(legacy.RandomState):  # type: ignore[name-defined,misc]
                def __init__(self, seed: Any = None) -> None:
                    with_salt(super().__init__)(seed)

            stack.enter_context(replaced(legacy, "RandomState", RandomState))
        yield
