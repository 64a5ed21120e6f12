"""What a call returned, as a list of arrays in memory."""

from __future__ import annotations

import array
import sys
from dataclasses import dataclass
from typing import Any

from warptrend._harness import libraries
from warptrend._harness.arguments import is_numbers, walk
from warptrend._harness.failures import WrongError
from warptrend._harness.memory import Form, Place, packed_strides

NUMBERS = "numbers"  # in place of a library, for Python's own

_TYPE_CODES = {"bool": "B", "int32": "i", "int64": "q", "float32": "f", "float64": "d"}


@dataclass(frozen=True)
class Output:
    name: str
    form: Form
    first: Place
    owner: Any  # keeps the memory


@dataclass(frozen=True)
class Expected:
    """What the timed worker may know of a right output: nothing of its values."""

    name: str
    form: Form
    on_gpu: bool
    is_view_of_input: bool


def _from_numbers(name: str, value: Any, type_name: str) -> Output:
    shape = (len(value),) if isinstance(value, list) else ()
    try:
        packed = array.array(_TYPE_CODES[type_name], value if shape else [value])
    except (KeyError, TypeError, OverflowError):
        raise WrongError(f"{name} is not of the type {type_name}") from None
    strides = packed_strides(shape, packed.itemsize)
    form = Form(NUMBERS, None, type_name, packed.itemsize, shape, strides)
    return Output(name, form, Place(packed.buffer_info()[0]), packed)


def read_numbers(form: Form, packed: memoryview) -> Any:
    numbers = array.array(_TYPE_CODES[form.type_name], bytes(packed)).tolist()
    return numbers if form.shape else numbers[0]


def _natural_type(value: Any, float_type: str) -> str:
    kinds = set(map(type, value if isinstance(value, list) else [value]))
    if float in kinds:
        return float_type
    return "int64" if int in kinds else "bool"


def _describe_stranger(name: str, value: Any) -> str:
    for library in libraries.loaded().values():
        base = library.array_types[0]
        if type(value) is not base and issubclass(type(value), base):
            return (
                f"{name} is a {type(value).__name__}, a subclass of {base.__name__}, which could "
                "be lazy and put off its work until it is read"
            )
    return (
        f"{name} is a {type(value).__name__}, and neither a dense array nor a number: it could be "
        "lazy and put off its work until it is read"
    )


def _locate(name: str, value: Any, like: Form | None, float_type: str) -> Output:
    if type(value) in (bool, int, float) or is_numbers(value):
        type_name = like.type_name if like else _natural_type(value, float_type)
        return _from_numbers(name, value, type_name)
    numpy = sys.modules.get("numpy")
    if numpy and issubclass(type(value), numpy.generic):
        value = numpy.asarray(value)
    library = libraries.owner_of(value)
    resolved = library.resolve(value) if library else None
    located = library.locate(resolved) if library else None
    if not located:
        raise WrongError(_describe_stranger(name, value))
    form, first = located
    if like and like.library == NUMBERS and form.type_name != like.type_name and not form.shape:
        return _from_numbers(name, value.item(), like.type_name)
    return Output(name, form, first, resolved)


def _leaves(result: Any) -> dict[str, Any]:
    return {name: leaf for name, leaf in walk("result", result) if leaf is not None}


def find(result: Any, float_type: str) -> list[Output]:
    """Of the reference. A Python float is judged as one of `float_type`."""
    return [_locate(name, leaf, None, float_type) for name, leaf in _leaves(result).items()]


def _list_names(names: list[str]) -> str:
    return ", ".join(names[:6]) + (", ..." if len(names) > 6 else "") or "nothing"


def match(result: Any, expected: list[Expected]) -> list[Output]:
    """Of a variant, in the order of the reference's."""
    leaves = _leaves(result) if expected else {}
    names = [each.name for each in expected]
    if leaves.keys() != set(names):
        is_plain = type(result) in (tuple, list, dict, type(None)) or libraries.owner_of(result)
        if not is_plain and len(leaves) <= 1:
            raise WrongError(_describe_stranger("result", result))
        raise WrongError(
            f"it returns {_list_names(list(leaves))}, and the reference {_list_names(names)}"
        )
    found = [_locate(each.name, leaves[each.name], each.form, "") for each in expected]
    for got, want in zip(found, expected):
        if got.form.type_name != want.form.type_name:
            is_lower = got.form.item_size < want.form.item_size
            raise WrongError(
                f"{got.name} is {got.form.type_name}, expected {want.form.type_name}"
                + (": lower precision?" if is_lower else "")
            )
        if want.on_gpu and not got.first.on_gpu:
            raise WrongError(f"computed on the CPU: {got.name} is not on the GPU")
        if got.form.shape != want.form.shape:
            raise WrongError(
                f"{got.name} has the shape {got.form.shape}, expected {want.form.shape}"
            )
    return found


def lies_in(output: Output, buffer: Place, size: int) -> bool:
    is_inside = buffer.address <= output.first.address < buffer.address + size
    return is_inside and output.form.size > 0
