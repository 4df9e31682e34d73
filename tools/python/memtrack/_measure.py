"""Asks the library what is live now, and what a block of code took and left behind."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from memtrack._library import active, ask, has, library
from memtrack._results import Holders, Kept, Measurement, Table


def _can_answer() -> bool:
    if active() and not has("live"):
        raise RuntimeError("the preloaded libmemtrack.so is older than this module")
    return active()


def _lines(table: type[Table], function: Any, argument: int | None) -> Table:
    if (state := ask(function, argument)) is None:
        raise MemoryError("memtrack has no host memory for its answer")
    rows = [
        {"backend": device["backend"], "device": device["device"], **line}
        for device in state["devices"]
        for line in device.pop("lines")
    ]
    return table(rows, state)


def live() -> Table:
    """What is in use now, by the line that made it, largest first."""
    return _lines(Table, library.live, None) if _can_answer() else Table()


def kept_since(position: int) -> Table:
    """Without the workspaces and handles that libraries keep for themselves."""
    return _lines(Table, library.kept, position)


def holders() -> Holders:
    """What holds PyTorch's tensors now, largest first, as in the JSON report and with the device.

    It searches Python's heap, which stops the job's other threads for a moment.
    """
    rows = ask(library.holders) or []
    return Holders(rows, live().state)


@contextlib.contextmanager
def measure() -> Iterator[Measurement]:
    """Measures a `with` block, over all threads: its `peak` in bytes, and what it `kept`, by line.

    Measurements may nest, and leave the peaks of `stats` alone.
    """
    result = Measurement()
    if not _can_answer():
        yield result
        return
    if not (handle := library.measure()):
        raise MemoryError("memtrack has no host memory for a measurement")
    try:
        yield result
    finally:
        kept = _lines(Kept, library.live, handle)
        state = kept.state or {}
        in_use = max(
            (device["allocated"] for device in state["devices"]),
            key=lambda in_use: (in_use["peak"] - in_use["start"], in_use["peak"]),
            default={"peak": 0, "start": 0},
        )
        result.update(
            peak=in_use["peak"], start=in_use["start"], seconds=state["seconds"], kept=kept
        )
