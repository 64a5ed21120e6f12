"""A call's arguments, taken apart into arrays and a pickle of all that holds them."""

from __future__ import annotations

import dataclasses
import io
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from warptrend._definition import DefinitionError, Skipped
from warptrend._harness import libraries
from warptrend._harness.memory import Form, Place

_MAX_PICKLE = 4 << 20
_VECTOR_SIZE = 16  # a view that is out of line with this stays so, as kernels can tell


@dataclass(frozen=True)
class Slot:
    """An array in a buffer of its own."""

    name: str
    form: Form
    start: int  # of its first element

    @property
    def size(self) -> int:
        return self.start + self.form.reach.stop

    def wrap(self, buffer: Place) -> Any:
        is_away = self.form.library == "cupy" and not buffer.on_gpu
        library = libraries.named("numpy" if is_away else self.form.library)
        return library.wrap(self.form, buffer.plus(self.start))


def walk(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The leaves of nested tuples, lists, dicts and dataclasses. No method of a subclass is run."""
    items: Any
    if issubclass(type(value), dict):
        items = dict.items(value)
    elif issubclass(type(value), tuple):
        items = enumerate(tuple.__iter__(value))
    elif issubclass(type(value), list) and not is_numbers(value):
        items = enumerate(list.__iter__(value))
    elif dataclasses.is_dataclass(type(value)) and hasattr(value, "__dict__"):
        for key, item in vars(value).items():
            yield from walk(f"{name}.{key}", item)
        return
    else:
        yield name, value
        return
    for key, item in items:
        yield from walk(f"{name}[{key!r}]", item)


def is_numbers(value: Any) -> bool:
    return type(value) is list and bool(value) and set(map(type, value)) <= {bool, int, float}


def fingerprint(arguments: tuple[Any, ...]) -> list[Any]:
    """Changes if a list, dict or set among them does, which no buffer would show."""
    return [
        (name, leaf.copy() if type(leaf) in (list, set, bytearray) else id(leaf))
        for name, leaf in walk("", arguments)
    ]


def _name_arrays(arguments: tuple[Any, ...], names: list[str]) -> dict[int, str]:
    named: dict[int, str] = {}
    for index, argument in enumerate(arguments):
        top = names[index] if index < len(names) else f"argument {index + 1}"
        for name, leaf in walk(top, argument):
            named.setdefault(id(leaf), name)
            if hasattr(type(leaf), "named_parameters"):
                for key, tensor in leaf.state_dict(keep_vars=True).items():
                    named.setdefault(id(tensor), f"{name}.{key}")
    return named


class Dissection(pickle.Pickler):
    """`pickled`, the `slots` that it refers to, and the `places` of their first elements."""

    def __init__(
        self, arguments: tuple[Any, ...], names: list[str], numpy_becomes: str | None
    ) -> None:
        """With no library for them to become, NumPy's arrays go into the pickle."""
        stream = io.BytesIO()
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.slots: list[Slot] = []
        self.places: list[Place] = []
        self._names = _name_arrays(arguments, names)
        self._numpy_becomes = numpy_becomes
        self._has_left_numpy = False
        self._indices: dict[int, int] = {}
        self._alive: list[Any] = []
        try:
            self.dump(arguments)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise DefinitionError(f"an input cannot be sent to another process: {error}") from None
        self.pickled = stream.getvalue()
        if self._has_left_numpy and not self.slots:
            raise Skipped("NumPy's arrays move to a GPU only in a file that imports CuPy")
        if len(self.pickled) > _MAX_PICKLE:
            raise DefinitionError(
                f"apart from their arrays, the inputs take over {_MAX_PICKLE >> 20} MiB"
            )

    def persistent_id(self, value: Any) -> int | None:
        library = libraries.owner_of(value)
        if not library or id(value) in self._indices:
            return self._indices.get(id(value))
        library_name = self._numpy_becomes if library.name == "numpy" else library.name
        self._has_left_numpy |= not library_name
        resolved = library.resolve(value)
        located = library.locate(resolved)
        if not located or not library_name:
            return None
        form, first = located
        lead = (first.address + form.reach.start) % _VECTOR_SIZE if form.size else 0
        name = self._names.get(id(value), f"array {len(self.slots) + 1}")
        self._indices[id(value)] = len(self.slots)
        self._alive += [value, resolved]
        self.slots.append(Slot(name, replace(form, library=library_name), lead - form.reach.start))
        self.places.append(first)
        return self._indices[id(value)]


class _StatePickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> int | None:
        return id(value) if libraries.owner_of(value) else None


def state_of(arguments: tuple[Any, ...]) -> bytes | None:
    """All but the values of their arrays: a generator's position, say, or an optimizer's step."""
    stream = io.BytesIO()
    try:
        _StatePickler(stream).dump(arguments)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    return stream.getvalue()


class _Assembly(pickle.Unpickler):
    def __init__(self, pickled: bytes, array_at: Callable[[int], Any]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._array_at = array_at

    def persistent_load(self, index: int) -> Any:
        return self._array_at(index)


def assemble(pickled: bytes, arrays: list[Any]) -> tuple[Any, ...]:
    return tuple(_Assembly(pickled, arrays.__getitem__).load())
