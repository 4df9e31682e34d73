"""Finds the functions that ctypes has looked up already, so that the library can wrap them."""

from __future__ import annotations

import ctypes
import sys
from typing import Any

from memtrack._library import process


def classes_in_use() -> list[type]:
    """Each CDLL has a class for its functions, and with the GIL an instance shows as one more
    reference to it. That may save a search of the whole heap."""
    unused = ctypes.CDLL(None)
    skipped = [library._FuncPtr for library in (process, ctypes.pythonapi)]
    classes = ctypes._CFuncPtr.__subclasses__()  # type: ignore[attr-defined]
    counts = {each: sys.getrefcount(each) for each in classes if each.__name__ == "_FuncPtr"}
    return [
        each
        for each, count in counts.items()
        if each not in skipped and (count > counts[unused._FuncPtr] or "t" in sys.abiflags)
    ]


def places_of(functions: list[Any]) -> ctypes.Array[ctypes.c_void_p]:
    """Where each keeps its address. Its name may have been changed, and its library closed."""
    return (ctypes.c_void_p * len(functions))(*map(ctypes.addressof, functions))
