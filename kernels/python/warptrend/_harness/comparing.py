"""Runs a benchmark's own comparer, in a child of the judge, on copies on the host."""

from __future__ import annotations

from typing import Any

from warptrend._definition import registry
from warptrend._harness import arguments, failures, memory, outputs, params
from warptrend._harness.arguments import Slot
from warptrend._harness.bridge import Message
from warptrend._harness.memory import Block, Place
from warptrend._harness.plan import Plan
from warptrend._harness.program import Program


def compare(program: Program, request: Message) -> Message:
    program.import_libraries()
    case = request["case"]
    registry.case_label = case.get("label")
    definition = program.definition(case["benchmark"])
    assert definition.comparer
    plan = Plan.decode(request["plan"]).sets[request["set"]]
    blocks = []

    def read(slot: Slot, address: int) -> Any:
        blocks.append(Block(slot.size))
        memory.copy(blocks[-1].place, Place(address), slot.size)
        if slot.form.library == outputs.NUMBERS:
            return outputs.read_numbers(slot.form, blocks[-1].view())
        return slot.wrap(blocks[-1].place)

    def read_result(addresses: list[int]) -> Any:
        slots = [Slot(each.name, each.form, 0) for each in plan.expected]
        arrays = tuple(map(read, slots, addresses))
        return arrays[0] if len(arrays) == 1 else arrays

    got, want = read_result(request["got"]), read_result(request["want"])
    inputs = arguments.assemble(plan.pickled, list(map(read, plan.slots, request["inputs"])))
    names = params.parameter_names(definition.comparer)
    values = params.case_values(definition, case)
    given = (got, want, *inputs) if set(names[2:]) - values.keys() else (got, want)
    try:
        verdict = params.bind(definition.comparer, len(given), values)(*given)
    except AssertionError as error:
        raise failures.WrongError(f"the comparer rejects it: {failures.summarise(error)}") from None
    if verdict is not None and not verdict:
        raise failures.WrongError("the comparer rejects it")
    return {}
