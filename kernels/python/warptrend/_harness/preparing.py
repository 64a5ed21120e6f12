"""Makes a case's sets of inputs and runs the reference on them, in a child of the judge."""

from __future__ import annotations

import math
import os
import re
import zlib
from dataclasses import dataclass, field
from typing import Any

from warptrend._definition import ANY_OUTPUT, Definition, DefinitionError, Skipped, registry
from warptrend._harness import arguments, libraries, loading, memory, outputs, params, seeds
from warptrend._harness.bridge import Message
from warptrend._harness.failures import WrongError
from warptrend._harness.memory import Block, Form
from warptrend._harness.plan import Plan, SetPlan
from warptrend._harness.program import Program

# A complex number is judged as two real ones.
_JUDGED_AS = {
    "float8_e4m3fn": "fp8_e4m3",
    "float8_e5m2": "fp8_e5m2",
    "float16": "fp16",
    "bfloat16": "bf16",
    "float32": "fp32",
    "float64": "fp64",
    "complex32": "fp16",
    "complex64": "fp32",
    "complex128": "fp64",
}

_FIXED_INPUTS = "its inputs are the same each time they are made, so a cached answer would pass"


@dataclass(frozen=True)
class _Piece:
    """Of the spool. Two are equal if their bytes are."""

    offset: int = field(compare=False)
    size: int
    checksum: int


@dataclass
class _Made:
    offset: int
    before: list[_Piece]  # the inputs
    after: list[_Piece]  # the inputs again, and then what was returned


def _covers(declared: str, name: str) -> bool:
    return re.match(re.escape(declared) + r"($|\[|\.)", name) is not None


