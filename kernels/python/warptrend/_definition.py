"""What a benchmark's file declares. Nothing here runs or measures anything."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn, TypeVar, overload

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)
Axes = dict[str, list[Any]]
Device = Literal["cpu", "gpu"]
A = TypeVar("A", bound="str | Function")

ANY_OUTPUT = "*"
ARITHMETIC_KINDS = ("fp32", "fp64", "int", "tf32", "fp16", "bf16", "fp8")


class DefinitionError(Exception):
    """The benchmark is described wrongly, or a param does not suit it."""


class Skipped(BaseException):
    """Not an Exception, so that a variant's own `except` lets it through."""


@dataclass
class Variant:
    function: Function
    is_setup: bool = False
    axes: Axes = field(default_factory=dict)
    device: Device | None = None
    convert: Function | None = None
    twin: str | None = None
    arithmetic: str | Function | None = None
    rewind: Callable[[], bool] | None = None  # as in a Definition
    doubt: str | None = None  # a likely cause, should it be wrong


@dataclass
class Definition:
    name: str
    make_inputs: Function
    axes: Axes
    reference: Function | None = None
    work: Function | None = None
    arithmetic: str | Function | None = None
    comparer: Function | None = None
    variants: dict[str, Variant] = field(default_factory=dict)
    constraints: list[Function] = field(default_factory=list)
    check_cases: dict[str, dict[str, Any]] = field(default_factory=dict)
    tolerances: dict[str, tuple[float, float]] = field(default_factory=dict)
    unordered: set[str] = field(default_factory=set)
    overwritable: set[str] = field(default_factory=set)
    checks_changed_inputs: bool = True
    rewind: Callable[[], bool] | None = None  # puts its own state back, and says if it had to


@dataclass
class Registry:
    definitions: dict[str, Definition] = field(default_factory=dict)
    case_label: str | None = None


registry = Registry()


def _read_axes(given: Mapping[str, Any]) -> Axes:
    axes = {}
    for name, values in given.items():
        is_many = isinstance(values, Iterable) and not isinstance(values, (str, bytes))
        axes[name] = list(values) if is_many else [values]
        if not axes[name]:
            raise DefinitionError(f"the axis {name} has no values")
    return axes


def check_arithmetic(kind: object) -> None:
    if not (isinstance(kind, str) and kind in ARITHMETIC_KINDS):
        kinds = " ".join(ARITHMETIC_KINDS)
        raise DefinitionError(f"the arithmetic {kind!r} is not one of: {kinds}")


