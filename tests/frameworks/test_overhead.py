"""The overhead's causes in real PyTorch jobs, against the simulator's own books."""

import pytest
from support.harness import MiB, device
from support.pytorch import SCRIPTS, python_lines, run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SCRIPT = SCRIPTS / "recapture.py"


def recapturing(run, kept):
    job = run_pytorch(run, SCRIPT, kept, env={"SIM_GRAPH_COST": 2 * MiB})
    books, row = job.books()["devices"][0], device(job.report)
    assert [context["bytes"] for context in row["contexts"]] == [books["contexts"]["peak"]]
    return job, books


def test_a_graph_that_is_kept_in_every_step(run):
    job, books = recapturing(run, "all")
    lines = SCRIPT.read_text().splitlines()
    (planted,) = (number for number, line in enumerate(lines, 1) if line.endswith("# capture"))
    (finding,) = job.report["findings"]
    assert (finding["kind"], finding["bytes"]) == ("growth", books["graphs"]["peak"])
    assert (str(SCRIPT), planted) in python_lines(finding["frames"])
    assert "2.0 MiB more every step: 200.0 MiB of overhead for 100 graphs" in finding["message"]


def test_a_graph_that_replaces_the_last_is_no_growth(run):
    job, _books = recapturing(run, "latest")
    assert job.report["findings"] == []
