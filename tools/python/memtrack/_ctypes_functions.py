"""Points the functions that ctypes has looked up already at memtrack's wrappers."""

from __future__ import annotations

import contextlib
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


def _address_in(function: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p.from_address(ctypes.addressof(function))


def look_up_again(functions: list[Any]) -> None:
    for function in functions:
        # One that was made from a bare address has no library or name.
        with contextlib.suppress(AttributeError, KeyError, TypeError):
            again = ctypes.CDLL.__getitem__(function._objects["0"], function.__name__)
            _address_in(function).value = _address_in(again).value
