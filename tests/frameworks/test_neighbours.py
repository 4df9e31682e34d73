"""`memtrack run` on PyTorch processes that share a GPU, or lose the preload."""

import json

import pytest
from integration.run_command.live import MEMTRACK, Background, context_mapping
from support.pytorch import SCRIPTS, counters, run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

UNTRACKED = """
import mmap, signal, sys, torch
kept = torch.empty(1 << 20, device="cuda")
file = open(sys.argv[1], "r+b")
mapping = mmap.mmap(file.fileno(), 0)
signal.pause()
"""


def test_a_failure_names_the_process_that_held_the_memory(run, tmp_path):
    def launch(*command, **options):
        return run(MEMTRACK, "run", "--output", tmp_path / "kept", *command, preload=(), **options)

    job = run_pytorch(launch, "share_gpu.py", env={"CUDA_VISIBLE_DEVICES": "0,1"})
    (held,) = counters(job)[0]["devices"]
    report = run(MEMTRACK, "report", "--json", tmp_path / "kept", preload=())
    (failure,) = json.loads(report.stdout)["failures"]
    (neighbour,) = failure["neighbours"]
    assert (failure["device"], neighbour["device"]) == (0, 1)
    assert neighbour["reserved"] == held["memory_reserved"]
    assert neighbour["allocated"] == held["memory_allocated"]
    lines = (SCRIPTS / "share_gpu.py").read_text().splitlines()
    place = f"share_gpu.py:{next(n for n, text in enumerate(lines, 1) if text.startswith('kept'))}"
    assert place in neighbour["site"]
    assert place in job.stderr.split("On the same GPU")[1]
    assert "without the library" not in job.stderr


def test_a_child_without_the_preload_is_named(tmp_path):
    def launch(*command, env):
        return Background(tmp_path, MEMTRACK, "run", "env", "-u", "LD_PRELOAD", *command, env=env)

    script = tmp_path / "untracked.py"
    script.write_text(UNTRACKED)
    with run_pytorch(launch, script, context_mapping(tmp_path)) as job:
        job.says("uses a GPU without the library")
    assert "(python" in job.err() and "untracked.py" not in job.err()
