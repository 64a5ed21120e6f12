"""Arrays as memory: where their elements lie, and copies of them."""

from __future__ import annotations

import ctypes
import math
import mmap
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from warptrend._harness import bridge


class Place(NamedTuple):
    address: int
    on_gpu: bool = False

    def plus(self, offset: int) -> Place:
        return Place(self.address + offset, self.on_gpu)


@dataclass(frozen=True)
class Form:
    """All about an array but its place and its values."""

    library: str
    dtype: Any  # the library's own
    type_name: str  # as NumPy spells it
    item_size: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    needs_gradient: bool = False
    is_parameter: bool = False

    @property
    def size(self) -> int:
        """Of its elements, packed."""
        return math.prod(self.shape) * self.item_size

    @property
    def reach(self) -> range:
        """The bytes that it spans, counted from its first element."""
        if self.size == 0:
            return range(0)
        steps = [(length - 1) * stride for length, stride in zip(self.shape, self.strides)]
        low = sum(step for step in steps if step < 0)
        return range(low, sum(steps) - low + self.item_size)

    def packed(self) -> Form:
        return replace(self, strides=packed_strides(self.shape, self.item_size))


def packed_strides(shape: tuple[int, ...], item_size: int) -> tuple[int, ...]:
    return tuple(item_size * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _check(error: bytes | None) -> None:
    if error:
        raise RuntimeError("CUDA: " + error.decode())


def bytes_at(address: int, size: int) -> memoryview:
    return memoryview((ctypes.c_char * size).from_address(address)).cast("B")


class Block:
    """Memory that starts as zeros on the host, or as garbage on the GPU."""

    def __init__(self, size: int, on_gpu: bool = False) -> None:
        self.size = size
        self._device = ctypes.c_void_p()
        if on_gpu:
            _check(bridge.allocate(ctypes.byref(self._device), size))
            self.place = Place(self._device.value or 0, on_gpu=True)
        else:
            self._pages = mmap.mmap(-1, size or 1, flags=mmap.MAP_PRIVATE)
            self.place = Place(ctypes.addressof(ctypes.c_char.from_buffer(self._pages)))

    def view(self) -> memoryview:
        return memoryview(self._pages)[: self.size]

    def release(self) -> None:
        if self._device:
            _check(bridge.release(self._device))
            self._device = ctypes.c_void_p()


def copy(to: Place, source: Place, size: int) -> None:
    """At least one of the two is on the host."""
    if to.on_gpu or source.on_gpu:
        direction = bridge.TO_DEVICE if to.on_gpu else bridge.TO_HOST
        _check(bridge.copy(to.address, source.address, size, direction))
    else:
        bridge.memmove(to.address, source.address, size)


def pack(to: int, form: Form, first: Place) -> None:
    """Copies an array's elements to the host, in row-major order."""
    if form == form.packed():
        copy(Place(to), first, form.size)
        return
    if first.on_gpu:
        reach = form.reach
        staging = Block(len(reach))
        copy(staging.place, first.plus(reach.start), len(reach))
        first = staging.place.plus(-reach.start)
    numbers = ctypes.c_int64 * len(form.shape)
    shape, strides = numbers(*form.shape), numbers(*form.strides)
    bridge.gather(to, first.address, form.item_size, len(form.shape), shape, strides)


def glance(form: Form, first: Place) -> bytes:
    """A few bytes from all over an array, read faster than a thread could finish writing it."""
    points = 64
    reach = form.reach
    if first.on_gpu or not reach:
        return b""
    span = bytes_at(first.address + reach.start, len(reach))
    return bytes(span[:: -(len(reach) // points | 1)])
