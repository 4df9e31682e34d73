"""How each command takes an exec, a dismissed worker, and a signal from anyone else."""

import json

import pytest
from integration.export.page_data import data_of
from support.traces import PROCESS, SAMPLES, chunk, chunks, fields_of, record

# The fields of a process's record, and whether the job meant to end so.
ENDS = {
    "exec": ([(7, 4)], True),
    "dismissed": ([(7, 3), (8, 15), (9, 1)], True),
    "signal": ([(7, 3), (8, 15)], False),
}
pytestmark = pytest.mark.parametrize("end", ENDS)


@pytest.fixture(params=["events", "summary"])
def trace(request, tmp_path, end):
    """A stored job that peaks at 124 MiB, with another end than its exit."""
    data = (SAMPLES / f"v2-small-{request.param}.mtrace").read_bytes()
    *_, (_, start, _) = chunks(data)
    kept = [field for field in fields_of(data[start + 16 :]) if field[0] != 7]
    (tmp_path / "a.mtrace").write_bytes(data[:start] + chunk(PROCESS, record(*kept, *ENDS[end][0])))
    return tmp_path / "a.mtrace"


def test_check_passes_an_end_that_was_meant_and_still_holds_the_peak(memtrack, trace, end):
    text = memtrack("check", "--max-reserved=124M", trace, status=0 if ENDS[end][1] else 1).stdout
    assert ("a signal ended it" in text) == (end == "signal")
    assert "by 1.0 MiB" in memtrack("check", "--max-reserved=123M", trace, status=1).stdout


def test_diff_and_the_table_doubt_only_a_signal(memtrack, trace, end):
    exited = SAMPLES / "v2-small-events.mtrace"
    (row,) = json.loads(memtrack("diff", "--json", exited, trace).stdout)["devices"]
    assert row["doubt"] == {"before": None, "after": None if ENDS[end][1] else "signal"}
    assert ("signal" in memtrack("report", exited, trace).stdout) == (end == "signal")


def test_the_end_is_shown(memtrack, trace, end, tmp_path):
    process = json.loads(memtrack("report", "--json", trace).stdout)["process"]
    word = "exec" if end == "exec" else "signal"
    assert (process["end"], process.get("dismissed", False)) == (word, end == "dismissed")
    assert word in memtrack("top", "--once", trace).stdout.split()
    memtrack("export", "--format=html", "-o", tmp_path / "page", trace)
    assert data_of(tmp_path / "page")["processes"][0]["end"] == end
