"""A file in KernelBench's form, as a benchmark: `Model`, `get_inputs` and `get_init_inputs`."""

from __future__ import annotations

import ast
import functools
import pickle
import sys
from dataclasses import dataclass
from typing import Any

from warptrend._definition import Definition, DefinitionError, Variant
from warptrend._harness import loading, models, params, seeds
from warptrend._harness.bridge import Message
from warptrend._harness.loading import Source

EAGER, NEW = "eager", "new"

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)


def _bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, _SCOPES):
        return [node.name]
    if isinstance(node, ast.alias):
        return [node.asname or node.name]
    if isinstance(node, ast.Name):
        return [node.id] if isinstance(node.ctx, ast.Store) else []
    if isinstance(node, ast.comprehension):
        return []
    return [name for child in ast.iter_child_nodes(node) for name in _bound_by(child)]


@dataclass(frozen=True)
class Outline:
    """What a file defines, read without running it."""

    has_model: bool  # with its inputs
    has_new: bool
    constants: list[str]

    @staticmethod
    def of(tree: ast.Module) -> Outline:
        names = set(_bound_by(tree))
        assignments = [node for node in tree.body if isinstance(node, _ASSIGNMENTS)]
        constants = dict.fromkeys(name for node in assignments for name in _bound_by(node))
        return Outline({"Model", "get_inputs"} <= names, "ModelNew" in names, list(constants))


def is_problem(source: Source, tree: ast.Module) -> bool:
    outline = Outline.of(tree)
    return (outline.has_model or outline.has_new) and "warptrend" not in source.imports


def _with_params(tree: ast.Module, given: Message) -> ast.Module:
    """Follows each assignment to a param with another, so that what is derived from it follows."""
    body = []
    for node in tree.body:
        body.append(node)
        for name in _bound_by(node) if isinstance(node, _ASSIGNMENTS) else ():
            if name in given:
                [assignment] = ast.parse(f"{name} = __param__({name!r}, {name})").body
                body.append(ast.increment_lineno(assignment, node.lineno - 1))
    return ast.Module(body, tree.type_ignores)


@dataclass(frozen=True)
class Recipe:
    """How the judge made its model, so that another process can make one with the same weights."""

    seed: int
    arguments: bytes
    order: list[str]  # in which the parameters were made
    next_draw: float  # of PyTorch's generator afterwards


class Problem:
    def __init__(self, sources: list[Source], given: Message, on_gpu: bool) -> None:
        """As in KernelBench, a candidate that follows its problem runs in the same namespace."""
        self.on_gpu = on_gpu
        self.module = loading.new_module()
        vars(self.module)["__param__"] = lambda name, value: params.resolve(
            name, given[name], [value], takes_any_text=True
        )
        for source in sources:
            loading.run(source, _with_params(loading.parse(source), given), self.module)
        self.name = sources[0].path.stem
        self.torch: Any = sys.modules["torch"]

    def _construct(self, name: str, seed: int, arguments: bytes) -> tuple[Any, Recipe]:
        made: dict[tuple[int, str], None] = {}
        hooks = self.torch.nn.modules.module
        with hooks.register_module_parameter_registration_hook(
            lambda owner, key, _: made.setdefault((id(owner), key))
        ):
            values = pickle.loads(arguments)
            seeds.seed_all(seed, self.on_gpu)
            model = getattr(self.module, name)(*values)
        paths = {id(part): path for path, part in model.named_modules()}
        order = [f"{paths[owner]}.{key}" for owner, key in made if owner in paths]
        return model, Recipe(seed, arguments, order, self.torch.rand(1, device="cpu").item())

    def _finish(self, model: Any) -> Any:
        """It stays in training mode, as in KernelBench, so dropout and batch norm do their work."""
        self.torch.set_grad_enabled(False)
        return model.cuda() if self.on_gpu else model

    def for_judge(self, seed: int) -> tuple[Definition, Recipe]:
        seeds.seed_all(seed, self.on_gpu)
        arguments = pickle.dumps(getattr(self.module, "get_init_inputs", list)())
        model, recipe = self._construct("Model", seed, arguments)
        model = self._finish(model)
        reference = functools.wraps(model.forward)(lambda *inputs: model(*inputs))
        definition = Definition(self.name, self.module.get_inputs, {}, reference)
        definition.rewind = models.State(model).rewind
        definition.checks_changed_inputs = False
        return definition, recipe

    def variant(self, name: str, recipe: Recipe | None) -> Variant:
        if not recipe:
            raise DefinitionError("ModelNew can only be compared with a KernelBench problem")
        kind = "Model" if name == EAGER else "ModelNew"
        model, own = self._construct(kind, recipe.seed, recipe.arguments)
        # One that drew what Model drew has its weights, and may have folded or rearranged them.
        shared = set(own.order) & set(recipe.order)
        orders = [[key for key in each.order if key in shared] for each in (own, recipe)]
        doubt = None
        if name == NEW and (own.next_draw != recipe.next_draw or orders[0] != orders[1]):
            original, _ = self._construct("Model", recipe.seed, recipe.arguments)
            doubt = models.copy_weights(original, model)
        elif own.order != recipe.order:
            doubt = "ModelNew's parameters are not named as Model's, so they were not copied"
        model = self._finish(model)
        return Variant(model, rewind=models.State(model).rewind, doubt=doubt)
