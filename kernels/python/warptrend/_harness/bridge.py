"""libwarptrend-python.so, which kernels/python/bridge.h describes."""

from __future__ import annotations

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

Message = dict[str, Any]

CHANNEL_FD = 3
TO_DEVICE, TO_HOST = 0, 1

PACKAGE_ROOT = Path(__file__).parents[2]

Ask = CFUNCTYPE(c_void_p, c_char_p)
Ready = CFUNCTYPE(c_bool, c_int)
Call = CFUNCTYPE(c_bool, c_size_t)

# As a PyDLL it keeps the interpreter's lock, so no Python thread works on while the clock stands.
_library = ctypes.PyDLL(str(PACKAGE_ROOT.parent / "libwarptrend-python.so"))
libc = ctypes.PyDLL(None)


def declare(function: Any, result: Any, *arguments: Any) -> Any:
    function.restype = result
    function.argtypes = arguments
    return function


serve = declare(_library.wt_python_serve, None, Ask, Ready, Call)
allocate = declare(_library.wt_python_allocate, c_char_p, POINTER(c_void_p), c_size_t)
release = declare(_library.wt_python_release, c_char_p, c_void_p)
copy = declare(_library.wt_python_copy, c_char_p, c_void_p, c_void_p, c_size_t, c_int)
gather = declare(
    _library.wt_python_gather,
    None,
    c_void_p,
    c_void_p,
    c_size_t,
    c_size_t,
    POINTER(c_int64),
    POINTER(c_int64),
)
memmove = declare(libc.memmove, None, c_void_p, c_void_p, c_size_t)
memset = declare(libc.memset, None, c_void_p, c_int, c_size_t)
