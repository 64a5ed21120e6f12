"""What the judge tells a timed worker about a case, beside the values in the exchange."""

from __future__ import annotations

import base64
import pickle
from dataclasses import dataclass, field

from warptrend._harness.arguments import Slot
from warptrend._harness.outputs import Expected
from warptrend._harness.problems import Recipe


@dataclass(frozen=True)
class SetPlan:
    pickled: bytes
    slots: list[Slot]
    expected: list[Expected]
    call_seed: int


@dataclass
class Plan:
    sets: list[SetPlan] = field(default_factory=list)
    recipe: Recipe | None = None
    draws_random: bool = False  # the reference does, as dropout would
    keeps_state: bool = False  # outside its arrays, which must be put back before each call
    lowered_precision: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def encode(self) -> str:
        return base64.b64encode(pickle.dumps(self)).decode()

    @staticmethod
    def decode(text: str) -> Plan:
        plan: Plan = pickle.loads(base64.b64decode(text))
        return plan
