"""The array libraries, one class each. None is imported here: a benchmark brings its own."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from typing import Any

from warptrend._harness.dlpack import Loan
from warptrend._harness.memory import Form, Place, bytes_at, packed_strides


class Library(ABC):
    name: str
    array_types: tuple[type, ...]  # exactly these: a subclass could run code whenever it is read
    is_immutable = False

    def __init__(self) -> None:
        self.module: Any = sys.modules[self.name]

    @abstractmethod
    def locate(self, array: Any) -> tuple[Form, Place] | None:
        """Its first element, or None if it is not plain memory."""

    @abstractmethod
    def wrap(self, form: Form, first: Place) -> Any:
        """An array over memory that stays the caller's."""

    def resolve(self, array: Any) -> Any:
        """The same values, with nothing that is only noted and not yet in memory."""
        return array

    def has_gpu(self) -> bool:
        return False

    def seed(self, seed: int, on_gpu: bool) -> None:  # noqa: B027
        """Of its global generator."""

    def random_state(self, on_gpu: bool) -> object:
        return None

    def free_pool(self) -> None:  # noqa: B027
        """Gives the GPU's memory back that it keeps for later arrays."""

    def lowered_precision(self) -> set[str]:
        """The switches that are on now, and that trade precision for speed."""
        return set()


class NumPy(Library):
    name = "numpy"

    def __init__(self) -> None:
        super().__init__()
        self.array_types = (self.module.ndarray,)
        self._random = self.module.random  # imported on first use

    def locate(self, array: Any) -> tuple[Form, Place] | None:
        if array.dtype.hasobject:
            return None
        dtype = array.dtype
        form = Form(self.name, dtype, dtype.name, dtype.itemsize, array.shape, array.strides)
        return form, Place(array.__array_interface__["data"][0])

    def wrap(self, form: Form, first: Place) -> Any:
        reach = form.reach
        span = bytes_at(first.address + reach.start, len(reach))
        return self.module.ndarray(form.shape, form.dtype, span, -reach.start, form.strides)

    def seed(self, seed: int, on_gpu: bool) -> None:
        self._random.seed(seed)

    def random_state(self, on_gpu: bool) -> object:
        _, key, *position = self._random.get_state()
        return key.tobytes(), position


class CuPy(Library):
    name = "cupy"

    def __init__(self) -> None:
        super().__init__()
        self.array_types = (self.module.ndarray,)

    def locate(self, array: Any) -> tuple[Form, Place]:
        dtype = array.dtype
        form = Form(self.name, dtype, dtype.name, dtype.itemsize, array.shape, array.strides)
        return form, Place(array.data.ptr, on_gpu=True)

    def wrap(self, form: Form, first: Place) -> Any:
        cuda, reach = self.module.cuda, form.reach
        span = cuda.UnownedMemory(first.address + reach.start, len(reach), None, 0)
        pointer = cuda.MemoryPointer(span, -reach.start)
        return self.module.ndarray(form.shape, form.dtype, pointer, form.strides)

    def has_gpu(self) -> bool:
        return True

    def seed(self, seed: int, on_gpu: bool) -> None:
        if on_gpu:
            self.module.random.seed(seed)

    def free_pool(self) -> None:
        self.module.get_default_memory_pool().free_all_blocks()


