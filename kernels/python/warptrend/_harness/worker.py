"""Answers the questions of kernels/python/bridge.c, as a judge or as a timed worker."""

from __future__ import annotations

import ctypes
import faulthandler
import gc
import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from warptrend._harness import (
    bridge,
    catalog,
    comparing,
    failures,
    libraries,
    loading,
    preparing,
    tricks,
)
from warptrend._harness.bridge import Message
from warptrend._harness.program import Program
from warptrend._harness.subject import Subject
from warptrend._harness.triton_kernels import InterpreterWatch

# Libraries import these when they are first needed, which takes seconds.
_SLOW_IMPORTS = ("torch.utils.cpp_extension", "torch._dynamo", "torch._inductor.compile_fx")

_JUDGING = {
    "describe": catalog.describe,
    "prepare": preparing.prepare,
    "compare": comparing.compare,
}


def _slow_imports() -> Message:
    return {"libraries": [name for name in _SLOW_IMPORTS if name in sys.modules]}


class _Worker:
    program: Program
    subject: Subject
    seals: tricks.Seals | None = None
    interpreter: InterpreterWatch
    error: BaseException
    is_first_call = True

    def __init__(self) -> None:
        self._answer = ctypes.create_string_buffer(0)
        self._steps: dict[str, Callable[[Message], Message]] = {
            "load": self._load,
            "open": self._open,
            "set_up": lambda request: self.subject.set_up(request),
            "convert": lambda request: self.subject.convert(request),
            "renew": lambda request: self.subject.renew(request),
            "keep": self._keep,
            "follow": lambda _: self.subject.follow(),
            "compare_paths": lambda _: self.subject.compare_paths(),
            "explain": lambda _: self.subject.explain(),
            "report": self._report,
            "failure": self._failure,
            "close": self._close,
        }

    def _load(self, request: Message) -> Message:
        self.program = Program(request)
        return {}

    def _open(self, request: Message) -> Message:
        if not self.seals:
            self.program.import_libraries()
            self.interpreter = InterpreterWatch()
            self.seals = tricks.Seals()
        self.interpreter.has_run = False
        self.is_first_call = True
        self.subject = Subject(self.program, request)
        return self.subject.flags

    def _keep(self, _: Message) -> Message:
        assert self.seals
        self.seals.check()
        self.subject.keep()
        return {"was_interpreted": self.interpreter.has_run}

    def _report(self, reply: Message) -> Message:
        loading.refuse_original(self.program.source)
        return self.subject.report(reply) | _slow_imports()

    def _failure(self, _: Message) -> Message:
        raise self.error

    def _close(self, _: Message) -> Message:
        del self.subject
        gc.collect()
        gc.enable()
        for library in libraries.loaded().values() if self.program.on_gpu else ():
            library.free_pool()
        return {}

    def _attempt(self, step: Callable[[], Message]) -> str:
        try:
            return json.dumps(step() | {"status": "ok"}, allow_nan=False)
        except BaseException as error:
            return json.dumps(failures.answer_for(error, self.program.on_gpu))

    def _in_child(self, step: Callable[[], Message]) -> str:
        """The judge runs none of the benchmark's code, and so never holds on to a GPU."""
        reading, writing = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                InterpreterWatch()
                with open(writing, "w") as answer:
                    print(self._attempt(lambda: step() | _slow_imports()), file=answer)
            finally:
                os._exit(0)
        os.close(writing)
        with open(reading) as answer:
            line = answer.readline()
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        end = f"killed by signal {-code} ({signal.strsignal(-code)})" if code < 0 else "it exited"
        return line or json.dumps({"status": "crashed", "reason": end})

    def ask(self, question: bytes) -> int:
        request = json.loads(question)
        name = request.pop("do")
        if name in _JUDGING:
            answer = self._in_child(lambda: _JUDGING[name](self.program, request))
        else:
            answer = self._attempt(lambda: self._steps[name](request))
        self._answer = ctypes.create_string_buffer(answer.encode())
        return ctypes.addressof(self._answer)

    def ready(self, number: int) -> bool:
        try:
            self.subject.ready(number)
        except BaseException as error:
            self.error = error
            return False
        return True

    def call(self, count: int) -> bool:
        try:
            if self.is_first_call and count:
                self.is_first_call = False
                self.subject.call_first(count)
            else:
                self.subject.call(count)
        except BaseException as error:
            self.error = error
            return False
        return True


def _leave_channel() -> None:
    """A child that held it open would hide this process's death from the daemon."""
    with suppress(OSError), open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), bridge.CHANNEL_FD, inheritable=False)


def serve() -> None:
    """Never returns."""
    faulthandler.enable()
    os.set_inheritable(bridge.CHANNEL_FD, False)
    os.register_at_fork(after_in_child=_leave_channel)
    worker = _Worker()
    bridge.serve(bridge.Ask(worker.ask), bridge.Ready(worker.ready), bridge.Call(worker.call))
