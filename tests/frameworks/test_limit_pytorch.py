"""A real PyTorch job that passes with no limit and fails under one."""

import pytest
from support.harness import GiB
from support.pytorch import ALLOCATORS, SCRIPTS, python_lines, run_pytorch

pytestmark = pytest.mark.slow

SCRIPT = SCRIPTS / "outgrow.py"
PLANTED = SCRIPT.read_text().partition("# planted")[0].count("\n") + 1


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_a_job_that_passes_fails_under_a_limit(run, allocator):
    assert run_pytorch(run, SCRIPT, allocator=allocator).report["findings"] == []

    job = run_pytorch(run, SCRIPT, allocator=allocator, env={"MEMTRACK_LIMIT": "1GiB"}, status=1)
    assert job.stdout.split() == [str(GiB), str(GiB), "recovered"]
    assert "OutOfMemoryError" in job.stderr
    finding = job.report["findings"][0]
    assert finding["kind"] == "oom"
    assert python_lines(finding["frames"])[0] == (str(SCRIPT), PLANTED)
