"""PyTorch's own snapshots, read by the command and compared with PyTorch's counters."""

import json

import pytest
from support.harness import device, named
from support.pytorch import run_pytorch
from support.traces import levels, read

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SCATTERED = ["default", "expandable", "roundup", "max_split", "mid_run"]
EVERYWHERE = ["expandable", "python_frames", "wrapped", "out_of_memory:1"]
NEWEST_ONLY = [*SCATTERED, "all_frames", "frames_of_births", "no_frames", "no_history"]
WEIGHTS = 4 * (2 * 1000 * 2000 + 3000)


@pytest.mark.parametrize("python", ["3.9", "3.10", "3.11"])
def test_snapshots_of_each_release(run, tmp_path, python):
    cases = sorted({*EVERYWHERE, *(NEWEST_ONLY if python == "3.11" else ["default"])})
    run_pytorch(run, "dump_snapshots.py", tmp_path, *cases, python=python, preload=())

    for case in (case.partition(":")[0] for case in cases):
        report = read(tmp_path / f"{case}.pickle")
        expected = tuple(json.loads((tmp_path / f"{case}.json").read_text()))
        row, kinds = device(report), [finding["kind"] for finding in report["findings"]]
        assert report["exact"] and levels(row)[1::2] == expected[1::2], case
        assert case == "no_history" or levels(row) == expected, case
        assert len(report["notes"]) == (case in ("mid_run", "wrapped", "no_history")), case
        if case == "out_of_memory":
            assert kinds[0] == "oom"
        elif case not in SCATTERED:
            assert kinds == [], case

        roles = named(row["roles"] or [], "at_peak")
        if case == "no_frames":
            assert set(roles) <= {"unknown"}
        elif "frames" in case:
            assert report["process"]["steps"] in (11, 12), case
            for role, copies in ("weights", 1), ("gradients", 1), ("optimizer", 2):
                assert roles[role] == pytest.approx(copies * WEIGHTS, rel=0.1), (case, role)
