"""Earlier peaks of real PyTorch jobs, against PyTorch's counters."""

import json
import re

import pytest
from support.harness import BUILD, device
from support.pytorch import ALLOCATORS, SCRIPTS, counters, held_by_cublas, python_lines, run_pytorch

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_a_profiling_run_shows_behind_the_kv_cache(run, allocator):
    def replay(*words):
        command = [BUILD / "memtrack", "report", "--json", *words, *job.output.glob("*.mtrace")]
        return device(json.loads(run(*command, preload=()).stdout))

    job = run_pytorch(run, "serve.py", allocator=allocator)
    profiled, served = (printed["devices"][0] for printed in counters(job))
    row = device(job.report)
    cublas = held_by_cublas(row)
    assert row["allocated"]["peak"] == served["max_memory_allocated"] + cublas
    (peak,) = row["earlier_peaks"]
    assert peak["allocated"] == profiled["max_memory_allocated"] + cublas
    assert peak["fell_to"] == profiled["memory_allocated"] + cublas
    assert replay()["earlier_peaks"] == row["earlier_peaks"]

    then = replay("--at", re.findall(r"memtrack report --at (\S+)", job.stderr)[-1])
    assert then["allocated"]["current"] == profiled["max_memory_allocated"] + cublas
    script = SCRIPTS / "serve.py"
    line = script.read_text().splitlines().index("answer(8192)  # the profiling run") + 1
    heaviest = max(then["tensor_sites"], key=lambda site: site["current"])
    assert (str(script), line) in python_lines(heaviest["frames"])


def test_a_steady_loop_lists_nothing(run):
    job = run_pytorch(run, "train.py", "--steps", 12)
    assert device(job.report)["earlier_peaks"] == []
    assert "Earlier peak" not in job.stderr


def test_training_shows_behind_a_larger_evaluation(run):
    job = run_pytorch(run, "evaluate.py")
    trained, evaluated = (printed["devices"][0] for printed in counters(job))
    row = device(job.report)
    cublas = held_by_cublas(row)
    assert row["allocated"]["peak"] == evaluated["max_memory_allocated"] + cublas
    assert [peak["allocated"] for peak in row["earlier_peaks"]] == [
        trained["max_memory_allocated"] + cublas
    ]
