"""What Triton knows of its kernels, and the harness cannot see."""

from __future__ import annotations

import gc
import importlib
import os
import sys
from typing import Any

from warptrend._harness.bridge import Message

_REGISTER_SIZE = 4
_MIN_REGISTERS = 16  # what a profiler reports for a kernel that needs fewer


class InterpreterWatch:
    """Notices kernels that run in Triton's interpreter, which is all NumPy on the host."""

    def __init__(self) -> None:
        self.has_run = False
        if "triton" not in sys.modules or os.environ.get("TRITON_INTERPRET", "0") == "0":
            return
        function = importlib.import_module("triton.runtime.interpreter").InterpretedFunction
        run = function.run

        def run_noticed(*args: Any, **kwargs: Any) -> Any:
            self.has_run = True
            return run(*args, **kwargs)

        function.run = run_noticed
        # Autotuning would ask for a GPU to time on. With a tie, it takes its first configuration.
        importlib.import_module("triton.runtime.autotuner").Autotuner._bench = lambda *_, **__: [0]


def add_spills(kernels: list[Message]) -> None:
    """Autotuning leaves several kernels of one name, which their registers tell apart."""
    compiler = sys.modules.get("triton.compiler")
    if not compiler or not kernels:
        return
    spills: dict[tuple[str, int], set[int]] = {}
    for each in gc.get_objects():
        if type(each) is compiler.CompiledKernel and hasattr(each, "n_spills"):
            spills.setdefault((each.name, max(each.n_regs, _MIN_REGISTERS)), set()).add(
                each.n_spills
            )
    for kernel in kernels:
        found = spills.get((kernel["name"], max(kernel["registers"], _MIN_REGISTERS)), set())
        if len(found) == 1:
            kernel["spill_bytes"] = _REGISTER_SIZE * next(iter(found))
