"""The trace of a real PyTorch job gives the report that its process wrote."""

import pytest
from support.pytorch import ALLOCATORS, run_pytorch
from support.traces import check_traces_match_reports

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_pytorch_replays(run, allocator):
    job = run_pytorch(run, "train.py", "--steps", 5, allocator=allocator)
    assert job.report["devices"][0]["tensor_sites"]
    check_traces_match_reports(job)
