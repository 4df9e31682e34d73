import json
import re
import shutil

import pytest
from support.harness import BUILD, MiB, device

JOB = BUILD / "integration/report_command/job"
RISE_AND_FALL = "device 0 weights 40 nap 400 batch 20 release 0 batch 4"


def own_frames(report):
    """The innermost frame of each site that is in the job's own code, by function."""
    stacks = ([f for f in s["frames"] if "/job" in f["module"]] for s in device(report)["sites"])
    return {stack[0]["function"]: stack[0] for stack in stacks}


def test_lines_are_all_that_is_added(memtrack, record, line_of):
    trace = record(RISE_AND_FALL)
    text = memtrack("report", "--json", trace).stdout
    for name in ("weights", "batch"):
        frame = own_frames(json.loads(text))[name]
        assert frame["file"].endswith("programs/job.c")
        assert frame["line"] == line_of(name)

    def without_lines(report):
        return re.sub(r'"file": [^,]*, "line": \w+', "", report)

    assert without_lines(text) == without_lines(trace.with_suffix(".json").read_text())
    assert f"job.c:{line_of('weights')}" in memtrack("report", trace.parent).stdout


def test_a_rebuilt_binary_gives_no_lines(memtrack, record, tmp_path):
    program = shutil.copy(JOB, tmp_path)
    trace = record(RISE_AND_FALL, program=program)
    shutil.copy(JOB.with_name("job-moved"), program)
    frames = own_frames(json.loads(memtrack("report", "--json", trace).stdout))
    assert {name: f["line"] for name, f in frames.items()} == {"weights": None, "batch": None}


def test_at_shows_what_was_live(memtrack, record):
    trace = record(RISE_AND_FALL)
    peak_time = device(json.loads(trace.with_suffix(".json").read_text()))["reserved"]["time"]

    def live(*flags):
        report = json.loads(memtrack("report", "--json", *flags, trace).stdout)
        return device(report)["reserved"]["current"]

    assert live("--at", f"{peak_time - 0.2:.3f}s") == 40 * MiB
    assert live("--at=peak") == 60 * MiB
    assert live() == 44 * MiB
    assert "past the end" in memtrack("report", "--at", "2h", trace, status=2).stderr


@pytest.mark.simulator
@pytest.mark.parametrize("moment", ["peak", "1h"])
def test_at_needs_single_events(memtrack, record, moment):
    trace = record("device 0 churn 40000", MEMTRACK_TRACE_MAX="64KiB")
    assert "holds a summary" in memtrack("report", "--at", moment, trace, status=2).stderr


def test_a_folder_gives_a_list_even_of_one(memtrack, record):
    trace = record(RISE_AND_FALL)
    alone = json.loads(memtrack("report", "--json", trace).stdout)
    listed = json.loads(memtrack("report", "--json", trace.parent).stdout)
    assert listed == {"schema": 1, "processes": [alone]}
