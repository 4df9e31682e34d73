"""The overhead by cause, against the simulator's own books."""

import pytest
from support.harness import BUILD, MiB, device

pytestmark = pytest.mark.simulator

CONTEXT, MODULE, KERNEL, GRAPH = 300 * MiB, 7 * MiB, 3 * MiB, 2 * MiB
COSTS = {
    "SIM_CONTEXT_COST": CONTEXT,
    "SIM_MODULE_COST": MODULE,
    "SIM_KERNEL_COST": KERNEL,
    "SIM_GRAPH_COST": GRAPH,
}


def causing(run, words, **env):
    return run(
        BUILD / "integration" / "nvml" / "causes", *words.split(), env={**COSTS, **env}, timeout=60
    )


def causes(job):
    row = device(job.report)
    assert sum(cause["bytes"] for cause in row["overhead_causes"]) == row["overhead"]["current"]
    for cause in row["overhead_causes"]:
        assert cause["frames"][0]["function"].startswith(f"make_{cause['cause']}")
    return [(cause["cause"], cause["bytes"], cause["shared"]) for cause in row["overhead_causes"]]


def test_each_cause_has_its_bytes_and_its_stack(run):
    job = causing(run, "one_by_one made")
    books = job.books()["devices"][0]
    assert causes(job) == [
        ("context", books["contexts"]["peak"], 0),
        ("kernel", books["modules"]["peak"] + books["kernels"]["peak"], 0),
        ("graph", books["graphs"]["peak"], 0),
    ]
    assert [(c["bytes"], c["shared"]) for c in device(job.report)["contexts"]] == [(CONTEXT, False)]
    assert ", 300.0 MiB): make_context" in job.full_text
    assert "2.0 MiB  1 graph " in job.full_text


def test_what_has_ended_takes_nothing(run):
    assert causes(causing(run, "one_by_one")) == [("context", CONTEXT, 0)]


def test_a_module_takes_memory_until_it_is_unloaded(run):
    assert causes(causing(run, "two_modules")) == [("context", CONTEXT, 0), ("module", MODULE, 0)]


def test_a_context_takes_its_graphs_with_it_and_keeps_its_figure(run):
    job = causing(run, "second_context")
    assert causes(job) == [("context", CONTEXT, 0)]
    assert [context["bytes"] for context in device(job.report)["contexts"]] == [CONTEXT] * 2


def test_a_graph_each_step_is_growth(run):
    job = causing(run, "graph_each_step")
    (finding,) = job.report["findings"]
    assert (finding["kind"], finding["bytes"]) == ("growth", 100 * GRAPH)
    assert finding["frames"][0]["function"].startswith("make_graph")
    assert "2.0 MiB more every step: 200.0 MiB of overhead for 100 graphs" in finding["message"]


def test_a_graph_that_is_destroyed_each_step_is_not(run):
    job = causing(run, "graph_each_step destroyed")
    assert causes(job) == [("context", CONTEXT, 0)]
    assert job.report["findings"] == []


def test_the_job_does_not_wait_for_a_sample(run):
    row = device(causing(run, "unsampled", SIM_NVML="hang").report)
    assert (row["overhead_causes"], row["contexts"][0]["bytes"]) == ([], None)
