"""What the module returns: plain lists and dictionaries that show themselves as tables."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from memtrack import _layout
from memtrack._layout import Section, size
from memtrack._library import active

NOT_TRACKING = "memtrack is not tracking this process: call memtrack.start() first."
STILL_MEASURING = "The measurement is filled in when its block ends."

Row = dict[str, Any]


def _id(row: Row) -> tuple[str, int | None]:
    return row["backend"], row["device"]


def _name(row: Row) -> str:
    return f"{row['backend']}:{'?' if row['device'] is None else row['device']}"


class Table(list[Row]):
    """A list of dictionaries, largest first. `state` has each device's totals and timelines."""

    headings: tuple[str, ...] = ("size", "function", "line", "blocks")

    def __init__(self, rows: Iterable[Row] = (), state: Row | None = None) -> None:
        super().__init__(sorted(rows, key=lambda row: -row["bytes"]))
        self.state = state

    def _title(self, device: Row) -> str:
        in_use, reserved = (size(device[key]["current"]) for key in ("allocated", "reserved"))
        capacity = f", of {size(device['capacity'])}" if device["capacity"] else ""
        return f"{in_use} in use now, {reserved} reserved{capacity}"

    def cells(self, row: Row) -> tuple[Any, ...]:
        return row["bytes"], row["function"], row["place"], row["blocks"]

    def _remarks(self, state: Row) -> list[str]:
        return [] if state["devices"] else ["No device has been used yet."]

    def _contents(self) -> tuple[list[Section], list[str]]:
        if self.state is None:
            return [], [NOT_TRACKING]
        sections = [
            Section(
                f"{_name(device)}  {self._title(device)}",
                device,
                self.headings,
                [self.cells(row) for row in self if _id(row) == _id(device)],
            )
            for device in self.state["devices"]
        ]
        return sections, [*self._remarks(self.state), *(f"note: {n}" for n in self.state["notes"])]

    def __repr__(self) -> str:
        return _layout.text(*self._contents())

    def _repr_html_(self) -> str:
        return _layout.page(*self._contents())


class Kept(Table):
    """The lines whose memory a measured block left behind."""

    def _title(self, device: Row) -> str:
        start, peak = device["allocated"]["start"], device["allocated"]["peak"]
        kept = sum(row["bytes"] for row in self if _id(row) == _id(device))
        return (
            f"peak {size(peak)} in use, {size(peak - start)} above the start; "
            f"{size(kept) if kept else 'nothing'} kept"
        )


class Holders(Table):
    """What holds the tensors."""

    headings = ("size", "holder", "tensors", "largest", "role")

    def cells(self, row: Row) -> tuple[Any, ...]:
        name = row["path"] or "(no variable)"
        name += f" (in {row['function']})" if row["function"] else ""
        name += f", also {row['shared_with']}" if row["shared_with"] else ""
        name += {"graph": ", by its graph", "exception": ", an exception"}.get(row["via"], "")
        largest = row["largest"]
        shape = f"{largest['dtype']}{largest['shape']}" if largest["dtype"] else ""
        shape += ", a view of more" if row["view"] else ""
        return row["bytes"], name, row["tensors"], shape, row["role"].replace("unknown", "")

    def _remarks(self, state: Row) -> list[str]:
        if not self and any(device["allocated"]["current"] for device in state["devices"]):
            return ["No holders are known: only PyTorch's tensors are searched for."]
        return super()._remarks(state)


class Measurement(dict[str, Any]):
    """Filled in as its block ends. With no tracking, `peak` stays None and `kept` empty."""

    def __init__(self) -> None:
        super().__init__(peak=None, start=None, seconds=None, kept=Kept())

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(f"a measurement has {', '.join(self)}, and no {name}")

    def __repr__(self) -> str:
        return STILL_MEASURING if self._is_open() else repr(self["kept"])

    def _repr_html_(self) -> str:
        return STILL_MEASURING if self._is_open() else str(self["kept"]._repr_html_())

    def _is_open(self) -> bool:
        return self["peak"] is None and active()
