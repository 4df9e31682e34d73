"""For the pytest plugin: whether a test has left tensors behind."""

from __future__ import annotations

import gc
import os

from memtrack._layout import Section, size, text
from memtrack._library import library
from memtrack._measure import holders, kept_since
from memtrack._results import Table

MOST_HOLDERS = 3


def _holders_of(kept: Table, test: str) -> list[str]:
    """Those whose tensors were mostly made on one of its lines. Tests may share a helper's."""
    places, of_lines, of_test = {row["place"].split(" < ")[0] for row in kept}, [], []
    for holder in holders():
        frames = [frame for frame in holder["frames"] if frame["file"] and holder["path"]]
        if any(f"{os.path.basename(f['file'])}:{f['line']}" in places for f in frames):
            of_lines.append(holder["path"])
            if any(f"{frame['function']}".rpartition(".")[2] == test for frame in frames):
                of_test.append(holder["path"])
    return (of_lines if len(of_lines) == 1 else of_test)[:MOST_HOLDERS]


class Check:
    """Made as the test's call begins."""

    def __init__(self, limit: int) -> None:
        self.limit, self.position = limit, library.position()

    def _excess(self) -> Table | None:
        kept = kept_since(self.position)
        return kept if sum(row["bytes"] for row in kept) > self.limit else None

    def judge(self, item: object, is_torn_down: bool) -> str:
        """Empty if it is within its limit."""
        if not self._excess():
            return ""
        if is_torn_down:
            # pytest is about to drop the fixtures' values, but would keep `self` to the end.
            (getattr(item, "funcargs", None) or {}).clear()
            getattr(getattr(item, "_instance", None), "__dict__", {}).clear()
        gc.collect()
        if not (kept := self._excess()):
            return ""
        total = size(sum(row["bytes"] for row in kept))
        title = f"The test left {total} behind, which is over the limit of {size(self.limit)}."
        names = _holders_of(kept, getattr(item, "originalname", ""))
        return text(
            [Section(title, None, kept.headings, list(map(kept.cells, kept)))],
            [f"Held by {', '.join(names)}."] if names else [],
        )
