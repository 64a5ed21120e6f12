"""The values of axes: Python objects for the benchmark, and numbers or texts for the daemon."""

from __future__ import annotations

import ast
import functools
import inspect
import itertools
import math
from typing import Any

from warptrend._definition import Axes, Definition, DefinitionError, Function
from warptrend._harness.bridge import Message

_MAX_COMBINATIONS = 10000


def label(value: Any) -> bool | int | float | str:
    """`torch.float16` and `numpy.float16` are both "float16"."""
    if isinstance(value, (bool, int, float, str)):
        return value
    if hasattr(type(value), "__index__"):
        return int(value)
    return str(getattr(value, "__name__", value)).removeprefix("torch.")


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.capitalize() if text.lower() in ("true", "false") else text)
    except (ValueError, SyntaxError):
        return text


def resolve(name: str, given: Any, listed: list[Any], takes_any_text: bool = False) -> Any:
    """The value that a label, or a text from `--param`, stands for beside the listed ones."""
    for value in listed:
        if str(label(value)) == str(given):
            return value
    value = _literal(given) if isinstance(given, str) else given
    kinds = {type(each if isinstance(each, (tuple, list)) else label(each)) for each in listed}
    is_number = type(value) in (int, float) and math.isfinite(value)
    if is_number and int in kinds and value == int(value):
        return int(value)
    if is_number and float in kinds:
        return float(value)
    if type(value) in (tuple, list) and kinds & {tuple, list}:
        return tuple(value) if tuple in kinds else list(value)
    if (type(value) is bool and bool in kinds) or (takes_any_text and str in kinds):
        return value
    expectations = {int: "a whole number", float: "a number", tuple: "a list", list: "a list"}
    wanted = next((expectations[kind] for kind in expectations if kind in kinds), None)
    wanted = wanted or "one of " + ", ".join(str(label(each)) for each in listed)
    raise DefinitionError(f'{name} must be {wanted}, not "{given}"')


def resolve_all(axes: Axes, given: Message) -> dict[str, Any]:
    return {name: resolve(name, given[name], axes[name]) for name in axes if name in given}


def case_values(definition: Definition, case: Message) -> dict[str, Any]:
    """A check case may have values that its axes do not list."""
    own = definition.check_cases.get(case.get("label", ""), {})
    axes = {name: [own[name]] if name in own else each for name, each in definition.axes.items()}
    return resolve_all(axes, case["params"])


def combine(axes: Axes) -> list[Message]:
    """Every choice of one value for each axis, as labels, the last axis varying fastest."""
    labels = {name: list(dict.fromkeys(map(label, values))) for name, values in axes.items()}
    if math.prod(map(len, labels.values())) > _MAX_COMBINATIONS:
        raise DefinitionError(f"the axes make more than {_MAX_COMBINATIONS} cases")
    return [dict(zip(labels, values)) for values in itertools.product(*labels.values())]


def override(axes: Axes, overrides: Message) -> Axes:
    return {
        name: [resolve(name, given, listed) for given in overrides.get(name, ())] or listed
        for name, listed in axes.items()
    }


def parameter_names(function: Function) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # compiled code need not tell
        return []
    return [each.name for each in parameters if each.kind is not each.VAR_POSITIONAL]


def check_takes(reference: Function, inputs: tuple[Any, ...]) -> None:
    try:
        inspect.signature(reference).bind(*inputs)
    except ValueError:  # compiled code need not tell
        return
    except TypeError as error:
        kinds = ", ".join(type(each).__name__ for each in inputs)
        raise DefinitionError(
            f"the reference cannot take the inputs ({kinds}) as its arguments: {error}"
        ) from None


def bind(function: Function, inputs: int, offered: Message, own: Message | None = None) -> Function:
    """Passes its `own` axes, and any other that it names after its inputs."""
    names = parameter_names(function)[inputs:]
    keywords = {name: offered[name] for name in names if name in offered} | (own or {})
    return functools.partial(function, **keywords) if keywords else function
