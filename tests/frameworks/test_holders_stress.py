"""Searches for holders leave a job unharmed, whatever its other threads are doing."""

import json
import os

import pytest
from support.harness import device
from support.pytorch import run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SOAK = os.environ.get("TEST_SOAK")
ROUNDS, SECONDS = (18, 3) if SOAK else (1, 1)


@pytest.mark.parametrize("python", ["3.11", "3.14t"])
def test_searches_beside_backward_passes(run, python):
    env = {"MEMTRACK_SIGNAL": "USR1", "PYTHONWARNINGS": "ignore", "MEMTRACK_REPORT": "report.txt"}
    options = {"python": python, "env": env, "timeout": 120 + 30 * ROUNDS}
    runner = run.unharmed if SOAK else run
    job = run_pytorch(runner, "search_under_load.py", ROUNDS, SECONDS, **options)
    assert job.stdout == "kept 0\nstatus 5\n" * ROUNDS, job.stderr
    reports = job.reports_by_pid
    rounds = [json.loads(line) for line in job.stderr.splitlines() if line.startswith('{"round')]
    assert len(rounds) == ROUNDS
    for seen in rounds:
        row, way = device(reports[seen["pid"]]), seen["round"] % 3
        assert "witness" in [holder["path"] for holder in row["holders"] or []], seen
        if way == 0:
            assert seen.get("graph") and seen.get("object"), seen
        else:
            assert row["holders_search"]["reason"] == ("failure" if way == 1 else "request")
