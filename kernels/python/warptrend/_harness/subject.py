"""One variant on one case, in a timed worker."""

from __future__ import annotations

import gc
import sys
import threading
import time
from itertools import repeat
from typing import Any

from warptrend._definition import (
    DefinitionError,
    Function,
    Skipped,
    Variant,
    check_arithmetic,
    registry,
)
from warptrend._harness import (
    arguments,
    bridge,
    libraries,
    memory,
    outputs,
    params,
    paths,
    seeds,
    tricks,
    triton_kernels,
)
from warptrend._harness.arguments import Slot
from warptrend._harness.bridge import Message
from warptrend._harness.configurations import Constraints
from warptrend._harness.failures import WrongError
from warptrend._harness.memory import Block, Place
from warptrend._harness.plan import Plan
from warptrend._harness.program import Program


def _waiting_for_jax(function: Function) -> Function:
    """JAX returns before it has even queued its work, on threads of its own."""
    array_type: Any = libraries.named("jax").array_types[0]
    wait_for_all = sys.modules["jax"].block_until_ready

    def call_and_wait(*inputs: Any) -> Any:
        result = function(*inputs)
        return result.block_until_ready() if type(result) is array_type else wait_for_all(result)

    return call_and_wait


class _Inputs:
    """The arguments of each set. While the values change, the arrays stay the same objects, so
    that an answer that is remembered by their identity or address comes out wrong."""

    def __init__(self, buffers: list[Place]) -> None:
        self.buffers = buffers
        self._arrays: dict[Slot, Any] = {}
        self._assembled: dict[object, tuple[tuple[Any, ...], list[Any]]] = {}

    def assemble(self, pickled: bytes, slots: list[Slot]) -> tuple[Any, ...]:
        key = (pickled, *slots)
        if key not in self._assembled:
            for slot, buffer in zip(slots, self.buffers):
                if slot not in self._arrays:
                    self._arrays[slot] = slot.wrap(buffer)
            inputs = arguments.assemble(pickled, [self._arrays[slot] for slot in slots])
            self._assembled[key] = inputs, arguments.fingerprint(inputs)
        return self._assembled[key][0]

    def forget_arguments(self) -> None:
        self._assembled.clear()

    def forget_arrays(self) -> None:
        """For arrays that may hold a copy of their values, on the promise that those stay."""
        self._arrays.clear()
        self.forget_arguments()

    def clear_gradients(self) -> None:
        for slot, array in self._arrays.items():
            if slot.form.needs_gradient:
                array.grad = None

    def check(self) -> None:
        for inputs, fingerprint in self._assembled.values():
            if arguments.fingerprint(inputs) != fingerprint:
                raise WrongError("it has changed a list, dict or set among its inputs")


