"""`--format pytorch`, held against the report and given to PyTorch's own viewer page."""

import contextlib
import pickle
import pickletools

import pytest
from integration.export import viewers
from integration.export.snapshot_reader import (
    check_totals,
    check_viewer,
    open_viewer,
    snapshot_of,
    totals,
)
from integration.export.viewers import export, record, report_of
from integration.web_page.browser import Browser
from support.harness import BUILD, MiB
from support.traces import trace_of

# What the viewer page's own unpickler knows is a superset of these. None of them can run code.
CODES = {"PROTO", "STOP", "MARK", "EMPTY_LIST", "APPEND", "EMPTY_DICT", "SETITEMS", "BINUNICODE"}
CODES |= {"BININT", "BININT1", "LONG1", "LONG_BINPUT", "BINGET", "LONG_BINGET"}


@pytest.mark.simulator
@pytest.mark.parametrize(("program", "case"), viewers.CASES)
def test_every_kind_of_memory_adds_up_to_the_report(run, program, case):
    job = run(BUILD / "integration" / "cuda_calls" / program, case)
    snapshot, said = snapshot_of(run, trace_of(job))
    check_totals(snapshot, job.report)
    assert said == ""


def test_frames_failures_and_the_plain_protocol(run):
    path, _ = export(run, "pytorch", record(run, "device 0 weights 40 refused 9000000"))
    assert {code.name for code, _, _ in pickletools.genops(path.read_bytes())} <= CODES
    _, block, failure = pickle.loads(path.read_bytes())["device_traces"][0]
    names = [frame["name"] for frame in block["frames"]]
    assert names.index("weights") < names.index("main")
    assert block["frames"][names.index("weights")]["filename"].endswith("job.c")
    assert (failure["action"], failure["size"]) == ("oom", 9000000 * MiB)
    assert 0 < failure["device_free"] < failure["size"]


def test_a_name_that_is_not_utf8_stays_text(run, tmp_path):
    program = tmp_path / "job\udcff"
    program.write_bytes(viewers.JOB.read_bytes())
    program.chmod(0o700)
    job = run(program, "device", 0, "weights", 1)
    program.unlink()
    snapshot, _ = snapshot_of(run, trace_of(job))
    assert f"{tmp_path}/job\\xff" in [
        each["filename"] for each in snapshot["segments"][0]["frames"]
    ]


def test_at_ends_the_snapshot_there(run):
    trace = record(run, "device 0 weights 10 batch 30 release 0")
    assert totals(snapshot_of(run, trace)[0], 0)["allocated"]["current"] == 10 * MiB
    assert totals(snapshot_of(run, "--at=peak", trace)[0], 0)["allocated"]["current"] == 40 * MiB


def test_ranks_become_devices_in_order(run):
    snapshot, said = snapshot_of(run, viewers.record_ranks(run))
    for rank in range(3):
        assert totals(snapshot, rank)["allocated"]["peak"] == 10 * (rank + 1) * MiB
        assert f"device {rank} of the snapshot is cuda:0 of rank {rank}," in said


def test_a_long_trace_keeps_the_events_around_its_peak(run):
    snapshot, said = snapshot_of(run, record(run, viewers.LONG))
    assert totals(snapshot, 0)["allocated"]["peak"] == 110 * MiB
    assert "it shows 200,000 of the 240," in said
    assert sum(event["action"] == "alloc" for event in snapshot["device_traces"][0]) < 100010


def test_a_summary_gives_its_peak(run):
    snapshot, said = snapshot_of(run, viewers.SUMMARY)
    for row in report_of(run, viewers.SUMMARY)["devices"]:
        assert totals(snapshot, row["index"])["allocated"]["current"] == row["allocated"]["peak"]
    assert "its trace is a summary" in said
    path, said = export(run, "pytorch", "--at=1", viewers.SUMMARY, status=2)
    assert "--at needs single events" in said and not path.exists()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with contextlib.closing(Browser(tmp_path_factory.mktemp("chromium"))) as started:
        yield started


@pytest.mark.slow
@pytest.mark.simulator
@pytest.mark.parametrize(("program", "case"), viewers.CASES)
def test_the_viewer_draws_every_kind_of_memory(run, browser, program, case):
    job = run(BUILD / "integration" / "cuda_calls" / program, case)
    check_viewer(browser, export(run, "pytorch", trace_of(job))[0], job.report)


@pytest.mark.slow
def test_the_viewer_offers_each_rank_and_shows_stacks(run, browser):
    open_viewer(browser, export(run, "pytorch", viewers.record_ranks(run))[0])
    assert browser.texts("select:nth-of-type(3) option") == ["0", "1", "2"]
    browser.evaluate("document.querySelector('polygon').dispatchEvent(new Event('mouseover'))")
    assert "10.0MiB" in browser.text("pre") and ":weights\n" in browser.text("pre")
