"""Turns what went wrong into a status and a reason, with the benchmark's own traceback."""

from __future__ import annotations

import os
import re
import sys
import traceback
from types import TracebackType

from warptrend._definition import DefinitionError, Skipped
from warptrend._harness import loading
from warptrend._harness.bridge import PACKAGE_ROOT, Message

_NO_GPU = re.compile(
    "No CUDA GPUs are available|not compiled with CUDA|Found no NVIDIA driver|0 active drivers"
    "|cudaErrorNoDevice|cudaErrorInsufficientDriver|CUDA_HOME environment variable|\\bis_cuda\\b"
)
_GPU_IS_FULL = re.compile("CUDA out of memory|cudaErrorMemoryAllocation|RESOURCE_EXHAUSTED")


class WrongError(Exception):
    """The variant has broken a rule."""


def _without_harness(trace: TracebackType | None) -> list[traceback.FrameSummary]:
    return [
        frame
        for frame in traceback.extract_tb(trace)
        if not frame.filename.startswith((str(PACKAGE_ROOT), "<frozen importlib"))
    ]


def _print(error: BaseException) -> None:
    report = traceback.TracebackException.from_exception(error)
    # A failure with no frame of the benchmark's is ours, and then our frames are what helps.
    frames = _without_harness(error.__traceback__)
    if frames or isinstance(error, SyntaxError):
        report.stack = traceback.StackSummary.from_list(frames)
    print("".join(report.format()), end="", file=sys.stderr)


def _where(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return ""
    frames = _without_harness(error.__traceback__)
    own = [frame for frame in frames if not loading.is_installed(frame.filename)]
    places = [f"{os.path.basename(at.filename)}:{at.lineno} in {at.name}" for at in own[-3:]]
    return f" ({', from '.join(reversed(places))})" if places else ""


def summarise(error: BaseException) -> str:
    max_length = 400
    text = " ".join(str(error).split())[:max_length]
    if isinstance(error, ModuleNotFoundError):
        text += f" for the interpreter {sys.executable}; --python PATH chooses another"
    if "deleted or donated" in text:
        text += "; to donate an input, name it in the benchmark's may_overwrite()"
    return type(error).__name__ + (f": {text}" if text else "") + _where(error)


def _needs_gpu(error: BaseException) -> bool:
    frames = _without_harness(error.__traceback__)
    assertion = frames[-1].line if frames and isinstance(error, AssertionError) else ""
    return bool(_NO_GPU.search(f"{error} {assertion}"))


def answer_for(error: BaseException, on_gpu: bool) -> Message:
    status = "crashed"
    if isinstance(error, loading.LoadError) and error.__cause__:
        status, error = "build-failed", error.__cause__
    if isinstance(error, WrongError):
        return {"status": "wrong", "reason": str(error)}
    if isinstance(error, DefinitionError):
        return {"status": "invalid", "reason": str(error) + _where(error)}
    if isinstance(error, Skipped):
        return {"status": "skipped", "reason": str(error)}
    if not on_gpu and _needs_gpu(error):
        return {"status": "skipped", "reason": "it needs a GPU" + _where(error)}
    if on_gpu and _GPU_IS_FULL.search(str(error)) and not _where(error):
        return {"status": "skipped", "reason": "the case does not fit on the GPU"}
    _print(error)
    return {"status": status, "reason": summarise(error)}
