"""Lists what a file offers, as kernels/harness/catalog.h does for a compiled one."""

from __future__ import annotations

import os
import platform
import re
import sys

from warptrend._definition import Definition, DefinitionError
from warptrend._harness import configurations, libraries, loading, params, problems
from warptrend._harness.bridge import Message
from warptrend._harness.program import Program

# A library reads these when it is imported, so setting one after that would do nothing.
_READ_AT_IMPORT = re.compile(
    r"(OMP|GOMP|KMP|MKL|OPENBLAS|NPY|ATEN|ONEDNN|DNNL|JAX|PYTORCH|TORCHDYNAMO|CUPY)_"
    r"|TRITON_INTERPRET$|TORCHINDUCTOR_(?!CACHE_DIR)"
)


def _devices(program: Program) -> list[str]:
    used = [each for name, each in libraries.loaded().items() if name in program.source.imports]
    return ["cpu", "gpu"] if program.on_gpu and any(each.has_gpu() for each in used) else ["cpu"]


def _add_variant(
    catalog: Message,
    program: Program,
    name: tuple[str, str],
    own: Message,
    device: str | None = None,
) -> None:
    entry = {"benchmark": name[0], "name": name[1], "device": device} | own
    devices = [device] if device else _devices(program)
    catalog["variants"] += [entry | {"gpu": each == "gpu"} for each in devices]


def _add_cases(catalog: Message, definition: Definition, overrides: Message) -> None:
    first = {name: values[0] for name, values in definition.axes.items()}
    for label, given in definition.check_cases.items():
        labels = {name: params.label(value) for name, value in (first | given).items()}
        catalog["cases"].append({"benchmark": definition.name, "params": labels, "label": label})
    for labels in params.combine(params.override(definition.axes, overrides)):
        catalog["cases"].append({"benchmark": definition.name, "params": labels})
    catalog["axes"] |= dict.fromkeys(definition.axes, True)


def _add_benchmarks(catalog: Message, program: Program, request: Message) -> None:
    if not program.definitions():
        raise DefinitionError(
            f"{program.source.path.name} has neither a @warptrend.benchmark nor KernelBench's "
            "Model and get_inputs. To time a script as it is, use `warptrend exec`"
        )
    for definition in program.definitions().values():
        if not definition.reference:
            raise DefinitionError(f"{definition.name} has no @{definition.name}.reference")
        _add_cases(catalog, definition, request.get("params") or {})
        configurations.check_constraints(definition)
        for name, variant in definition.variants.items():
            if variant.twin and variant.twin not in definition.variants:
                raise DefinitionError(f"the twin {variant.twin} is not a variant")
            own = configurations.describe(definition, name, request)
            _add_variant(catalog, program, (definition.name, name), own, variant.device)
            catalog["axes"] |= dict.fromkeys(variant.axes, True)


def _add_problem(catalog: Message, program: Program, request: Message) -> None:
    overrides = request.get("params") or {}
    outline = problems.Outline.of(loading.parse(program.source))
    name = program.source.path.stem
    if outline.has_model:
        given = {key: overrides[key] for key in outline.constants if key in overrides}
        module = program.problem({key: values[0] for key, values in given.items()}).module
        axes = {
            key: [params.resolve(key, text, [getattr(module, key)], True) for text in texts]
            for key, texts in given.items()
        }
        catalog["cases"] = [{"benchmark": name, "params": each} for each in params.combine(axes)]
        _add_variant(catalog, program, (name, problems.EAGER), {"configurations": [{}]})
    if outline.has_new:
        _add_variant(catalog, program, (name, problems.NEW), {"configurations": [{}]})
    catalog["axes"] = dict.fromkeys(outline.constants, True)
    catalog["problem"] = {"has_model": outline.has_model, "has_new": outline.has_new}


def environment() -> Message:
    """The interpreter, the installed packages that are loaded now, and the file's precision."""
    versions = {
        name: str(vars(sys.modules[name])["__version__"])
        for name, path in loading.files_of_modules().items()
        if name.isidentifier()
        and not name.startswith("_")
        and "-packages" in path
        and "__version__" in vars(sys.modules[name])
    }
    return versions | {
        "python": platform.python_version(),
        "interpreter": sys.executable,
        "precision": ", ".join(sorted(libraries.lowered_precision())) or "full",
    }


def describe(program: Program, request: Message) -> Message:
    catalog: Message = {"cases": [], "variants": [], "axes": {}}
    program.import_libraries()
    before = dict(os.environ)
    add = _add_problem if program.is_problem() else _add_benchmarks
    add(catalog, program, request)
    loading.refuse_original(program.source)
    catalog["variables"] = {
        name: value
        for name, value in os.environ.items()
        if _READ_AT_IMPORT.match(name) and before.get(name) != value
    }
    catalog["environment"] = environment()
    return catalog