class _Preparation:
    def __init__(self, program: Program, request: Message) -> None:
        self.program = program
        self.request = request
        self.on_gpu = program.on_gpu
        self.plan = Plan()
        self.made: list[_Made] = []
        self.spool = os.fdopen(request["spool"], "wb", closefd=False)
        self.spool.seek(0)
        case = request["case"]
        registry.case_label = case.get("label")
        self.definition: Definition
        if program.is_problem():
            problem = program.problem(case["params"])
            self.definition, self.plan.recipe = problem.for_judge(seeds.derive(request["seed"]))
        else:
            self.definition = program.definition(case["benchmark"])
        self.values = params.case_values(self.definition, case)
        assert self.definition.reference
        self.reference = self.definition.reference

    def _store(self, block: Block, known: _Piece | None = None) -> _Piece:
        piece = _Piece(self.spool.tell(), block.size, zlib.crc32(block.view()))
        if known == piece:
            return known
        self.spool.write(block.view())
        return piece

    def _make_inputs(self, number: int) -> tuple[Any, ...]:
        seed = seeds.derive(self.request["seed"], number)
        seeds.seed_all(seed, self.on_gpu)
        with seeds.salted(seed):
            made = self.definition.make_inputs(**self.values)
        if made is None:
            raise DefinitionError(f"{self.definition.name} must return the inputs")
        is_many = isinstance(made, (tuple, list)) and not arguments.is_numbers(made)
        return tuple(made) if is_many else (made,)

    def _dissect(self, inputs: tuple[Any, ...]) -> arguments.Dissection:
        numpy_becomes = None if self.on_gpu else "numpy"
        if self.on_gpu and "cupy" in self.program.source.imports:
            numpy_becomes = "cupy"
        return arguments.Dissection(inputs, params.parameter_names(self.reference), numpy_becomes)

    def _check_room(self, inputs: int, results: int) -> None:
        """Before the judge's own check, which comes only when all sets have been made."""
        host = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        sets = self.request["sets"]
        # The inputs are in the spool and in the exchange.
        needed = 2 * sets * inputs + (sets + 2) * results
        if needed > 0.8 * host:
            raise Skipped(
                f"needs over {needed / 2**30:.1f} GiB of the host's {host / 2**30:.1f} GiB of "
                "memory; --param can make it smaller"
            )

    def add_set(self, number: int) -> None:
        parts = self._dissect(self._make_inputs(number))
        pickled, slots = parts.pickled, parts.slots
        self._check_room(sum(slot.size for slot in slots), 0)
        blocks = [Block(slot.size) for slot in slots]
        for slot, first, block in zip(slots, parts.places, blocks):
            reach = slot.form.reach
            to = block.place.plus(slot.start + reach.start)
            memory.copy(to, first.plus(reach.start), len(reach))
        del parts
        made = _Made(self.spool.tell(), [self._store(block) for block in blocks], [])
        plan = SetPlan(pickled, slots, [], seeds.derive(self.request["seed"], number, "call"))
        if not self.request["renewal"]:
            self._run_reference(plan, blocks, made)
        self.plan.sets.append(plan)
        self.made.append(made)

    def _run_reference(self, plan: SetPlan, blocks: list[Block], made: _Made) -> None:
        working = [Block(block.size, on_gpu=True) for block in blocks] if self.on_gpu else blocks
        for block, own in zip(blocks, working) if self.on_gpu else ():
            memory.copy(own.place, block.place, block.size)
        found = self._call_reference(plan, working)
        for block, own, before in zip(blocks, working, made.before):
            if self.on_gpu:
                memory.copy(block.place, own.place, block.size)
            made.after.append(self._store(block, known=before))
        self._check_room(sum(each.size for each in blocks), sum(each.form.size for each in found))
        for output in found:
            packed = Block(output.form.size)
            memory.pack(packed.place.address, output.form, output.first)
            made.after.append(self._store(packed))
            is_view = any(outputs.lies_in(output, own.place, own.size) for own in working)
            form, on_gpu = output.form.packed(), output.first.on_gpu
            plan.expected.append(outputs.Expected(output.name, form, on_gpu, is_view))
        for own in working:
            own.release()

    def _call_reference(self, plan: SetPlan, buffers: list[Block]) -> list[outputs.Output]:
        arrays = [slot.wrap(buffer.place) for slot, buffer in zip(plan.slots, buffers)]
        inputs = arguments.assemble(plan.pickled, arrays)
        state = arguments.state_of(inputs)
        seeds.seed_all(plan.call_seed, self.on_gpu)
        states = seeds.states(self.on_gpu)
        reference = params.bind(self.reference, len(inputs), self.values)
        params.check_takes(reference, inputs)
        result = reference(*inputs)
        self.plan.draws_random |= seeds.states(self.on_gpu) != states
        self.plan.lowered_precision |= libraries.lowered_precision()
        self.plan.keeps_state |= arguments.state_of(inputs) != state
        self.plan.keeps_state |= bool(self.definition.rewind and self.definition.rewind())
        # `.item()` makes a double of any float, and adds no precision.
        floats = {slot.form.type_name for slot in plan.slots if "float" in slot.form.type_name}
        try:
            return outputs.find(result, "float32" if floats - {"float64"} else "float64")
        except WrongError as error:
            raise DefinitionError(f"from the reference, {error}") from None

    def _columns(self, index: int) -> tuple[list[_Piece], list[_Piece]]:
        before = [made.before[index] for made in self.made if index < len(made.before)]
        return before, [made.after[index] for made in self.made if made.after]

    def _describe_buffer(self, index: int, name: str, form: Form) -> Message:
        definition = self.definition
        before, after = self._columns(index)
        is_returned = not before
        may_overwrite = any(_covers(each, name) for each in definition.overwritable)
        entry = {
            "name": name,
            "type": _JUDGED_AS.get(form.type_name, form.type_name),
            "size": max(piece.size for piece in before + after),
            "is_returned": is_returned,
            "is_changed": may_overwrite or bool(before and after and before != after),
            "is_unchecked": not is_returned
            and (may_overwrite or not definition.checks_changed_inputs),
            "is_unordered": any(_covers(each, name) for each in definition.unordered),
            "has_comparer": is_returned and definition.comparer is not None,
        }
        declared = [each for each in definition.tolerances if _covers(each, name)]
        if not declared and form.type_name in _JUDGED_AS:
            declared = [ANY_OUTPUT]
        if tolerance := definition.tolerances.get(max(declared, key=len, default="")):
            entry["relative"], entry["absolute"] = tolerance
        return entry

    def _describe_buffers(self) -> list[Message]:
        kinds = [
            [(each.name, each.form) for each in plan.slots]
            + [(each.name, each.form) for each in plan.expected]
            for plan in self.plan.sets
        ]
        if len({tuple((name, form.type_name) for name, form in each) for each in kinds}) > 1:
            raise DefinitionError("the number and types of the arrays must not depend on chance")
        names = [name for name, _ in kinds[0]]
        definition = self.definition
        declared = {*definition.tolerances, *definition.unordered, *definition.overwritable}
        for name in sorted(declared - {ANY_OUTPUT}) if not self.request["renewal"] else ():
            if not any(_covers(name, each) for each in names):
                raise DefinitionError(f"no array is named {name}; there are: {', '.join(names)}")
        return [self._describe_buffer(index, *each) for index, each in enumerate(kinds[0])]

    def _note_blind_spots(self) -> None:
        first, *others = self.made
        pickles = {plan.pickled for plan in self.plan.sets}
        returned = first.after[len(first.before) :]
        if len(pickles) == 1 and all(made.before == first.before for made in others):
            if self.request["refuses_fixed_inputs"]:
                raise DefinitionError(_FIXED_INPUTS + ": make them from random numbers")
            self.plan.notes.append(_FIXED_INPUTS)
        elif returned and all(made.after[len(first.before) :] == returned for made in others):
            self.plan.notes.append("the right answer is the same for all inputs that were tried")
        elif returned and all(piece in first.before for piece in returned):
            self.plan.notes.append("on these inputs the right answer is a copy of an input")

    def _work(self) -> Message:
        if not self.definition.work:
            return {}
        work = params.bind(self.definition.work, 0, self.values)()
        is_pair = isinstance(work, (tuple, list)) and len(work) == 2
        if not is_pair or not all(0 <= amount < math.inf for amount in work):
            raise DefinitionError("work must return (bytes, flops), each at least 0")
        return {"bytes": float(work[0]), "flops": float(work[1])}

    def finish(self) -> Message:
        self.spool.flush()
        loading.refuse_original(self.program.source)
        if not registry.case_label:
            self._note_blind_spots()
        sets = [
            {
                "offset": made.offset,
                "before": [vars(piece) for piece in made.before],
                "after": [vars(piece) for piece in made.after],
            }
            for made in self.made
        ]
        buffers = self._describe_buffers()
        return {"buffers": buffers, "sets": sets, "plan": self.plan.encode(), **self._work()}

    def pass_over(self, numbers: range) -> None:
        """A generator that the file keeps for itself must move on as if these sets were made."""
        for number in numbers:
            self._make_inputs(number)


def prepare(program: Program, request: Message) -> Message:
    """The manifest of kernels/python/bridge.c."""
    program.import_libraries()
    preparation = _Preparation(program, request)
    others = request["sets"] - 1
    first_new = 1 + request["renewal"] * others
    preparation.add_set(0)
    preparation.pass_over(range(1, first_new))
    for number in range(first_new, first_new + others):
        preparation.add_set(number)
    return preparation.finish()
