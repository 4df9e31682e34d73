"""The roles, findings and budgets of real PyTorch jobs that run a model and do not train it."""

import pytest
from support.harness import MiB, device, named
from support.pytorch import counters, run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

WEIGHTS = 8 * (4 * MiB + 4096)
MIXED = ["one_region", "region_for_each_call", "mixed_with_gradients:2", "custom_function:2"]


def run_cases(run, words, **options):
    job = run_pytorch(run, "run_a_model.py", *words, timeout=600, **options)
    reports = {report["process"]["pid"]: report for report in job.reports}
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
