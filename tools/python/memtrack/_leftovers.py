"""For the pytest plugin: whether a test has left tensors behind."""

from __future__ import annotations

import gc
import os

from memtrack._layout import Section, size, text
from memtrack._library import library
from memtrack._measure import holders, kept_since
from memtrack._results import Table

MOST_HOLDERS = 3


def _holders_of(kept: Table) -> list[str]:
    """Those whose tensors were mostly made on one of its lines."""
    places = {row["place"].split(" < ")[0] for row in kept}
    return [
        holder["path"]
        for holder in holders()
        if holder["path"]
        and any(
            f"{os.path.basename(f['file'] or '')}:{f['line']}" in places for f in holder["frames"]
        )
    ][:MOST_HOLDERS]


class Check:
    """Made as the test's call begins."""

    def __init__(self, limit: int) -> None:
        self.limit, self.position = limit, library.position()

    def _excess(self) -> Table | None:
        kept = kept_since(self.position)
        return kept if sum(row["bytes"] for row in kept) > self.limit else None

    def judge(self, item: object) -> str:
        """After its teardown. Empty if it is within its limit."""
        if not self._excess():
            return ""
        # pytest is about to drop the fixtures' values, and a dead cycle would go in time.
        (getattr(item, "funcargs", None) or {}).clear()
        gc.collect()
        if not (kept := self._excess()):
            return ""
        total = size(sum(row["bytes"] for row in kept))
        title = f"The test left {total} behind, which is over the limit of {size(self.limit)}."
        names = _holders_of(kept)
        return text(
            [Section(title, None, kept.headings, list(map(kept.cells, kept)))],
            [f"Held by {', '.join(names)}."] if names else [],
        )
