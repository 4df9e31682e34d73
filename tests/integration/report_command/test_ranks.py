import json
import re

import pytest
from support.harness import MiB, device

pytestmark = pytest.mark.simulator


def rows(text):
    """Each row of the table as (rank, device, peak reserved in MiB, marks)."""
    pattern = r"^ *(\d+) +\S+ +\d+  (cuda:\d) +([\d.]+) (?:MiB|B).*B(.*)$"
    found = re.findall(pattern, text, re.MULTILINE)
    return [(int(rank), name, float(peak), marks.strip()) for rank, name, peak, marks in found]


def test_the_heaviest_rank_and_what_sets_it_apart(memtrack, record, line_of):
    for rank, batch in {2: 10, 1: 50, 0: 20}.items():
        trace = record(f"device {rank} weights 100 batch {batch}", RANK=rank)
    text = memtrack("report", trace.parent).stdout
    assert rows(text) == [(0, "cuda:0", 120, ""), (1, "cuda:1", 150, ""), (2, "cuda:2", 110, "")]
    assert re.search(r"Heaviest: rank 1,.* 30.0 MiB over the median \(rank 0\)", text)
    assert re.search(rf"\+30.0 MiB +20.0 MiB -> 50.0 MiB +batch +job.c:{line_of('batch')} ", text)
    assert "weights" not in text.split("\nleak in ")[0]
    assert "holds a context" not in text


def test_a_stray_context_is_found_by_uuid(memtrack, record, line_of):
    record("device 0 weights 8", RANK=0, CUDA_VISIBLE_DEVICES="0")
    record("device 0 peek 1 weights 8", RANK=1, CUDA_VISIBLE_DEVICES="1,3")
    trace = record("device 0 peek 1 weights 8", RANK=2, CUDA_VISIBLE_DEVICES="2,1")
    text = memtrack("report", trace.parent).stdout
    assert re.findall(r"(rank \d) holds a context on (rank \d)", text) == [("rank 2", "rank 1")]
    assert f"made by peek  job.c:{line_of('peek')} " in text


def test_a_killed_rank_and_its_restart_are_both_shown(memtrack, record):
    record("device 0 weights 30 nap 600 signal_self 9", status=-9, RANK=0)
    trace = record("device 0 weights 20", RANK=0)
    text = memtrack("report", trace.parent).stdout
    killed, restarted = rows(text)
    assert killed[:3] == (0, "cuda:0", 30) and "killed" in killed[3]
    assert restarted == (0, "cuda:0", 20, "")
    assert "2 processes, 1 rank, 1 killed" in text


def test_an_unreadable_trace_hides_no_other(memtrack, record):
    for rank in range(2):
        folder = record(f"device {rank} weights {rank + 1}", RANK=rank).parent
    (folder / "a.mtrace").write_text("This is not what a trace looks like.")
    result = memtrack("report", folder, status=2)
    assert result.stderr.count("\n") == 1 and "a.mtrace" in result.stderr
    assert [row[2] for row in rows(result.stdout)] == [1, 2]
    reports = json.loads(memtrack("report", "--json", folder, status=2).stdout)["processes"]
    peaks = {device(r, r["process"]["rank"])["reserved"]["peak"] for r in reports}
    assert peaks == {MiB, 2 * MiB}


def test_a_rank_that_ended_before_the_chosen_time_is_shown_at_its_end(memtrack, record):
    record("device 0 weights 3", RANK=0)
    folder = record("device 0 weights 5 nap 1500", RANK=1).parent
    processes = json.loads(memtrack("report", "--json", "--at", "1.4", folder).stdout)["processes"]
    held = {p["process"]["rank"]: p["devices"][0]["reserved"]["current"] for p in processes}
    assert held == {0: 3 * MiB, 1: 5 * MiB}
