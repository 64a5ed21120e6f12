"""The weights and the state of a PyTorch module."""

from __future__ import annotations

import os
import sys
from typing import Any

# Batch norm updates these in training mode, and does not read them.
_STATISTICS = ("running_mean", "running_var", "num_batches_tracked")


def _is_same(a: Any, b: Any) -> bool:
    return bool(a.shape == b.shape and a.dtype == b.dtype and a.equal(b.to(a.device)))


def copy_weights(original: Any, model: Any) -> str | None:
    """By name, and what has another name, by shape. Answers what was only a guess, if anything."""
    source, target = original.state_dict(), model.state_dict()
    pairs = {name: name for name in target if name in source}
    spare = [name for name in source if name not in target]
    for name, tensor in target.items():
        # Ones and zeros, as a norm begins with, need no copy and must not get another's values.
        equal = [each for each in spare if name not in pairs and _is_same(source[each], tensor)]
        if equal:
            pairs[name] = equal[0]
            spare.remove(equal[0])
    guessed = [name for name in target if name not in pairs]
    for name in guessed:
        fitting = [each for each in spare if source[each].shape == target[name].shape]
        if fitting:
            # The one whose name ends most alike: "fc.bias" for "fc_bias".
            pairs[name] = max(fitting, key=lambda each: _common_ending(each, name))
            spare.remove(pairs[name])
    for name, other in pairs.items():
        if source[other].shape == target[name].shape:
            target[name].copy_(source[other])
    guesses = [f"{name} got {pairs.get(name, 'nothing')}" for name in guessed[:4]]
    return f"of Model's weights, {', '.join(guesses)}: use Model's names" if guesses else None


def _common_ending(a: str, b: str) -> int:
    return len(os.path.commonprefix([a[::-1], b[::-1]]))


class State:
    """What a module carries from one call to the next, such as a recurrent network's."""

    def __init__(self, model: Any) -> None:
        self._tensor = sys.modules["torch"].Tensor
        holders = [each for part in model.modules() for each in (vars(part), part._buffers)]
        self._saved = [
            (holder, name, value, value if value is None else value.clone())
            for holder in holders
            for name, value in holder.items()
            if (value is None or type(value) is self._tensor) and name not in _STATISTICS
        ]

    def rewind(self) -> bool:
        """Answers whether anything had changed."""
        has_changed = False
        for holder, name, value, copy in self._saved:
            now = holder.get(name)
            if type(now) is not self._tensor or (value is not None and _is_same(now, copy)):
                continue
            has_changed = True
            holder[name] = value if value is None else value.copy_(copy)
        return has_changed
