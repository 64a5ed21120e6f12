"""Notes which of the benchmark's own code each call runs.

A cache takes one way through its code when the inputs are new, and another when they come again.
That shows however little time it saves.
"""

from __future__ import annotations

import os
import sys
from types import FrameType
from typing import Any

from warptrend._definition import Function
from warptrend._harness import loading

_MAX_EVENTS = 200_000  # in one call, since each costs a microsecond

_Step = tuple[str, int, str, int]  # file, line, function and instruction


class Follower:
    def __init__(self) -> None:
        self._paths: list[set[_Step]] = []
        self._current: set[_Step] = set()
        self._events = 0

    def wrap(self, function: Function, ends_call: bool) -> Function:
        """A conversion and the call after it make one path."""

        def followed(*inputs: Any) -> Any:
            self._events = 0
            sys._getframe().f_trace_opcodes = True  # Python 3.12 needs that before settrace
            sys.settrace(self._trace)
            try:
                return function(*inputs)
            finally:
                sys.settrace(None)
                if ends_call:
                    self._paths.append(self._current)
                    self._current = set()

        return followed

    def _trace(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        self._events += 1
        if self._events > _MAX_EVENTS:
            sys.settrace(None)
            return None
        if event == "call" and loading.is_installed(code.co_filename):
            return None
        frame.f_trace_opcodes = True
        self._current.add((code.co_filename, frame.f_lineno or 0, code.co_name, frame.f_lasti))
        return self._trace

    def new_path(self) -> str | None:
        """A place that the first call reached, if all later ones went one other way."""
        first, second, *others = self._paths
        if any(path != second for path in others) or not first - second:
            return None
        path, line, function, _ = min(first - second)
        return f"{os.path.basename(path)}:{line} in {function}"
