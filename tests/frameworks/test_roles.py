"""Roles and steps on real PyTorch, against labels taken from its own objects."""

import json

import pytest
from support.harness import BUILD, GiB, MiB, device, named
from support.pytorch import ALLOCATORS, EXPANDABLE, counters, held_by_cublas, run_pytorch, total

pytestmark = pytest.mark.slow

ONE_DEVICE = {"CUDA_VISIBLE_DEVICES": 0, "GLOO_SOCKET_IFNAME": "lo"}
STEPS = 4
FOUND, PASSES = (STEPS, "optimizer"), (2 * STEPS, "backward")


@pytest.mark.parametrize(
    ("command", "least", "steps"),
    [
        ("plain", 0.99, FOUND),
        ("plain --batch 1 --fused --accumulate 3", 0.99, FOUND),
        ("trainer --batch 4 --accumulate 2", 0.99, FOUND),
        ("trainer --batch 4 --checkpoint", 0.99, FOUND),
        ("ddp", 0.90, FOUND),
        ("ddp --batch 2 --views --accumulate 2", 0.90, FOUND),
        ("ddp --views --fused --accumulate 2", 0.90, PASSES),
        ("fsdp2 --batch 4", 0.90, FOUND),
    ],
)
def test_roles_at_the_peak_and_steps(run, command, least, steps):
    job = run_pytorch(run, "label.py", *command.split(), env=ONE_DEVICE)
    (printed,) = counters(job)
    row, labels = device(job.report), printed["labels"]
    blocks = row["blocks_at_peak"]
    right = [block for block in blocks if labels.get(block["address"]) == block["role"]]
    share = total(right, "size") / (row["allocated"]["peak"] - held_by_cublas(row))
    print(f"{command}: {share:.2%} of {row['allocated']['peak'] >> 20} MiB")
    assert share >= least
    for name, size in named(row["roles"], "at_peak").items():
        assert size == total([block for block in blocks if block["role"] == name], "size")
    for key in ("current", "at_peak"):
        assert total(row["roles"], key) == total(row["tensor_sites"], key)
    assert (job.report["process"]["steps"], job.report["process"]["steps_from"]) == steps


def run_phases(run, case, **options):
    job = run_pytorch(run, "phases.py", case, **options)
    return job, counters(job)[0]["weights"]


def steps_of(report):
    return report["process"]["steps"], report["process"]["steps_from"]


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_every_allocator(run, allocator):
    job, weights = run_phases(run, "steady", allocator=allocator)
    roles = named(device(job.report)["roles"], "at_peak")
    assert (roles["weights"], roles["optimizer"]) == (weights, 2 * weights)
    assert steps_of(job.report) == (6, "optimizer")
    assert device(job.report)["budget"] is None
    assert ", 6 steps" in job.stderr and "^6" in job.stderr


@pytest.mark.parametrize("bound", [None, "64KiB"])
def test_a_trace_and_a_summary_tell_the_same(run, bound):
    job, _ = run_phases(run, "grows", env={"MEMTRACK_TRACE_MAX": bound})
    replay = json.loads(run(BUILD / "memtrack", "report", "--json", job.output, preload=()).stdout)
    (replay,) = replay.get("processes", [replay])
    assert device(replay)["roles"] == device(job.report)["roles"]
    assert steps_of(replay) == steps_of(job.report) == (100, "optimizer")
    assert "8.0 MiB more every step" in replay["findings"][0]["message"]


def test_the_jobs_own_steps_override(run):
    assert steps_of(run_phases(run, "marked")[0].report) == (12, "memtrack_step")


def test_backward_passes_stand_in_for_steps(run):
    report = run_phases(run, "never_steps")[0].report
    assert steps_of(report) == (100, "backward")
    assert "4.0 MiB more every backward pass" in report["findings"][0]["message"]


@pytest.mark.simulator
def test_roles_at_a_later_failure(run):
    job, weights = run_phases(run, "fails_later")
    roles = named(job.report["findings"][0]["live"]["roles"])
    assert (roles["weights"], roles["optimizer"]) == (weights, 2 * weights)
    assert roles["activations"] == 15 * GiB
    assert job.report["advice"][0]["action"] == "smaller_batch"


def roles_at_failure(job):
    return named(job.report["findings"][0]["live"]["roles"])


@pytest.mark.simulator
def test_a_failure_in_the_first_forward_pass(run):
    job, weights = run_phases(run, "fails_first")
    roles = roles_at_failure(job)
    assert roles == {"weights": weights, "activations": 12 * GiB, "temporaries": 3 * GiB}
    assert device(job.report)["budget"] is None


@pytest.mark.simulator
def test_a_failure_in_the_first_backward_pass(run):
    job, weights = run_phases(run, "fails_in_first_backward")
    roles = roles_at_failure(job)
    assert roles["gradients"] == counters(job)[0]["gradients"] == weights // 3
    assert roles["weights"] == weights and roles["activations"] >= 8 * 16 * MiB
    assert roles.get("unknown", 0) < MiB


