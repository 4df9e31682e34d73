"""The flight recorder, on the kernels that real PyTorch launches."""

import pytest
from support.pytorch import ALLOCATORS, SCRIPTS, run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_a_freed_pytorch_tensor(run, allocator):
    script = SCRIPTS / "freed_tensor.py"
    marks = {x.rpartition("# ")[2]: n for n, x in enumerate(script.read_text().splitlines(), 1)}
    job = run_pytorch(run, script, allocator=allocator, env={"MEMTRACK_KERNELS": 4})
    (finding,) = job.report["findings"]
    assert (finding["kind"], finding["bytes"]) == ("use_after_free", 4096 * 4)

    def lines(key):
        return [f["line"] for f in finding[key] if (f["file"] or "").endswith(script.name)]

    assert lines("frames") == [marks["launch"], marks["use"]]
    assert lines("allocated_frames") == [marks["allocate"]]
    assert lines("freed_frames") == [marks["free"]]


def test_healthy_training_gives_launches_and_no_finding(run):
    report = run_pytorch(run, "train.py", "--steps", 2, env={"MEMTRACK_KERNELS": 50}).report
    assert (len(report["launches"]), report["findings"]) == (50, [])
