"""The one way that hot loops are compiled, and names for the arrays that they take."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from offline.base.kernel_cache import KernelCache

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and release the GIL while it runs."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """A part of a kernel. It can neither allocate nor return an array.

    It is inlined and counts no references (numba's private `_nrt`), so the call costs nothing.
    """
    options: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", forceinline=True, **options)(function))
