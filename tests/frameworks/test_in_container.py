"""PyTorch in a container whose NVML lists the host's pids."""

import pytest
from support.harness import GiB, MiB, device
from support.pytorch import ALLOCATORS, run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

CONTEXT = 300 * MiB
# Each size of batch runs until NVML has been asked about it.
JOB = """
import ctypes, torch

class Log(ctypes.Structure):
    _fields_ = [(name, ctypes.c_uint64) for name in ("listings", "resident")]

read_log = ctypes.CDLL("libnvidia-ml.so.1").sim_nvml_read_log
read_log.restype = Log
model = torch.nn.Linear(2048, 2048, device="cuda")
optimizer = torch.optim.Adam(model.parameters())
for batch in (1024, 8192, 32768):
    listings = read_log().listings
    while read_log().listings < listings + 5:
        model(torch.empty(batch, 2048, device="cuda")).sum().backward()
        optimizer.step()
print(torch.cuda.memory_reserved())
"""


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_the_gap_to_nvidia_smi_beside_a_neighbour(run, tmp_path, allocator):
    (tmp_path / "job.py").write_text(JOB)
    env = {"SIM_NVML": "host-pids", "SIM_NEIGHBOUR": 3 * GiB, "SIM_CONTEXT_COST": CONTEXT}
    job = run_pytorch(run, tmp_path / "job.py", allocator=allocator, env=env)
    row, reserved = device(job.report), int(job.stdout)
    assert row["used"] == {
        "current": CONTEXT + reserved,
        "peak": CONTEXT + reserved,
        "source": "process",
    }
    assert row["overhead"]["current"] == CONTEXT
    assert "used, as nvidia-smi shows it" in job.stderr