@pytest.mark.simulator
def test_a_failure_in_the_first_optimizer_call(run):
    job, weights = run_phases(run, "fails_in_first_update")
    roles, (printed,) = roles_at_failure(job), counters(job)
    assert roles["optimizer"] == printed["optimizer"] == 2 * weights
    assert roles["weights"] == roles["gradients"] == weights
    assert roles["temporaries"] >= 4 * MiB and roles["unknown"] == printed["ballast"]


def test_a_server_has_weights_and_temporaries(run):
    job, weights = run_phases(run, "serves")
    roles = named(device(job.report)["roles"], "at_peak")
    assert list(roles) == ["weights", "temporaries"] and roles["weights"] == weights
    assert steps_of(job.report) == (None, None)


@pytest.mark.parametrize(
    ("command", "allocator"),
    [
        ("generates dynamic", None),
        ("generates static", EXPANDABLE),
        ("decodes 128", None),
        ("decodes 1", None),
        ("decodes_afresh", None),
        ("serves_on_threads", None),
        ("owns_all_sorts", None),
        ("collects", None),
    ],
)
def test_roles_in_inference(run, command, allocator):
    env = {**ONE_DEVICE, "HF_HUB_OFFLINE": 1}
    job = run_pytorch(run, "infer.py", *command.split(), allocator=allocator, env=env)
    (printed,), row = counters(job), device(job.report)
    blocks = row["blocks_at_peak"]
    wrong = [block for block in blocks if printed["labels"].get(block["address"]) != block["role"]]
    assert total(wrong, "size") <= total(blocks, "size") // 100
    if "kv_cache" in printed:
        # A dynamic cache also has, for a moment, the tensor that it replaces.
        assert 1 <= row["budget"]["kv_cache"]["bytes"] / printed["kv_cache"] <= 1.25


@pytest.mark.simulator
def test_checkpointing_is_not_advised_to_a_job_that_has_it(run):
    job, _ = run_phases(run, "checkpoints")
    actions = [row["action"] for row in job.report["advice"]]
    assert "smaller_batch" in actions and "checkpointing" not in actions


@pytest.mark.parametrize("stacks", ["native", "off"])
def test_without_python_frames_nothing_is_misnamed(run, stacks):
    job, weights = run_phases(run, "steady", env={"MEMTRACK_STACKS": stacks})
    roles = named(device(job.report)["roles"], "at_peak")
    assert roles["weights"] == roles["gradients"] == weights
    assert "optimizer" not in roles and roles["unknown"] >= 2 * weights
    assert steps_of(job.report) == (6, "optimizer")


@pytest.mark.parametrize("case", ["closes", "holds_data", "penalises", "keeps_outputs"])
def test_other_loops_do_not_blur_the_roles(run, case):
    job, weights = run_phases(run, case)
    roles = named(device(job.report)["roles"], "at_peak")
    assert (roles["weights"], roles["optimizer"]) == (weights, 2 * weights)
    assert steps_of(job.report) == (100 if case == "keeps_outputs" else 6, "optimizer")
    if case == "keeps_outputs":
        assert roles["unknown"] >= 95 * 16 * MiB and "To need less" not in job.stderr


def test_one_backward_pass_is_not_training(run):
    job, weights = run_phases(run, "explains_once")
    roles = named(device(job.report)["roles"], "at_peak")
    assert list(roles) == ["unknown", "weights", "temporaries"]
    assert (roles["unknown"], roles["weights"]) == (GiB, weights)
    assert device(job.report)["budget"]["weights"]["bytes"] == weights
    assert ", 1 backward pass" in job.stderr


# PyTorch 2.11 does this by default, and on Hopper with this size.
KEEPS_WORKSPACES = {"TORCH_CUBLAS_WORKSPACE_CACHE": 1, "CUBLAS_WORKSPACE_CONFIG": ":4096:8"}


def test_workspaces_that_are_kept_are_temporaries(run):
    command = "label.py", "ddp", "--batch", 2, "--views", "--accumulate", 2
    job = run_pytorch(run, *command, env={**ONE_DEVICE, **KEEPS_WORKSPACES})
    labels, blocks = counters(job)[0]["labels"], device(job.report)["blocks_at_peak"]
    large = [block for block in blocks if block["size"] == 32 * MiB]
    assert [labels[block["address"]] for block in large] == ["temporaries"] * 2
    assert [block["role"] for block in large] == ["temporaries"] * 2


@pytest.mark.parametrize("stacks", ["native", "off"])
def test_a_workspace_that_is_kept_is_no_weight(run, stacks):
    job, weights = run_phases(run, "steady", env={"MEMTRACK_STACKS": stacks, **KEEPS_WORKSPACES})
    roles = named(device(job.report)["roles"], "at_peak")
    assert roles["weights"] == roles["gradients"] == weights


@pytest.mark.parametrize("stacks", ["all", "off"])
def test_gradients_that_outlive_another_models_are_no_workspaces(run, stacks):
    job = run_pytorch(run, "two_optimizers.py", env={"MEMTRACK_STACKS": stacks})
    assert named(device(job.report)["roles"], "at_peak")["weights"] == counters(job)[0]["weights"]
