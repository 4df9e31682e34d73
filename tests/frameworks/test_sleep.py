"""Sleep and wake on real PyTorch, against its own counters and the simulator's books."""

import json

import pytest
from integration.run_command.live import MEMTRACK
from support.harness import BUILD, LIBRARY, MiB, device, named
from support.pytorch import EXPANDABLE, SCRIPTS, check_sums, python_lines, run_pytorch, total

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SLEEPER = BUILD / "frameworks" / "libsleeper.so"
SCRIPT = SCRIPTS / "sleep_and_wake.py"


def without_frames(value):
    """The command adds the lines of native frames."""
    if isinstance(value, dict):
        return {key: without_frames(item) for key, item in value.items() if key != "frames"}
    return [without_frames(item) for item in value] if isinstance(value, list) else value


def sleep_and_wake(run, way, *arguments, findings=()):
    preload = (LIBRARY, SLEEPER) if way == "preloaded" else (LIBRARY,)
    job = run_pytorch(run, SCRIPT, SLEEPER, way, *arguments, preload=preload)
    assert job.report["exact"], job.report["notes"]
    assert tuple(finding["kind"] for finding in job.report["findings"]) == findings
    (trace,) = job.output.glob("*.mtrace")
    replayed = device(json.loads(run(MEMTRACK, "report", "--json", trace, preload=()).stdout))
    assert without_frames(replayed) == without_frames(device(job.report))
    check_sums(device(job.report))
    return job, device(job.report), json.loads(job.stdout)


@pytest.mark.parametrize("way", ["preloaded", "plugged"])
def test_each_sleep_says_what_stayed_held(run, way):
    job, row, seen = sleep_and_wake(run, way, "--rounds", 10)
    assert row["sleep_count"] == 10
    assert [sleep["number"] for sleep in row["sleeps"]] == [1, 2, 5, 6, 7, 8, 9, 10]
    for sleep in row["sleeps"]:
        then = seen["sleeps"][sleep["number"] - 1]
        assert sleep["start"] <= sleep["end"]
        assert sleep["paused"] == then["pooled_allocated"]
        assert sleep["allocated"] == then["allocated"] - then["pooled_allocated"]
        assert sleep["reserved"] == then["reserved"] - then["pooled_reserved"]
        holder = SLEEPER.name if way == "preloaded" else "pytorch"
        assert named(sleep["owners"], "bytes") == {holder: sleep["reserved"]}
        (site,) = sleep["sites"]
        assert (site["bytes"], site["blocks"]) == (sleep["number"] * 12 * MiB, sleep["number"])
        assert (str(SCRIPT), seen["line"]) in python_lines(site["frames"])
    assert row["paused"] == {"current": 0, "at_peak": 0}
    assert row["allocated"]["current"] == seen["end"]["allocated"]
    assert row["reserved"]["current"] == seen["end"]["reserved"]
    assert total(row["blocks_at_peak"], "size") == row["allocated"]["peak"]
    assert "1.3 GiB of tensors paused, 120.0 MiB stayed held" in job.stderr
    assert f"sleep_and_wake.py:{seen['line']}" in job.full_text.split("Sleep 10 of 10")[1]


def test_paused_tensors_are_not_allocated(run):
    job, row, seen = sleep_and_wake(run, "plugged", "--end-asleep")
    books = job.books()["devices"][0]["reserved"]
    assert row["paused"]["current"] == seen["end"]["pooled_allocated"]
    assert row["allocated"]["current"] == row["reserved"]["current"] == 36 * MiB
    assert (row["reserved"]["current"], row["reserved"]["peak"]) == (
        books["current"],
        books["peak"],
    )
    assert row["sleeps"][-1]["end"] is None and "not woken" in job.stderr


def test_a_sleep_keeps_its_figures_when_python_frees_everything(run):
    _, row, seen = sleep_and_wake(run, "preloaded", "--end-asleep", "--tear-down")
    last = row["sleeps"][-1]
    assert (last["paused"], last["allocated"]) == (seen["end"]["pooled_allocated"], 36 * MiB)
    assert (row["paused"]["current"], row["allocated"]["current"]) == (0, 0)


def test_a_failure_in_a_sleep_counts_only_what_is_there(run):
    job, _, _ = sleep_and_wake(run, "plugged", "--rounds", 1, "--run-out", findings=("oom",))
    (failure,) = job.report["findings"]
    assert (failure["cached"], failure["largest_free"]) == (MiB, MiB)
    assert total(failure["live"]["sites"], "current") == 13 * MiB


def test_expandable_segments_that_unmap_idle_memory_do_not_sleep(run, tmp_path):
    script = tmp_path / "shrink.py"
    script.write_text(
        "import torch\n"
        "kept = []\n"
        "for _ in range(3):\n"
        "    kept += [torch.empty(n * 7_000_001, device='cuda') for n in range(1, 9)]\n"
        "    del kept[::2]\n"
        "    torch.cuda.empty_cache()\n"
    )
    row = device(run_pytorch(run, script, allocator=EXPANDABLE).report)
    assert row["calls"]["free"] > 0
    assert (row["sleep_count"], row["paused"]) == (0, {"current": 0, "at_peak": 0})