class Benchmark:
    """Made by `@warptrend.benchmark`. Its decorators hand back the function that they are given."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Makes one case's inputs."""
        return self._definition.make_inputs(*args, **kwargs)

    def reference(self, function: F) -> F:
        """Computes the right answer. An input that it changes is part of that answer."""
        if self._definition.reference:
            raise DefinitionError(f"{self._definition.name} has two references")
        self._definition.reference = function
        return function

    @overload
    def variant(self, function: F, /, **options: Any) -> F: ...
    @overload
    def variant(self, /, **options: Any) -> Callable[[F], F]: ...
    def variant(self, function: Function | None = None, /, **options: Any) -> Any:
        """An implementation to time.

        The options are `name`, `device` ("cpu" or "gpu"), `convert`, `twin` and `arithmetic`. Any
        other is an axis of this variant alone, and reaches it as a keyword argument. The axis
        `gpus` is how many GPUs it takes.
        """
        return self._decorate(function, options, is_setup=False)

    @overload
    def setup(self, function: F, /, **options: Any) -> F: ...
    @overload
    def setup(self, /, **options: Any) -> Callable[[F], F]: ...
    def setup(self, function: Function | None = None, /, **options: Any) -> Any:
        """Like `variant`, but runs untimed, once for each case, and returns what to time."""
        return self._decorate(function, options, is_setup=True)

    def work(self, function: F) -> F:
        """From the axes, returns the bytes that one call must move and the FLOPs it must do."""
        self._definition.work = function
        return function

    def constraint(self, function: F) -> F:
        """From some axes, says whether their values go together.

        It holds for each variant that has all the axes that it names.
        """
        self._definition.constraints.append(function)
        return function

    def arithmetic(self, kind: A) -> A:
        """What those operations are, such as "bf16", or a function that says it from the axes."""
        if not callable(kind):
            check_arithmetic(kind)
        self._definition.arithmetic = kind
        return kind

    def comparer(self, function: F) -> F:
        """Judges `(got, want, *inputs)` in place of the built-in check.

        It rejects by returning False or by failing an assertion.
        """
        self._definition.comparer = function
        return function

    def tolerance(self, relative: float, absolute: float = 0, *, output: str = ANY_OUTPUT) -> None:
        """An element passes when |got - want| <= relative * |want| + absolute."""
        if not (relative >= 0 and absolute >= 0 and math.isfinite(relative + absolute)):
            raise DefinitionError("tolerances must be finite and at least 0")
        self._definition.tolerances[output] = (relative, absolute)

    def unordered(self, output: str = "result") -> None:
        """The output's elements may come in any order."""
        self._definition.unordered.add(output)

    def may_overwrite(self, *inputs: str) -> None:
        """Variants may leave anything in these inputs, named as the reference names them."""
        self._definition.overwritable.update(inputs)

    def check_case(self, label: str, /, **params: Any) -> None:
        """A case that is checked and never timed. Other axes take their first value."""
        if label in self._definition.check_cases:
            raise DefinitionError(f'the check case "{label}" is declared twice')
        for name in params.keys() - self._definition.axes.keys():
            raise DefinitionError(f'the check case "{label}" sets {name}, which is not an axis')
        self._definition.check_cases[label] = params

    def _decorate(self, function: Function | None, options: dict[str, Any], is_setup: bool) -> Any:
        def add(given: F) -> F:
            self._add(given, is_setup, **options)
            return given

        return add if function is None else add(function)

    def _add(
        self,
        function: Function,
        is_setup: bool,
        /,
        name: str | None = None,
        device: Device | None = None,
        convert: Function | None = None,
        twin: str | None = None,
        arithmetic: str | Function | None = None,
        **axes: Any,
    ) -> None:
        definition = self._definition
        name = name or str(getattr(function, "__name__", "<lambda>"))
        if name == "<lambda>":
            raise DefinitionError(f'a variant of {definition.name} has no name: pass name="..."')
        if name in definition.variants:
            raise DefinitionError(f"{definition.name} defines {name} twice")
        if device not in (None, "cpu", "gpu"):
            raise DefinitionError(f'the device of {name} must be "cpu" or "gpu", not {device!r}')
        if arithmetic is not None and not callable(arithmetic):
            check_arithmetic(arithmetic)
        for axis in axes.keys() & definition.axes.keys():
            raise DefinitionError(f"the axis {axis} is declared twice")
        if "gpus" in axes:
            if device == "cpu":
                raise DefinitionError(f'{name} takes gpus, so its device cannot be "cpu"')
            device = "gpu"
        definition.variants[name] = Variant(
            function, is_setup, _read_axes(axes), device, convert, twin, arithmetic
        )


@overload
def benchmark(function: Function, /) -> Benchmark: ...
@overload
def benchmark(**axes: Any) -> Callable[[Function], Benchmark]: ...
def benchmark(function: Function | None = None, /, **axes: Any) -> Any:
    """Declares a benchmark. The function takes a value of each axis, and makes the inputs."""

    def declare(make_inputs: Function) -> Benchmark:
        definition = Definition(make_inputs.__name__, make_inputs, _read_axes(axes))
        if definition.name in registry.definitions:
            raise DefinitionError(f"there are two benchmarks named {definition.name}")
        registry.definitions[definition.name] = definition
        return Benchmark(definition)

    return declare if function is None else declare(function)


def skip(reason: str) -> NoReturn:
    """Skips this case."""
    raise Skipped(reason)


def is_case(label: str) -> bool:
    """Whether this is the check case with that label."""
    return registry.case_label == label
