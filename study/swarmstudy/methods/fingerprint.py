"""A hash of code that has no file, such as a class in a notebook's cell."""

import dataclasses
import dis
import hashlib
import pickle
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

# Python and `dataclass` fill a class with other names of this form, which say nothing of its work.
_SPECIAL_METHODS = ("__init__", "__post_init__", "__call__")


def has_no_file(definition: Any) -> bool:
    """Whether another process could not import this class or function by its name."""
    module = sys.modules.get(definition.__module__)
    importable = getattr(module, "__file__", None) and "<locals>" not in definition.__qualname__
    return definition.__module__ == "__main__" or not importable


def fingerprint(definition: type) -> bytes:
    """Covers its code and what that refers to, but no cell's number or line, which vary."""
    return hashlib.sha256(repr(_outline(definition, [])).encode()).hexdigest().encode()


def _outline(value: Any, within: list[Any]) -> object:
    if any(value is outer for outer in within):
        return "itself"
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, set | frozenset):
        return sorted(repr(_outline(item, within)) for item in value)
    if parts := list(_parts(value)):
        return [_outline(part, [*within, value]) for part in parts]
    is_plain = isinstance(value, str | bytes | int | float | None)
    return value if is_plain else hashlib.sha256(pickle.dumps(value, protocol=4)).hexdigest()


def _parts(value: Any) -> Iterator[Any]:
    """Nothing for a value that is taken whole."""
    if isinstance(value, list | tuple):
        yield from value
    elif isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, staticmethod | classmethod):
        yield value.__func__
    elif isinstance(value, property):
        yield value.fget
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_consts, value.co_names)
    elif isinstance(value, type):
        if value.__module__ != "builtins" and has_no_file(value):
            yield from _class_parts(value)
    elif isinstance(value, FunctionType):
        if has_no_file(value):
            yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
            yield [cell.cell_contents for cell in value.__closure__ or ()]
            yield [value.__globals__.get(name) for name in _global_names(value.__code__)]
    elif hasattr(value, "__dict__") and has_no_file(type(value)):
        yield from (type(value), vars(value))


def _class_parts(kind: type) -> Iterator[Any]:
    yield kind.__bases__
    for name, member in vars(kind).items():
        generated = name == "__init__" and dataclasses.is_dataclass(kind)
        if not name.startswith(("__", "_abc_")) or (name in _SPECIAL_METHODS and not generated):
            yield name, member


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
