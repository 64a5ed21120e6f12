"""What the daemon's "load" names: a benchmark's file, and how it is to be run."""

from __future__ import annotations

import os
import sys

from warptrend._definition import Definition, DefinitionError, registry
from warptrend._harness import loading, problems, seeds
from warptrend._harness.bridge import Message
from warptrend._harness.loading import Source

_IMPORT_SEED = 0  # what a file draws while it is imported must be the same in every process


class Program:
    def __init__(self, request: Message) -> None:
        self.source = Source.from_message(request["source"])
        self.on_gpu: bool = request["on_gpu"]
        problem = request.get("problem")
        self._problem = Source.from_message(problem) if problem else None
        self._has_run = False
        self._cache: str = request["cache"]
        self._libraries: list[str] = request["libraries"]

    def import_libraries(self) -> None:
        """Before any of the benchmark's code. In a fork they are there already."""
        for name in ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR"):
            os.environ[name] = os.path.join(self._cache, name.split("_")[0].lower())
        os.environ["CUPY_CACHE_DIR"] = os.path.join(self._cache, "cupy")
        loading.preload(self._libraries)
        # These use TF32 by default. The reference would be too coarse to judge a kernel in fp32.
        if torch := sys.modules.get("torch"):
            torch.backends.cudnn.allow_tf32 = False
        if jax := sys.modules.get("jax"):
            precision = jax.config.jax_default_matmul_precision or "highest"
            jax.config.update("jax_default_matmul_precision", precision)
            jax.config.update("jax_compilation_cache_dir", os.path.join(self._cache, "jax"))

    def is_problem(self) -> bool:
        return not self._has_run and problems.is_problem(self.source, loading.parse(self.source))

    def problem(self, params: Message) -> problems.Problem:
        is_whole = problems.Outline.of(loading.parse(self.source)).has_model
        sources = [self._problem, self.source] if self._problem and not is_whole else [self.source]
        seeds.seed_all(_IMPORT_SEED, self.on_gpu)
        return problems.Problem(sources, params, self.on_gpu)

    def definitions(self) -> dict[str, Definition]:
        if not self._has_run:
            seeds.seed_all(_IMPORT_SEED, self.on_gpu)
            registry.definitions.clear()
            loading.run(self.source, loading.parse(self.source), loading.new_module())
            self._has_run = True
        return registry.definitions

    def definition(self, name: str) -> Definition:
        if name not in self.definitions():
            raise DefinitionError(f"{self.source.path.name} has no benchmark named {name}")
        return self.definitions()[name]