class PyTorch(Library):
    name = "torch"

    def __init__(self) -> None:
        super().__init__()
        self.array_types = (self.module.Tensor, self.module.nn.Parameter)

    # The class's methods, because a tensor can be given attributes of its own.
    def locate(self, array: Any) -> tuple[Form, Place] | None:
        torch, tensor = self.module, self.module.Tensor
        with torch._C.DisableTorchFunction():
            if array.layout != torch.strided or array.is_quantized or array.is_nested:
                return None
            item_size = tensor.element_size(array)
            form = Form(
                self.name,
                array.dtype,
                str(array.dtype).removeprefix("torch."),
                item_size,
                tuple(array.shape),
                tuple(stride * item_size for stride in tensor.stride(array)),
                needs_gradient=array.requires_grad,
                is_parameter=type(array) is torch.nn.Parameter,
            )
            address = tensor.data_ptr(array)
            return (form, Place(address, array.is_cuda)) if address or not form.size else None

    def wrap(self, form: Form, first: Place) -> Any:
        torch = self.module
        strides = [stride // form.item_size for stride in form.strides]
        device = "cuda" if first.on_gpu else "cpu"
        if form.size == 0:
            array = torch.empty_strided(form.shape, strides, dtype=form.dtype, device=device)
        else:
            span = torch.from_dlpack(Loan(first, "uint8", 1, (len(form.reach),)))
            array = torch.empty(0, dtype=form.dtype, device=device)
            array.set_(span.untyped_storage(), 0, form.shape, strides)
        if form.is_parameter:
            return torch.nn.Parameter(array, form.needs_gradient)
        return array.requires_grad_(form.needs_gradient)

    def resolve(self, array: Any) -> Any:
        tensor = self.module.Tensor
        with self.module._C.DisableTorchFunction():
            if tensor.is_conj(array) or tensor.is_neg(array):
                return tensor.resolve_neg(tensor.resolve_conj(array))
        return array

    def has_gpu(self) -> bool:
        return bool(self.module.backends.cuda.is_built())

    def seed(self, seed: int, on_gpu: bool) -> None:
        self.module.default_generator.manual_seed(seed)
        if on_gpu:
            self.module.cuda.manual_seed(seed)

    def random_state(self, on_gpu: bool) -> object:
        torch = self.module
        sources = (torch, torch.cuda) if on_gpu and self.has_gpu() else (torch,)
        return [source.get_rng_state().tolist() for source in sources]

    def free_pool(self) -> None:
        self.module.cuda.empty_cache()

    def lowered_precision(self) -> set[str]:
        torch, backends = self.module, self.module.backends
        if hasattr(backends, "fp32_precision"):  # from 2.9, where the older getters can raise
            settings = {
                "matrix products": backends.cuda.matmul.fp32_precision,
                "convolutions": backends.cudnn.conv.fp32_precision,
                "matrix products on the CPU": backends.mkldnn.matmul.fp32_precision,
                "convolutions on the CPU": backends.mkldnn.conv.fp32_precision,
            }
            autocasts = torch.is_autocast_enabled("cuda") or torch.is_autocast_enabled("cpu")
        else:
            settings = {
                "matrix products": "tf32" if backends.cuda.matmul.allow_tf32 else "ieee",
                "convolutions": "tf32" if backends.cudnn.allow_tf32 else "ieee",
            }
            autocasts = torch.is_autocast_enabled() or torch.is_autocast_cpu_enabled()
        lowered = {
            f"{precision.upper()} for {what}"
            for what, precision in settings.items()
            if precision not in ("none", "ieee")
        }
        return lowered | ({"autocast"} if autocasts else set())


class Jax(Library):
    name = "jax"
    is_immutable = True

    def __init__(self) -> None:
        super().__init__()
        self.array_types = (sys.modules["jax._src.array"].ArrayImpl,)

    def locate(self, array: Any) -> tuple[Form, Place] | None:
        [device, *others] = array.devices()
        if others:
            return None
        dtype = array.dtype
        strides = packed_strides(array.shape, dtype.itemsize)
        form = Form(self.name, dtype, dtype.name, dtype.itemsize, array.shape, strides)
        return form, Place(array.unsafe_buffer_pointer(), device.platform != "cpu")

    def wrap(self, form: Form, first: Place) -> Any:
        numpy = self.module.numpy
        if form.size == 0:
            return numpy.empty(form.shape, form.dtype)
        array = numpy.from_dlpack(Loan(first, form.type_name, form.item_size, form.shape))
        return self.resolve(array if array.dtype == form.dtype else array.view(form.dtype))

    def resolve(self, array: Any) -> Any:
        return type(array).block_until_ready(array)

    def has_gpu(self) -> bool:
        return any(device.platform != "cpu" for device in self.module.devices())

    def lowered_precision(self) -> set[str]:
        precision = self.module.config.jax_default_matmul_precision or "default"
        is_full = precision in ("highest", "float32")
        return set() if is_full else {f"{precision} precision for matrix products"}


_KINDS: tuple[type[Library], ...] = (NumPy, CuPy, PyTorch, Jax)
_found: dict[str, Library] = {}


def loaded() -> dict[str, Library]:
    for kind in _KINDS:
        if kind.name in sys.modules and kind.name not in _found:
            _found[kind.name] = kind()
    return _found


def named(name: str) -> Library:
    __import__(name)
    return loaded()[name]


def owner_of(value: object) -> Library | None:
    return next((each for each in loaded().values() if type(value) in each.array_types), None)


def lowered_precision() -> set[str]:
    return {switch for each in loaded().values() for switch in each.lowered_precision()}
