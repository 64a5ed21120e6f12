"""Lends memory to a library by the DLPack protocol."""

from __future__ import annotations

import ctypes
from ctypes import c_char_p, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

from warptrend._harness.bridge import declare, libc
from warptrend._harness.memory import Place

_CPU, _CUDA = 1, 2
_TYPE_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}
_MAX_DIMENSIONS = 64
_CAPSULE_NAME = b"dltensor"  # a capsule keeps only the pointer


class _ManagedTensor(ctypes.Structure):
    """DLManagedTensor, followed by the lengths that it points to."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("byte_offset", c_uint64),
        ("manager_ctx", c_void_p),
        ("deleter", c_void_p),
        ("lengths", c_int64 * _MAX_DIMENSIONS),
    )


_calloc = declare(libc.calloc, c_void_p, c_size_t, c_size_t)
_new_capsule = declare(libc.PyCapsule_New, ctypes.py_object, c_void_p, c_char_p, c_void_p)


class Loan:
    """A packed array. A type that DLPack may not know goes as unsigned integers."""

    def __init__(self, place: Place, type_name: str, item_size: int, shape: tuple[int, ...]):
        self._place = place
        self._code = _TYPE_CODES.get(type_name.rstrip("0123456789"), _TYPE_CODES["uint"])
        self._bits = 8 * item_size
        self._shape = shape

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CUDA if self._place.on_gpu else _CPU, 0)

    def __dlpack__(self, **_: Any) -> object:
        address = _calloc(1, ctypes.sizeof(_ManagedTensor))
        tensor = _ManagedTensor.from_address(address)
        tensor.data = self._place.address
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        tensor.code, tensor.bits, tensor.lanes = self._code, self._bits, 1
        tensor.ndim = len(self._shape)
        tensor.lengths[: tensor.ndim] = self._shape
        tensor.shape = address + _ManagedTensor.lengths.offset
        tensor.deleter = ctypes.cast(libc.free, c_void_p)
        return _new_capsule(address, _CAPSULE_NAME, None)
