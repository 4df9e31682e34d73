"""Holds a report against the books of a simulated vendor: `from vendors.books import ...`."""

import json

from support.harness import device, named


def check_books(job, vendor, backend=None):
    """Returns the books, once every device's figures and the pinned memory have matched them."""
    books = json.loads((job.folder / "books" / f"{vendor}.{job.pid}.json").read_text())
    report = job.report
    used = {index: own for index, own in enumerate(books["devices"]) if own["alloc"]}
    assert used or books["pinned"]["alloc"]
    for index, own in used.items():
        row = device(report, index, backend or vendor)
        assert (row["reserved"]["current"], row["reserved"]["peak"]) == (
            own["current"],
            own["peak"],
        )
        assert row["calls"] == {key: own[key] for key in ("alloc", "free", "failed")}
        assert named(row["kinds"]) == {kind: size for kind, size in own["kinds"].items() if size}
    assert report["pinned"] == {key: books["pinned"][key] for key in ("current", "peak")}
    assert report["exact"]
    return books
