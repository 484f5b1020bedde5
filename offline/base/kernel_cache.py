"""Kernels' machine code on disk, named for everything that went into it.

numba's own cache watches only a kernel's file, though other files' constants and kernels are compiled in.
It also needs a writable folder even to read, and imports the whole compiler first: a third of a command's
time. Replacing it reaches into numba, which is why numba is pinned to one minor release.
"""

import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
import xxhash
from numba.core.compiler import CompileResult
from numba.core.environment import Environment
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps
from numba.extending import is_jitted

from offline.base.progress import notices

_CONFIG: Any = numba.config


class KernelCache:
    """One file for each signature, `MODULE.FUNCTION.SOURCE-HASH.TARGET-HASH.kernel`, written atomically."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    @property
    def cache_path(self) -> str:
        return str(self._folders[0])

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature, context.codegen())
        for folder in self._folders:
            try:
                parts = pickle.loads((folder / name).read_bytes())
            except (OSError, EOFError, pickle.UnpicklingError):
                continue
            rtsys.initialize(context)
            return CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # it holds addresses of this process
            return
        name, data = self._file_name(signature, compiled.codegen), dumps(_without_imports(compiled._reduce()))
        for folder in self._folders:
            partial = folder / f"{name}.{os.urandom(4).hex()}"
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                partial.write_bytes(data)
                partial.replace(folder / name)
                for other in folder.glob(f"{self._name}.*.kernel*"):
                    if self._source_hash not in other.name:
                        other.unlink(missing_ok=True)
                return
        _warn_once()

    @cached_property
    def _name(self) -> str:
        return f"{self._dispatcher.__module__.rpartition('.')[2]}.{self._dispatcher.__name__}"

    @cached_property
    def _folders(self) -> list[Path]:
        """All are read; the first that can be is written."""
        source = Path(self._dispatcher.py_func.__code__.co_filename).parent
        own = f"{source.name}-{_hash(source)}"
        chosen = [Path(_CONFIG.CACHE_DIR, own)] if _CONFIG.CACHE_DIR else []
        return [*chosen, source / "__pycache__", platformdirs.user_cache_path("streamgrid") / "kernels" / own]

    @cached_property
    def _source_hash(self) -> str:
        return _hash(*_ingredients(self._dispatcher, (), set()))

    def _file_name(self, signature: Any, codegen: Any) -> str:
        versions = (sys.version_info[:2], numba.__version__, np.__version__)
        target = _hash(*map(_layout, signature), codegen.magic_tuple(), versions, _CONFIG.BOUNDSCHECK)
        return f"{self._name}.{self._source_hash}.{target}.kernel"


def _without_imports(parts: tuple[Any, ...]) -> tuple[Any, ...]:
    """Loading imports the module of each of numba's routines in a kernel, for globals that it never reads."""
    environments = []
    for own in parts[-1]:
        bare = Environment(vars(numba))
        bare.consts[:], bare.env_name = own.consts, own.env_name
        environments.append(bare if own.globals["__name__"].startswith("numba.") else own)
    return (*parts[:-1], tuple(environments))


@cache
def _warn_once() -> None:
    notices.warning(
        "No folder can keep compiled code, so every start is slow; set NUMBA_CACHE_DIR to a writable one."
    )


def _hash(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(parts).encode())


def _layout(kind: Any) -> object:
    """A numba type. Its own name leaves out where a named tuple is defined, and the names of its fields."""
    if hasattr(kind, "types"):
        return getattr(kind, "instance_class", None), getattr(kind, "fields", ()), [*map(_layout, kind.types)]
    return str(kind)


def _ingredients(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """All that compiling this value reads. `names` are the globals and attributes that its user mentions."""
    if is_jitted(value):
        yield sorted(value.targetoptions.items())
        value = value.py_func
    if isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__
        if value not in seen and not value.__module__.startswith(("numba.", "numpy")):
            seen.add(value)
            names = tuple(_names(value.__code__))
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            used = [value.__globals__.get(name) for name in names]
            yield from _ingredients((value.__code__, value.__defaults__, *cells, *used), names, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _ingredients(value.co_consts, names, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if value.__name__.partition(".")[0] not in ("numpy", "numba") and (value, names) not in seen:
            seen.add((value, names))
            yield from _ingredients(tuple(map(vars(value).get, names)), names, seen)
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", ())
        for item in value:
            yield from _ingredients(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, xxhash.xxh3_64_hexdigest(value.tobytes())
    elif isinstance(value, type):
        yield value, getattr(value, "_fields", ()), dict(getattr(value, "__members__", {}))
    else:
        yield sorted(map(repr, value)) if isinstance(value, frozenset) else value


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
