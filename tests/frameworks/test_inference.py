"""The roles, findings and budgets of real PyTorch jobs that run a model with no optimizer."""

import json
import re

import pytest
from support.harness import BUILD, MiB, device, named
from support.pytorch import counters, run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

WEIGHTS = 8 * (4 * MiB + 4096)
MIXED = ["one_region", "region_for_each_call", "mixed_with_gradients:2", "custom_function:2"]


def run_cases(run, words, **options):
    job = run_pytorch(run, "run_a_model.py", *words, timeout=600, **options)
    reports = job.reports_by_pid
    cases = {row["case"]: {**reports[row["pid"]], **row} for row in counters(job)}
    assert [word for word, case in cases.items() if not case["failed"]] == words
    return job, cases


@pytest.mark.parametrize("env", [{}, {"MEMTRACK_STACKS": "python"}], ids=["native", "python"])
def test_only_a_real_graph_is_an_unused_one(run, env):
    _, cases = run_cases(run, MIXED, env=env)
    for name, case in cases.items():
        kinds = [finding["kind"] for finding in case["findings"]]
        roles = named(device(case)["roles"], "at_peak")
        if name == "mixed_with_gradients:2":
            assert kinds == ["unused_graph"] and roles["activations"] > roles["weights"]
            continue
        # With no native frames, nothing tells of the copies for a region's first layer.
        doubtful = WEIGHTS // 16 if env else 0
        assert kinds == [] and roles.get("activations", 0) <= doubtful, name
        assert roles["weights"] == WEIGHTS and roles["temporaries"] >= WEIGHTS // 2 - doubtful


LOADED = ["from_a_state_dict", "from_a_pickle", "from_safetensors"]
UNKNOWN = {"with_a_dataset": 32 * MiB, "beside_a_checkpoint": 3 * WEIGHTS}
CACHES = {"small_cache": 64, "close_cache": 576, "large_cache": 1024, "large_cache:1.75": 1024}
HEAD = 8 * (4 * MiB + 4096)


def test_loaded_weights_and_the_caches_of_servers(run):
    def memtrack(*words):
        return run(BUILD / "memtrack", *words, preload=()).stdout

    def trace(name):
        return next(job.output.glob(f"*{cases[name]['pid']}*.mtrace"))

    job, cases = run_cases(run, [*LOADED, *UNKNOWN, *CACHES, "trained_by_hand"])
    assert "unknown" not in named(device(cases["trained_by_hand"])["roles"], "at_peak")
    for name in *LOADED, *UNKNOWN:
        row = device(cases[name])
        roles = named(row["roles"], "at_peak")
        assert roles["weights"] == row["budget"]["weights"]["bytes"] == WEIGHTS, name
        assert roles.get("unknown", 0) == UNKNOWN.get(name, 0), name

    for name, size in CACHES.items():
        row, text = device(cases[name]), memtrack("report", trace(name))
        peaks, budget = named(row["roles"], "peak"), row["budget"]
        assert (peaks["weights"], peaks["kv_cache"]) == (WEIGHTS + HEAD, size * MiB), name
        assert re.search(r"kv_cache +allocate_kv_cache", text), text
        assert re.search(r"peak temporaries +serve ", text), text
        # Only the profiling run stands out, and none of the dips inside it.
        earlier = [named(peak["roles"], "bytes")["temporaries"] for peak in row["earlier_peaks"]]
        assert earlier == ([peaks["temporaries"]] if size == 1024 else []), name
        needed = sum(part["bytes"] for part in budget.values() if isinstance(part, dict))
        assert budget["room"] - budget["short_by"] == row["capacity"] - needed
        assert bool(budget["short_by"]) == ("do not fit in 1.8 GiB" in text) == (":" in name)

    assert "kv_cache" not in named(device(cases["small_cache"])["roles"], "at_peak")
    pair = trace("small_cache"), trace("close_cache")
    (changed,) = json.loads(memtrack("diff", "--json", *pair))["devices"]
    assert changed["budget"][0] == {"name": "kv_cache", "before": 64 * MiB, "after": 576 * MiB}
    assert re.search(r"64.0 MiB -> 576.0 MiB +kv_cache", memtrack("diff", *pair))
    text = memtrack("diff", trace("from_a_pickle"), trace("beside_a_checkpoint"))
    assert re.search(r"none -> 96.1 MiB +other tensors", text) and "unknown" not in text
