"""Jobs beside a thread that holds the loader's lock, and under a scheduler that pre-empts them."""

import json
import os
import shutil
import signal
import threading
import time

import pytest
from integration.run_command.live import MEMTRACK
from support.harness import CACHE, device, require
from support.pytorch import check_sums, counters, pytorch_peak, run_pytorch

pytestmark = pytest.mark.slow

ROUNDS = 30 if os.environ.get("TEST_SOAK") else 2
WEIGHTY = "model.safetensors", "optimizer.pt"
ONE_DEVICE = {"CUDA_VISIBLE_DEVICES": 0}


def check_peaks(job):
    """Returns what the job printed."""
    (printed,), (report,) = counters(job), job.reports
    row, (expected,) = device(report), printed["devices"]
    assert row["allocated"]["peak"] == expected["max_memory_allocated"] > 0
    assert pytorch_peak(row) == expected["max_memory_reserved"]
    check_sums(row)
    assert (report["exact"], report["process"]["end"]) == (True, "exit")
    return printed


def test_loading_tensors_beside_threadpoolctl(run):
    for _ in range(2):  # one run can miss the lock by luck
        job = run_pytorch(run, "beside_threadpoolctl.py", env=ONE_DEVICE)
        assert check_peaks(job)["tensors"] == 3 * 39


def pre_empt(pids, turn, has_ended):
    """Signals the job and the command 2 ms apart, in either order, or else their group."""
    while not pids.exists():
        if has_ended.wait(0.01):
            return
    job, command = map(int, pids.read_text().split())
    time.sleep(turn * 0.01)  # so that it falls on another part of the step
    for pid in ([job, command], [command, job], [-command])[turn % 3]:
        os.kill(pid, signal.SIGTERM)
        time.sleep(0.002)


def test_a_resumed_trainer_is_pre_empted(run):
    model = require(CACHE / "distilgpt2" / "model.safetensors", "torch").parent

    def launch(*command, **options):
        return run(MEMTRACK, "run", "--", *command, preload=(), timeout=300, **options)

    def train(*checkpoint):
        return run_pytorch(launch, "pre_empt.py", model, *checkpoint, env=ONE_DEVICE)

    (checkpoint,) = train().folder.glob("saved/checkpoint-*")
    sizes = {name: (checkpoint / name).stat().st_size for name in WEIGHTY}
    for turn in range(ROUNDS):
        resumed_at = json.loads((checkpoint / "trainer_state.json").read_text())["global_step"]
        has_ended = threading.Event()
        pids = run.folder / f"job{run.count + 1}" / "pids"
        threading.Thread(target=pre_empt, args=(pids, turn, has_ended)).start()
        try:
            job = train(checkpoint)
        finally:
            has_ended.set()
            shutil.rmtree(checkpoint)  # a gigabyte
        printed = check_peaks(job)
        assert printed["first_step"] == resumed_at + 1
        assert job.stderr.count("peak reserved") == 1
        checkpoint = job.folder / "saved" / f"checkpoint-{printed['last_step']}"
        assert {name: (checkpoint / name).stat().st_size for name in WEIGHTY} == sizes
    shutil.rmtree(checkpoint)
