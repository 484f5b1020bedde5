"""Settings of the interpreter and the allocator, for a worker's process alone."""

import asyncio
import ctypes
import gc
import platform
import sys

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -2, -3, -8  # malloc.h
_HAS_GLIBC = platform.libc_ver()[0] == "glibc"
TRIM_S = 10


def keep_freed_memory() -> None:
    """Call it before any thread starts.

    glibc would hand each fetch's buffers back to the system and fault them in again, in a heap a thread.
    """
    if _HAS_GLIBC:
        limits = {
            _M_ARENA_MAX: 1,
            _M_MMAP_THRESHOLD: 32 << 20,
            _M_TRIM_THRESHOLD: 256 << 20,
            _M_TOP_PAD: 16 << 20,
        }
        for setting, value in limits.items():
            ctypes.CDLL(None).mallopt(setting, value)


async def return_freed_memory() -> None:
    """Now and then, hand back what is free. The holes between cached values would add up to gigabytes."""
    while _HAS_GLIBC:
        await asyncio.sleep(TRIM_S)
        await asyncio.to_thread(ctypes.CDLL(None).malloc_trim, 0)


def tune_interpreter() -> None:
    """Call it once all is loaded."""
    # Each fetch makes many short-lived objects, which would set off scans of all that is loaded by now.
    gc.freeze()
    gc.set_threshold(100_000)
    sys.setswitchinterval(0.0005)  # each call of a kernel or of polars waits this long to get the GIL back
