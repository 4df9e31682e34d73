"""Traces with more in them than this release knows, or less, or in another order."""

import pytest
from support.traces import (
    CATALOG,
    DEVICES_TAG,
    EVENTS,
    FINDINGS_TAG,
    HEADER,
    PROCESS,
    SAMPLES,
    SUMMARY,
    TICK,
    VIEWS_TAG,
    chunk,
    chunks,
    fields_of,
    numbers,
    process_chunk,
    read,
    record,
)

NEW = [(60, 5), (61, b"\xff" * 300), (61, b""), (1000, 7)]


def edited(data, path, change):
    """Changes the fields of each section at the end of a path of tags."""
    fields = fields_of(data)
    if not path:
        return record(*change(fields))
    return record(*((t, edited(v, path[1:], change) if t == path[0] else v) for t, v in fields))


@pytest.fixture
def rewritten(tmp_path):
    """The reports of a stored trace and of a copy in which chunks of one type are replaced."""

    def call(wanted, replace):
        path = SAMPLES / f"v2-all-{'events' if wanted in (TICK, EVENTS) else 'summary'}.mtrace"
        data = path.read_bytes()
        parts = [
            replace(data[start + 16 : end]) if kind == wanted else data[start:end]
            for kind, start, end in chunks(data)
        ]
        (tmp_path / "copy").write_bytes(HEADER + b"".join(parts))
        return read(path), read(tmp_path / "copy")

    return call


def check_only_a_note_is_added(before, after):
    assert "newer memtrack wrote details" in after["notes"].pop()
    assert after == before


PLACES = {
    "process": (PROCESS, []),
    "tick": (TICK, []),
    "report": (SUMMARY, []),
    "device": (SUMMARY, [DEVICES_TAG]),
    "account": (SUMMARY, [DEVICES_TAG, 14]),
    "finding": (SUMMARY, [FINDINGS_TAG]),
    "launch": (SUMMARY, [12, 1]),
    "views": (SUMMARY, [DEVICES_TAG, VIEWS_TAG]),
    **{f"view {tag}": (SUMMARY, [DEVICES_TAG, VIEWS_TAG, tag]) for tag in range(1, 7)},
}


@pytest.mark.parametrize("place", PLACES)
def test_unknown_fields_and_sections_are_skipped(rewritten, place):
    kind, path = PLACES[place]
    before, after = rewritten(
        kind, lambda data: chunk(kind, edited(data, path, lambda fields: NEW + fields + NEW))
    )
    check_only_a_note_is_added(before, after)


@pytest.mark.parametrize("place", PLACES)
def test_the_order_of_tags_does_not_matter(rewritten, place):
    def backwards(fields):
        return sorted(fields, key=lambda field: -field[0])

    kind, path = PLACES[place]
    before, after = rewritten(kind, lambda data: chunk(kind, edited(data, path, backwards)))
    assert after == before


def test_a_summary_from_before_a_view_has_none_of_it(rewritten):
    def without_peaks(fields):
        return [field for field in fields if field[0] != 3]

    before, after = rewritten(
        SUMMARY, lambda data: chunk(SUMMARY, edited(data, [DEVICES_TAG, VIEWS_TAG], without_peaks))
    )
    assert any(row["earlier_peaks"] for row in before["devices"])
    assert after == {**before, "devices": [{**r, "earlier_peaks": []} for r in before["devices"]]}


def test_an_unknown_finding_is_skipped(rewritten):
    finding = record((FINDINGS_TAG, record((1, 200), (4, 1 << 30))))
    check_only_a_note_is_added(*rewritten(SUMMARY, lambda data: chunk(SUMMARY, finding + data)))


@pytest.mark.parametrize(
    "new", [chunk(99, b"\xff"), chunk(CATALOG, numbers(40, 1, 2, 3))], ids=["chunk", "table"]
)
def test_an_unknown_chunk_or_table_is_skipped(rewritten, new):
    check_only_a_note_is_added(*rewritten(EVENTS, lambda data: new + chunk(EVENTS, data)))


@pytest.fixture
def replay(tmp_path):
    """Blocks of 1000 and 500 bytes on device 1, with an event between them."""

    def call(mask, *values):
        def alloc(step, size):  # type, size, device and kind
            return numbers(16 | 2, 2 * step, 1 | 1 << 3 | 1 << 7 | 1 << 8, 4, size, 1, 0)

        events = alloc(8, 1000) + numbers(16, mask, *values) + alloc(8, 500)
        (tmp_path / "a").write_bytes(
            HEADER + process_chunk() + chunk(EVENTS, events) + process_chunk(end=1)
        )
        report = read(tmp_path / "a")
        assert report["devices"][0]["reserved"]["peak"] == 1500
        return report["exact"], *report["notes"]

    return call


def test_an_events_unknown_fields_are_skipped(replay):
    assert replay(1, 17) == (True,)
    exact, note = replay(1 | 1 << 11 | 1 << 40, 17, 300, 1 << 60)
    assert exact and "newer memtrack wrote details" in note


@pytest.mark.parametrize("event", [(1, 200), (1 | 1 << 8, 4, 200)], ids=["type", "kind"])
def test_an_unknown_event_is_skipped_and_makes_the_totals_inexact(replay, event):
    exact, note = replay(*event)
    assert not exact and "newer memtrack wrote events" in note
