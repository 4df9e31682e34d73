"""Talks to memtrack from Python. With no preload and no `start()`, every call does nothing."""

from __future__ import annotations

import contextlib
import ctypes
import operator
from typing import NamedTuple

from memtrack import _notebook
from memtrack._library import active, ask_for_text, encode, library
from memtrack._measure import holders, live, measure
from memtrack._start import StartError, start_tracking

__all__ = [
    "StartError",
    "Stats",
    "active",
    "holders",
    "live",
    "measure",
    "report",
    "reset_peak",
    "scope",
    "start",
    "stats",
    "step",
]


class Stats(NamedTuple):
    """One device's figures, in bytes. The peaks are since the last `reset_peak`."""

    reserved: int
    reserved_peak: int
    allocated: int
    allocated_peak: int
    capacity: int | None


class _RawStats(ctypes.Structure):
    _fields_ = [("size", ctypes.c_size_t), *((name, ctypes.c_uint64) for name in Stats._fields)]


def _ordinal(device: int) -> int:
    """ctypes would wrap a number that is too large around to a device that exists."""
    device = operator.index(device)
    return device if ctypes.c_int(device).value == device else -1


def start() -> None:
    """Starts tracking this process and the children that it starts from now on, or raises
    StartError. It changes nothing in a process that is tracked already."""
    start_tracking(children=True)
    _notebook.attach()


def load_ipython_extension(shell: object) -> None:
    start()


def unload_ipython_extension(shell: object) -> None:
    """Tracking goes on."""
    _notebook.detach()


class scope(contextlib.ContextDecorator):
    """Names the memory that this thread allocates inside a `with` block or a decorated function.

    Scopes nest, and one object may be entered again, from any thread.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError('a scope needs a name, as in memtrack.scope("forward")')
        self._name = encode(name)

    def __enter__(self) -> None:
        library.scope_push(self._name)

    def __exit__(self, *exception: object) -> None:
        library.scope_pop()


def step() -> None:
    """Marks the end of a step of training."""
    library.step()


def report() -> None:
    """Reports the peak and what is live now, to wherever the report at exit will go."""
    if _notebook.is_attached():
        print(ask_for_text(library.report_to), end="")
    else:
        library.report()


def stats(device: int = 0, backend: str = "cuda") -> Stats | None:
    """Exact as of the call. None without the library, or for a device that it has not seen."""
    raw = _RawStats(size=ctypes.sizeof(_RawStats))
    if library.stats(encode(backend), _ordinal(device), ctypes.byref(raw)) != 0:
        return None
    return Stats(
        raw.reserved, raw.reserved_peak, raw.allocated, raw.allocated_peak, raw.capacity or None
    )


def reset_peak(device: int = 0, backend: str = "cuda") -> None:
    """Restarts the peaks that `stats` gives. Reports keep the whole run's."""
    library.reset_peak(encode(backend), _ordinal(device))


_notebook.attach()  # in a kernel that was started with the preload
