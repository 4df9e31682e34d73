"""Growth that is planted in real PyTorch jobs leads the report, with its line."""

import pytest
from support.pytorch import ALLOCATORS, EXPANDABLE, SCRIPTS, python_lines, run_pytorch

pytestmark = pytest.mark.slow

SCRIPT = SCRIPTS / "grow.py"
STEPS, OUTPUT = 100, 2048 * 256 * 4


def findings_of(run, case, allocator=None, kind="growth"):
    job = run_pytorch(run, SCRIPT, case, allocator=allocator)
    findings = job.report["findings"]
    lines = SCRIPT.read_text().splitlines()
    (planted,) = (number for number, line in enumerate(lines, 1) if line.endswith(f"# {case}"))
    assert {finding["kind"] for finding in findings} == {kind}
    assert (str(SCRIPT), planted) in python_lines(findings[0]["frames"])
    assert f"grow.py:{planted}" in findings[0]["message"]
    assert kind in job.stderr
    return findings


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_a_list_of_tensors(run, allocator):
    (finding,) = findings_of(run, "tensors", allocator)
    assert finding["bytes"] == STEPS * (4 << 20)
    assert "4.0 MiB more every step" in finding["message"]
    assert " full in " in finding["message"]


def test_a_list_of_losses_is_too_small_to_matter(run):
    assert run_pytorch(run, SCRIPT, "losses").report["findings"] == []


def test_an_evaluation_that_keeps_its_outputs(run):
    (finding,) = findings_of(run, "outputs")
    assert finding["bytes"] == pytest.approx(STEPS * OUTPUT, rel=0.05)


@pytest.mark.parametrize("allocator", [None, EXPANDABLE])
def test_an_evaluation_that_concatenates_its_outputs(run, allocator):
    (finding,) = findings_of(run, "concatenation", allocator)
    assert finding["bytes"] == pytest.approx(STEPS * OUTPUT, abs=1 << 20)  # a block may be unsplit
    assert "one growing block" in finding["message"]


def test_kept_graphs_do_not_flood_the_report(run):
    (finding,) = findings_of(run, "graphs", kind="unused_graph")
    # Each of the eight layers saves its input.
    assert finding["bytes"] == pytest.approx(8 * STEPS * OUTPUT, rel=0.05)
