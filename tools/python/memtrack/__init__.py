"""Talks to memtrack from Python. When the library is not preloaded, every call does nothing."""

from __future__ import annotations

import contextlib
import ctypes
import json
import operator
from typing import Any, NamedTuple

__all__ = ["Stats", "active", "holders", "report", "reset_peak", "scope", "stats", "step"]


class Stats(NamedTuple):
    """One device's figures, in bytes. The peaks are since the last `reset_peak`."""

    reserved: int
    reserved_peak: int
    allocated: int
    allocated_peak: int
    capacity: int | None


class _RawStats(ctypes.Structure):
    _fields_ = [("size", ctypes.c_size_t), *((name, ctypes.c_uint64) for name in Stats._fields)]


_process = ctypes.CDLL(None)


def _bind(name: str, *parameters: Any, result: Any = None) -> Any:
    function = getattr(_process, f"memtrack_{name}", None)
    if function is None:
        return lambda *arguments: -1
    function.argtypes, function.restype = parameters, result
    return function


_DEVICE = (ctypes.c_char_p, ctypes.c_int)
_scope_push = _bind("scope_push", ctypes.c_char_p)
_scope_pop = _bind("scope_pop")
_step = _bind("step")
_report = _bind("report")
_stats = _bind("stats", *_DEVICE, ctypes.POINTER(_RawStats), result=ctypes.c_int)
_reset_peak = _bind("reset_peak", *_DEVICE)
_Receiver = ctypes.CFUNCTYPE(None, ctypes.c_char_p)
_holders = _bind("holders", _Receiver)


def _encode(name: str) -> bytes:
    """Spells out what a C string in UTF-8 cannot hold."""
    return name.replace("\0", "\\x00").encode("utf-8", "backslashreplace")


def _ordinal(device: int) -> int:
    """ctypes would wrap a number that is too large around to a device that exists."""
    device = operator.index(device)
    return device if ctypes.c_int(device).value == device else -1


def active() -> bool:
    """Whether the library is loaded in this process."""
    return hasattr(_process, "memtrack_stats")


class scope(contextlib.ContextDecorator):
    """Names the memory that this thread allocates inside a `with` block or a decorated function.

    Scopes nest, and one object may be entered again, from any thread.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError('a scope needs a name, as in memtrack.scope("forward")')
        self._name = _encode(name)

    def __enter__(self) -> None:
        _scope_push(self._name)

    def __exit__(self, *exception: object) -> None:
        _scope_pop()


def step() -> None:
    """Marks the end of a step of training."""
    _step()


def report() -> None:
    """Reports now, to wherever the report at exit will go."""
    _report()


def holders() -> list[dict[str, Any]]:
    """What holds PyTorch's tensors now, largest first, as in the JSON report and with the device.

    It searches Python's heap, which stops the job's other threads for a moment.
    """
    found: list[bytes] = []
    _holders(_Receiver(found.append))
    return sorted(json.loads(found[0]) if found else [], key=lambda row: -row["bytes"])


def stats(device: int = 0, backend: str = "cuda") -> Stats | None:
    """Exact as of the call. None without the library, or for a device that it has not seen."""
    raw = _RawStats(size=ctypes.sizeof(_RawStats))
    if _stats(_encode(backend), _ordinal(device), raw) != 0:
        return None
    return Stats(
        raw.reserved, raw.reserved_peak, raw.allocated, raw.allocated_peak, raw.capacity or None
    )


def reset_peak(device: int = 0, backend: str = "cuda") -> None:
    """Restarts the peaks that `stats` gives. Reports keep the whole run's."""
    _reset_peak(_encode(backend), _ordinal(device))