class Subject:
    def __init__(self, program: Program, request: Message) -> None:
        started = time.perf_counter_ns()
        self._program = program
        self._layout = request["layout"]
        self._buffers: list[Message] = self._layout["manifest"]["buffers"]
        self._plan = Plan.decode(self._layout["manifest"]["plan"])
        self._variant, self._values = self._find_variant(request["case"], request["variant"])
        self._arithmetic = self._find_arithmetic(request["case"])
        self._preparation_time = time.perf_counter_ns() - started
        self._first_call_time: int | None = None

        forms = [each.form for each in self._plan.sets[0].slots]
        self._is_immutable = any(libraries.named(form.library).is_immutable for form in forms)
        self._has_gradients = any(form.needs_gradient for form in forms)
        # JAX deletes an array that is donated.
        may_donate = self._is_immutable and any(each["is_changed"] for each in self._buffers)
        self._needs_fresh_inputs = self._plan.keeps_state or may_donate
        self._uses_jax = self._is_immutable or "jax" in program.source.imports
        self._set = -1
        self._arguments: tuple[Any, ...] = ()
        self._result: Any = None
        self._kept: list[tuple[outputs.Output, int]] = []
        self.flags = {
            "has_converter": self._variant.convert is not None,
            "is_called_singly": self._plan.draws_random
            or self._has_gradients
            or self._needs_fresh_inputs,
        }

    def _find_variant(self, case: Message, name: str) -> tuple[Variant, Message]:
        registry.case_label = case.get("label")
        if self._program.is_problem():
            return self._program.problem(case["params"]).variant(name, self._plan.recipe), {}
        definition = self._program.definition(case["benchmark"])
        if name not in definition.variants:
            raise DefinitionError(f"{definition.name} has no variant named {name}")
        variant = definition.variants[name]
        own = params.resolve_all(variant.axes, case["params"])
        values = params.case_values(definition, case) | own
        if broken := Constraints(definition, variant).find_broken(values):
            raise Skipped(f"it breaks the constraint {broken}")
        return variant, values

    def _find_arithmetic(self, case: Message) -> str | None:
        if self._program.is_problem():
            return None
        declared = (
            self._variant.arithmetic or self._program.definition(case["benchmark"]).arithmetic
        )
        if not callable(declared):
            return declared
        kind: str = params.bind(declared, 0, self._values)()
        check_arithmetic(kind)
        return kind

    def _bind(self, function: Function, own: Message | None = None) -> Function:
        bound = params.bind(function, len(self._arguments), self._values, own)
        return _waiting_for_jax(bound) if self._uses_jax else bound

    def set_up(self, request: Message) -> Message:
        started = time.perf_counter_ns()
        self._outputs: int = request["outputs"]
        self._inputs = _Inputs([Place(each, self._program.on_gpu) for each in request["inputs"]])
        first = zip(self._plan.sets[0].slots, self._inputs.buffers, request["values"])
        for slot, buffer, values in first:
            memory.copy(buffer, Place(values), slot.size)
        self._select(0)
        self._converter = self._bind(self._variant.convert or tuple)
        if self._variant.convert:
            self.convert({"set": 0})
        own = {name: self._values[name] for name in self._variant.axes}
        self._function = self._bind(self._variant.function, own)
        if self._variant.is_setup:
            made = self._function(*self._arguments)
            if not callable(made):
                raise DefinitionError("a setup must return the function to time")
            self._function = self._bind(made)
        self._set = -1
        self._preparation_time += time.perf_counter_ns() - started
        return {}

    def _select(self, number: int) -> None:
        if self._is_immutable:
            self._inputs.forget_arrays()
        if self._needs_fresh_inputs:
            self._inputs.forget_arguments()
        plan = self._plan.sets[number]
        self._arguments = self._inputs.assemble(plan.pickled, plan.slots)
        self._set = number

    def convert(self, request: Message) -> Message:
        self._select(request["set"])
        self._rewind()
        converted = self._converter(*self._arguments)
        self._arguments = converted if isinstance(converted, tuple) else (converted,)
        return {}

    def _rewind(self) -> None:
        if self._plan.draws_random:
            seeds.seed_all(self._plan.sets[self._set].call_seed, self._program.on_gpu)
        if self._has_gradients:
            self._inputs.clear_gradients()
        if self._plan.keeps_state and self._variant.rewind:
            self._variant.rewind()

    def ready(self, number: int) -> None:
        if not self._variant.convert and (number != self._set or self._needs_fresh_inputs):
            self._select(number)
        self._rewind()

    def call(self, count: int) -> None:
        """The timed span. Like a loop in a program, it pays for freeing each result."""
        function, inputs = self._function, self._arguments
        gc.enable()
        if count:
            self._result = None
            for _ in repeat(None, count - 1):
                function(*inputs)
            self._result = function(*inputs)
        gc.disable()  # or finalizers could do the work once the clock has stopped

    def call_first(self, count: int) -> None:
        """As `call`, while compilers and autotuners still have their turn."""
        started = time.perf_counter_ns()
        self.call(count)
        self._first_call_time = time.perf_counter_ns() - started

    def _check_origin(self, output: outputs.Output) -> None:
        for entry, buffer in zip(self._buffers, self._inputs.buffers):
            if outputs.lies_in(output, buffer, entry["size"]) and not entry["is_changed"]:
                raise WrongError(
                    f"it returns its input {entry['name']}, where the reference makes a new array; "
                    "to work in place, the defining benchmark must name that in may_overwrite()"
                )

    def keep(self) -> None:
        """Copies what the last call returned to the exchange."""
        expected = self._plan.sets[self._set].expected
        found = outputs.match(self._result, expected)
        on_return = [memory.glance(each.form, each.first) for each in found]
        entries = self._buffers[len(self._inputs.buffers) :]
        self._kept = []
        for output, want, entry in zip(found, expected, entries):
            if not want.is_view_of_input:
                self._check_origin(output)
            to = self._outputs + self._layout["buffers"][output.name]["output_offset"]
            memory.pack(to, output.form, output.first)
            bridge.memset(to + output.form.size, 0, entry["size"] - output.form.size)
            self._kept.append((output, to))
        for output, glance in zip(found, on_return):
            if memory.glance(output.form, output.first) != glance:
                raise _late_write(output)
        if not self._needs_fresh_inputs:
            self._inputs.check()
        tricks.check_precision(self._plan.lowered_precision)

    def follow(self) -> Message:
        self._follower = paths.Follower()
        self._unfollowed = self._function, self._converter
        self._function = self._follower.wrap(self._function, ends_call=True)
        self._converter = self._follower.wrap(self._converter, ends_call=False)
        return {}

    def compare_paths(self) -> Message:
        self._function, self._converter = self._unfollowed
        # What it remembers for a number that changes with the set may be a compiled kernel.
        has_one_form = len({(each.pickled, *each.slots) for each in self._plan.sets}) == 1
        return {"new_path": self._follower.new_path() if has_one_form else None}

    def explain(self) -> Message:
        if threading.active_count() > 1:
            time.sleep(1)  # lets them run, as the harness's own wait does not
        for output, kept in self._kept:
            now = Block(output.form.size)
            memory.pack(now.place.address, output.form, output.first)
            if bytes(now.view()) != bytes(memory.bytes_at(kept, now.size)):
                raise _late_write(output)
        allowed = self._plan.lowered_precision
        cause = tricks.find_cause(lambda: self._function(*self._arguments), allowed)
        chance = "the reference draws random numbers, as dropout does, and so must a variant"
        return {"cause": cause or self._variant.doubt or (self._plan.draws_random and chance)}

    def renew(self, manifest: Message) -> Message:
        sets = Plan.decode(manifest["plan"]).sets
        is_alike = all(each.slots == sets[0].slots for each in sets + self._plan.sets)
        if is_alike:
            self._plan.sets = sets
            self._set = -1
        return {"is_alike": is_alike}

    def report(self, reply: Message) -> Message:
        """Adds to the members of the harness's reply."""
        reply["phases"]["compilation"] = self._preparation_time + (self._first_call_time or 0)
        triton_kernels.add_spills(reply.get("kernels", []))
        if self._plan.notes:
            reply["notes"] = reply.get("notes", []) + self._plan.notes
        return reply | {"twin": self._variant.twin, "arithmetic": self._arithmetic}


def _late_write(output: outputs.Output) -> WrongError:
    return WrongError(f"a background thread wrote {output.name} after the variant had returned")
