"""The times of earlier peaks work in `report --at`."""

import json
import re

import pytest
from support.harness import BUILD, MiB, device

pytestmark = pytest.mark.simulator

STAGES = "device 0 weights 40 batch 20 release 0 nap 1 batch 60 release 0 nap 1 batch 200"
PEAKS = [(60 * MiB, 40 * MiB), (100 * MiB, 40 * MiB)]


def row_of(memtrack, *words):
    return device(json.loads(memtrack("report", "--json", *words).stdout))


def test_each_printed_time_shows_its_peak(memtrack, record):
    trace = record(STAGES)
    peaks = row_of(memtrack, trace)["earlier_peaks"]
    assert [(peak["allocated"], peak["fell_to"]) for peak in peaks] == PEAKS
    printed = re.findall(r"Earlier peak: .* --at (\S+)", memtrack("report", "--full", trace).stdout)
    assert printed == [f"{peak['time']:.6f}s" for peak in peaks]
    for time, (size, _) in zip(printed, PEAKS):
        assert row_of(memtrack, "--at", time, trace)["allocated"]["current"] == size


def test_a_summary_keeps_them(memtrack, record):
    trace = record(f"{STAGES} churn 40000", MEMTRACK_TRACE_MAX="64KiB")
    assert "summary" in memtrack("report", "--at", "0", trace, status=2).stderr
    peaks = row_of(memtrack, trace)["earlier_peaks"]
    assert [(peak["allocated"], peak["fell_to"]) for peak in peaks] == PEAKS


def test_peaks_that_the_clock_can_barely_tell(memtrack, run, tmp_path):
    trace = tmp_path / "ticks.mtrace"
    run(BUILD / "integration/report_command/ticks", trace, preload=())
    peaks = row_of(memtrack, trace)["earlier_peaks"]
    assert [peak["allocated"] for peak in peaks] == [10 * MiB, 40 * MiB]
    for peak in peaks:
        then = row_of(memtrack, "--at", f"{peak['time']:.6f}", trace)
        assert then["allocated"]["current"] == peak["allocated"]
    assert row_of(memtrack, "--at", "0.001001", trace)["allocated"]["current"] == 0
