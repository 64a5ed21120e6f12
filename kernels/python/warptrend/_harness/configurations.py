"""The values that a variant's own axes may take together."""

from __future__ import annotations

import itertools
import math
from typing import Any

from warptrend._definition import Axes, Definition, DefinitionError, Function, Variant
from warptrend._harness import params
from warptrend._harness.bridge import Message

_MAX_CONFIGURATIONS = 100000
_MAX_GPUS = 8  # as WT_MAX_GPUS


def _applies(constraint: Function, definition: Definition, variant: Variant) -> bool:
    return set(params.parameter_names(constraint)) <= definition.axes.keys() | variant.axes.keys()


def check_constraints(definition: Definition) -> None:
    for constraint in definition.constraints:
        if not any(_applies(constraint, definition, each) for each in definition.variants.values()):
            names = ", ".join(params.parameter_names(constraint))
            raise DefinitionError(
                f"no variant of {definition.name} has all the axes of the constraint "
                f"{params.label(constraint)}({names})"
            )


class Constraints:
    """Those that hold for one variant."""

    def __init__(self, definition: Definition, variant: Variant) -> None:
        self._named = [
            (each, params.parameter_names(each))
            for each in definition.constraints
            if _applies(each, definition, variant)
        ]

    def find_broken(self, values: dict[str, Any]) -> str | None:
        for constraint, names in self._named:
            if not constraint(**{name: values[name] for name in names}):
                return str(params.label(constraint))
        return None


def _choose_values(variant: Variant, request: Message, tuned: Message) -> Axes:
    """One that was tuned stands alone, unless it is searched."""
    overrides = request.get("params") or {}
    axes = params.override(variant.axes, overrides)
    for name, value in params.resolve_all(variant.axes, tuned).items():
        if name not in overrides:
            axes[name] = [*axes[name], value] if request.get("is_searched") else [value]
    return {
        name: list({params.label(value): value for value in values}.values())
        for name, values in axes.items()
    }


def _place_defaults(variant: Variant, tuned: Message, listed: Message) -> Message:
    """Where the values that the file has now are among those that are searched."""
    defaults = {name: values[0] for name, values in variant.axes.items()}
    defaults |= params.resolve_all(variant.axes, tuned)
    labels = {name: params.label(value) for name, value in defaults.items()}
    return {name: listed[name].index(each) for name, each in labels.items() if each in listed[name]}


def _find_allowed(
    definition: Definition, variant: Variant, axes: Axes, request: Message
) -> list[bool]:
    """Whether the constraints allow each on some case. On the others it is skipped."""
    constraints = Constraints(definition, variant)
    sizes = params.override(definition.axes, request.get("params") or {})
    cases = [dict(zip(sizes, values)) for values in itertools.product(*sizes.values())]
    return [
        any(not constraints.find_broken(case | dict(zip(axes, values))) for case in cases)
        for values in itertools.product(*axes.values())
    ]


def describe(definition: Definition, name: str, request: Message) -> Message:
    """The members of a variant's entry in the catalog that are about its axes."""
    variant = definition.variants[name]
    tuned = (request.get("tuned") or {}).get(definition.name, {}).get(name, {})
    axes = _choose_values(variant, request, tuned)
    for gpus in axes.get("gpus", ()):
        if type(gpus) is not int or not 1 <= gpus <= _MAX_GPUS:
            raise DefinitionError(f"gpus must be from 1 to {_MAX_GPUS}, not {gpus!r}")
    entry: Message = {"axes": list(axes), "takes_gpus": "gpus" in axes}
    if not request.get("is_searched"):
        every = params.combine(axes)
        kept = itertools.compress(every, _find_allowed(definition, variant, axes, request))
        # One that was asked for is shown as skipped, rather than left out in silence.
        return entry | {"configurations": every if len(every) == 1 else list(kept)}
    space: Message = {"axes": {key: list(map(params.label, each)) for key, each in axes.items()}}
    space["defaults"] = _place_defaults(variant, tuned, space["axes"])
    if math.prod(map(len, axes.values())) <= _MAX_CONFIGURATIONS:
        allowed = _find_allowed(definition, variant, axes, request)
        space["allowed"] = "".join(str(int(each)) for each in allowed)
    return entry | {"configurations": [{}], "space": space}
