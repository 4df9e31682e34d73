"""Earlier peaks and servers' budgets in real PyTorch jobs, against PyTorch's counters."""

import json

import pytest
from support.harness import BUILD, MiB, device, named
from support.pytorch import ALLOCATORS, SCRIPTS, counters, held_by_cublas, python_lines, run_pytorch

pytestmark = pytest.mark.slow

SERVER = SCRIPTS / "serve.py"
WEIGHTS = 4 * (1024 + 1) * 1024 * 4


def line_of(text):
    lines = SERVER.read_text().splitlines()
    return str(SERVER), next(number for number, line in enumerate(lines, 1) if text in line)


def in_python(value):
    """Only the command knows the lines of native frames."""
    if isinstance(value, dict):
        return {
            key: python_lines(part) if key == "frames" else in_python(part)
            for key, part in value.items()
        }
    return [in_python(part) for part in value] if isinstance(value, list) else value


def check_budget(job, kv_cache):
    """Returns it."""
    row, profiled = device(job.report), counters(job)[0]["devices"][0]
    budget = row["budget"]
    sizes = {
        name: part["bytes"] for name, part in budget.items() if name not in ("room", "short_by")
    }
    assert (sizes["weights"], sizes["kv_cache"]) == (WEIGHTS, kv_cache)
    assert sizes["unknown"] < MiB  # a capture keeps its generator's state
    assert sizes["temporaries"] == profiled["max_memory_allocated"] - WEIGHTS
    assert sizes["libraries"] == held_by_cublas(row)
    assert budget["room"] == row["capacity"] - sum(sizes.values()) - (row["other_processes"] or 0)
    for name, text in ("temporaries", "# the profiling run"), ("kv_cache", "torch.uint8"):
        assert line_of(text) in python_lines(budget[name]["sites"][0]["frames"])
    assert f"serve.py:{line_of('torch.uint8')[1]}" in job.stderr and "room left" in job.stderr
    return budget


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
    assert in_python(replay()["earlier_peaks"]) == in_python(row["earlier_peaks"])

    full = run(BUILD / "memtrack", "report", "--full", job.output, preload=()).stdout
    then = replay("--at", full.split("memtrack report --at ")[-1].split()[0])
    assert then["allocated"]["current"] == profiled["max_memory_allocated"] + cublas
    heaviest = max(then["tensor_sites"], key=lambda site: site["current"])
    for site in heaviest, peak["sites"][0]:
        assert line_of("# the profiling run") in python_lines(site["frames"])
    work = profiled["max_memory_allocated"] - WEIGHTS
    assert named(peak["roles"], "bytes") == {"weights": WEIGHTS, "temporaries": work}
    assert "MiB temporaries" in job.stderr.split("Earlier peak")[1]
    assert in_python(replay()["budget"]) == in_python(check_budget(job, 512 * MiB))


@pytest.mark.simulator
def test_a_budget_has_what_came_after_the_peak_and_a_summary_keeps_it(run):
    job = run_pytorch(run, "serve.py", "small", env={"MEMTRACK_TRACE_MAX": "64KiB"})
    budget, row = check_budget(job, 8 * MiB), device(job.report)
    assert "kv_cache" not in named(row["roles"], "at_peak")
    pools = int(job.stdout.split()[-1])
    # The driver takes a little for each graph, and by the end they have gone.
    assert 0 < budget["graphs"]["bytes"] - pools < MiB < pools
    assert budget["context"]["bytes"] == row["overhead"]["current"]
    replay = json.loads(run(BUILD / "memtrack", "report", "--json", job.output, preload=()).stdout)
    (replay,) = replay.get("processes", [replay])
    assert in_python(device(replay)["budget"]) == in_python(budget)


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
