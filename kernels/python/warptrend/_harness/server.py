"""Imports the libraries once, and forks a fresh worker whenever the daemon asks.

It runs none of a benchmark's code. Both sides of a comparison come from one server, so that
whatever luck it had with addresses and hashes is the same for both.
"""

from __future__ import annotations

import ctypes
import fcntl
import gc
import json
import os
import signal
import socket
import sys
import warnings
from contextlib import suppress

from warptrend._harness import bridge, libraries, loading
from warptrend._harness.bridge import Message

_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
_CUDA_ERROR_NOT_INITIALIZED = 3
_PASSED_FDS = 3  # the channel, and the two files of the exchange
_MAX_NVML_STARTS = 16  # each takes a shutdown of its own
_MAX_REQUEST = 1 << 16
_SIGNALS = {"pause": signal.SIGSTOP, "resume": signal.SIGCONT}

_prctl = bridge.declare(bridge.libc.prctl, ctypes.c_int, ctypes.c_int, ctypes.c_ulong)


def _has_started_cuda() -> bool:
    """An import may do that, and then no fork can use CUDA."""
    try:
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD | os.RTLD_LAZY)
    except OSError:
        return False
    return bool(
        driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) != _CUDA_ERROR_NOT_INITIALIZED
    )


def _leave_nvml() -> None:
    """PyTorch starts it and never stops it, and a fork should start its own."""
    with suppress(OSError):
        nvml = ctypes.CDLL("libnvidia-ml.so.1", os.RTLD_NOLOAD | os.RTLD_LAZY)
        for _ in range(_MAX_NVML_STARTS):
            nvml.nvmlShutdown()


def _become_worker(fds: list[int]) -> None:
    os.setpgid(0, 0)
    _prctl(_PR_SET_DUMPABLE, 1)
    spares = [fcntl.fcntl(fd, fcntl.F_DUPFD, bridge.CHANNEL_FD + _PASSED_FDS) for fd in fds]
    for fd in fds:
        os.close(fd)
    for offset, spare in enumerate(spares):
        os.dup2(spare, bridge.CHANNEL_FD + offset)
        os.close(spare)


def _start_afresh(modules: list[str]) -> None:
    start = str(bridge.PACKAGE_ROOT / "start.py")
    os.execv(sys.executable, [sys.executable, "-u", start, "worker", *modules])


def _children() -> set[int]:
    children = set()
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{name}/stat", "rb") as status:
            parent = status.read().rpartition(b")")[2].split()[1]  # "PID (NAME) STATE PARENT"
            if int(parent) == os.getpid():
                children.add(int(name))
    return children


def _kill(child: int) -> int:
    with suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    os.kill(child, signal.SIGKILL)
    return os.waitpid(child, 0)[1]


def _end(worker: int, others: set[int]) -> Message:
    """Whatever it leaves behind comes to us, and is ended too."""
    wait_status = _kill(worker)
    while orphans := _children() - others:
        for orphan in orphans:
            _kill(orphan)
    return {"wait_status": wait_status}


def serve() -> None:
    """Returns only in a child, which is to be a worker."""
    # Keeps libraries from opening files where a worker's descriptors will go.
    for offset in range(1, _PASSED_FDS):
        os.dup2(sys.stdin.fileno(), bridge.CHANNEL_FD + offset)
    channel = socket.socket(fileno=bridge.CHANNEL_FD)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    _prctl(_PR_SET_DUMPABLE, 0)
    warnings.filterwarnings("ignore", "This process .* is multi-threaded")  # OpenBLAS expects forks
    workers: set[int] = set()
    while True:
        line, fds, _, _ = socket.recv_fds(channel, _MAX_REQUEST, _PASSED_FDS)
        if not line:
            os._exit(0)
        request = json.loads(line)
        if request["do"] == "end":
            workers.remove(request["pid"])
            answer = _end(request["pid"], workers)
        elif request["do"] in _SIGNALS:
            with suppress(ProcessLookupError):
                os.killpg(request["pid"], _SIGNALS[request["do"]])
            answer = {}
        else:
            loading.preload(request["libraries"])
            libraries.loaded()
            loading.is_installed(__file__)  # its first answer takes milliseconds
            _leave_nvml()
            must_start_afresh = _has_started_cuda()
            gc.freeze()  # or each worker's first collection would copy every page
            child = os.fork()
            if child == 0:
                channel.detach()
                _become_worker(fds)
                if must_start_afresh:
                    _start_afresh(request["libraries"])
                return
            workers.add(child)
            answer = {"pid": child}
        for fd in fds:
            os.close(fd)
        channel.sendall(json.dumps(answer | {"status": "ok"}).encode() + b"\n")
