"""Runs a benchmark's file, and the modules beside it, from their source."""

from __future__ import annotations

import ast
import functools
import importlib
import importlib.machinery as machinery
import itertools
import os
import site
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType

from warptrend._definition import DefinitionError
from warptrend._harness.bridge import PACKAGE_ROOT, Message

# One name for every file, so that a class that the judge pickled is found in an attempt too.
_MODULE_NAME = "__benchmark__"


class LoadError(Exception):
    """Its cause is what the file raised while it was imported."""


@dataclass(frozen=True)
class Source:
    path: Path
    roots: list[str]  # where its imports are found
    imports: list[str]  # the packages that it and its modules import from elsewhere
    home: str | None  # if it is a copy: the directory that holds it,
    original: str | None  # and the project that it is a copy of

    @staticmethod
    def from_message(message: Message) -> Source:
        return Source(
            Path(message["path"]),
            message["roots"],
            message["imports"],
            message.get("home"),
            message.get("original"),
        )


@functools.cache
def _real_directory(directory: str) -> str:
    return os.path.join(os.path.realpath(directory), "")


@functools.cache
def _installed_prefixes() -> tuple[str, ...]:
    standard = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")]
    packages = [*site.getsitepackages(), site.getusersitepackages(), str(PACKAGE_ROOT)]
    return tuple(_real_directory(directory) for directory in standard + packages)


@functools.cache
def is_installed(path: str) -> bool:
    """Whether a file belongs to the interpreter, and not to the project."""
    return path.startswith("<") or _real_directory(os.path.dirname(path)).startswith(
        _installed_prefixes()
    )


class _FreshLoader(machinery.SourceFileLoader):
    """Cached bytecode is trusted by size and second, so an edit can go unseen."""

    def get_code(self, fullname: str) -> CodeType | None:
        if is_installed(self.path):
            return super().get_code(fullname)
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


def _enter(source: Source) -> None:
    loaders = [
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_FreshLoader, machinery.SOURCE_SUFFIXES),
    ]
    sys.path_hooks.insert(0, machinery.FileFinder.path_hook(*loaders))
    for directory in list(sys.path_importer_cache):
        if not is_installed(os.path.join(directory, "")):
            del sys.path_importer_cache[directory]
    sys.path[:0] = [root for root in source.roots if root not in sys.path[: len(source.roots)]]
    sys.argv = [str(source.path)]
    os.chdir(source.path.parent)


def parse(source: Source) -> ast.Module:
    try:
        return ast.parse(source.path.read_bytes(), str(source.path))
    except (SyntaxError, ValueError, OSError) as error:
        raise LoadError from error


def _package_for(source: Source, tree: ast.Module) -> str:
    """Only a file with relative imports is run as part of its package."""
    if not any(isinstance(node, ast.ImportFrom) and node.level for node in ast.walk(tree)):
        return ""
    top = source.path.parent
    while (top.parent / "__init__.py").exists():
        top = top.parent
    sys.path.append(str(top.parent))
    return ".".join(source.path.parent.relative_to(top.parent).parts)


def new_module() -> ModuleType:
    module = sys.modules[_MODULE_NAME] = ModuleType(_MODULE_NAME)
    return module


def run(source: Source, tree: ast.Module, module: ModuleType) -> None:
    _enter(source)
    try:
        module.__file__ = str(source.path)
        module.__package__ = _package_for(source, tree)
        exec(compile(tree, module.__file__, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise LoadError from error


def preload(names: list[str]) -> None:
    for name in names:
        try:
            importlib.import_module(name)
        except Exception:  # The benchmark's own import will meet it again, and report it.
            continue


def files_of_modules(since: str | None = None) -> dict[str, str]:
    """Of all, or of those that were imported after the one named."""
    names = itertools.takewhile(lambda name: name != since, reversed(sys.modules))
    modules = [(name, sys.modules[name]) for name in names if type(sys.modules[name]) is ModuleType]
    return {name: vars(each)["__file__"] for name, each in modules if vars(each).get("__file__")}


def refuse_original(source: Source) -> None:
    """A copy that ran the working tree's code would time that, whatever it held itself."""
    if not source.home or not source.original:
        return
    home, original = _real_directory(source.home), _real_directory(source.original)
    for name, path in files_of_modules(since=_MODULE_NAME).items():
        directory = _real_directory(os.path.dirname(path))
        is_original = directory.startswith(original) and not directory.startswith(home)
        if is_original and not is_installed(path):
            raise DefinitionError(
                f"this copy of {source.path.name} imports {name} from the working tree ({path}), "
                "so it would not measure its own code: import it by name, and keep it beside the "
                "file, in a directory above it or in that one's src"
            )
