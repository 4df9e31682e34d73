"""Real JAX against its own memory_stats()."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from integration.export.page_data import data_of, roles_at
from support.harness import CACHE, GiB, MiB, Runner, device, named
from support.pytorch import python_lines
from support.traces import check_traces_match_reports, memtrack
from support.xla import REDIRECT, line_of, run_jax, sites_of

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

RELEASES = ["newest", "older"]
OUTPUT = 4096 * 512 * 4  # bytes of one prediction
ALLOCATOR, FRACTION = "XLA_PYTHON_CLIENT_ALLOCATOR", "XLA_PYTHON_CLIENT_MEM_FRACTION"
at = partial(line_of, "use_jax.py")


def use(run, *case, **options):
    return run_jax(run, "use_jax.py", *case, **options)


def checked_rows(job):
    rows = []
    for index, own in enumerate(json.loads(job.stdout)["devices"]):
        rows.append(device(job.report, index))
        allocated = rows[-1]["allocated"]
        assert allocated["current"] == own["bytes_in_use"]
        assert allocated["peak"] == own["peak_bytes_in_use"]
        if "pool_bytes" in own:
            assert rows[-1]["reserved"]["peak"] == own["peak_pool_bytes"]
        assert not rows[-1]["opaque_pools"]
    assert job.report["exact"] and not job.report["notes"]
    return rows


def rounded(size):
    return -(-size // 256) * 256


@pytest.mark.parametrize("release", RELEASES)
def test_a_training_loop_has_its_lines_functions_and_temp_block(run, tmp_path, release):
    job = use(run.unharmed, "train", release=release)
    (row,), own = checked_rows(job), json.loads(job.stdout)
    temporary = rounded(own["temporary"])
    assert sum(site["count"] for site in row["tensor_sites"]) == own["devices"][0]["num_allocs"]
    blocks = sites_of(row, "jit_train_step (temp block)")
    assert sum(site["count"] for site in blocks) == 40
    assert sum(site["at_peak"] for site in blocks) == temporary
    for site in blocks + sites_of(row, "jit_train_step"):
        assert at("step") in python_lines(site["frames"])
    assert named(row["roles"], "at_peak")["temporaries"] == temporary
    assert f"jit_train_step (temp block)  use_jax.py:{at('step')[1]}" in job.stderr
    assert not job.report["findings"]

    check_traces_match_reports(job)
    assert memtrack("export", "--format", "html", "-o", tmp_path / "p", job.output).returncode == 0
    (shown,) = data_of(tmp_path / "p")["processes"][0]["devices"]
    assert roles_at(shown, shown["moments"][shown["peakMoment"]])["temporaries"] == temporary
    assert "PyTorch" in memtrack("whatif", job.output).stderr


@pytest.mark.parametrize("release", RELEASES)
def test_a_leak_on_two_devices_is_found_at_its_line(run, release):
    job = use(run, "leak", release=release, devices=2)
    for row in checked_rows(job):
        assert sum(site["current"] for site in sites_of(row, "jit_predict")) == 40 * OUTPUT // 2
        assert sum(site["count"] for site in sites_of(row, "jit_train_step (temp block)")) == 40
    findings = job.report["findings"]
    assert sorted((found["kind"], found["device"]) for found in findings) == [
        ("growth", 0),
        ("growth", 1),
    ]
    assert all(at("predict") in python_lines(found["frames"]) for found in findings)
    rounds = (12 * GiB - row["allocated"]["peak"]) // (OUTPUT // 2)
    assert f"is full in {rounds // 1000},{rounds // 100 % 10}" in findings[0]["message"]
    assert "jax.device_get()" in findings[0]["message"]


def test_the_results_of_a_function_with_several_pile_up(run):
    (found,) = use(run, "build_and_keep").report["findings"]
    assert found["kind"] == "growth" and at("keep") in python_lines(found["frames"])
    assert found["bytes"] >= 38 * OUTPUT


def test_the_layers_of_an_eager_step_are_no_growth(run):
    job = use(run, "train_eagerly")
    assert checked_rows(job)[0]["allocated"]["peak"] > GiB and not job.report["findings"]


def test_an_output_is_not_taken_for_a_temp_block_of_its_size(run):
    job = use(run, "same_sizes")
    (row,), size = checked_rows(job), 512 * 512 * 4
    assert json.loads(job.stdout)["temporary"] == size
    assert named(row["roles"], "at_peak")["temporaries"] == size
    assert "temporaries" not in named(row["roles"])


@pytest.mark.parametrize("release", RELEASES)
def test_a_pool_that_grows_is_exact(run, release):
    job = use(run, "train", release=release, env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false"})
    assert checked_rows(job)[0]["reserved"]["peak"] < GiB and not job.report["findings"]


@pytest.mark.parametrize("tensors", ["on", "off"])
def test_the_block_that_fills_the_drivers_pool_is_not_in_use(run, tensors):
    job = use(run, "train", env={ALLOCATOR: "cuda_async", "MEMTRACK_TENSORS": tensors})
    assert checked_rows(job)[0]["reserved"]["peak"] >= 12 * GiB


def test_with_no_pool_a_leak_is_found_too(run):
    job = use(run, "leak", release="older", env={ALLOCATOR: "platform"})
    (found,) = job.report["findings"]
    assert found["kind"] == "growth" and at("predict") in python_lines(found["frames"])
    assert not device(job.report)["opaque_pools"]


def check_only_the_pool_is_seen(job):
    row, (own,) = device(job.report), json.loads(job.stdout)["devices"]
    assert [(pool["name"], pool["at_peak"]) for pool in row["opaque_pools"]] == [
        ("jax", own["pool_bytes"])
    ]
    assert "jax, a pool whose contents are not visible" in job.stderr and not row["tensor_sites"]


def test_with_tensors_off_nothing_is_patched(run):
    check_only_the_pool_is_seen(use(run, "train", env={"MEMTRACK_TENSORS": "off"}))


def test_a_stripped_plugin_is_left_alone(run, tmp_path):
    (plugin,) = CACHE.glob("older_jax/lib/*/site-packages/jax_plugins/*/xla_cuda_plugin.so")
    folder = tmp_path / "libraries"
    subprocess.run(["cp", "-rs", REDIRECT.parent.resolve(), folder], check=True)
    subprocess.run(["strip", "-o", folder / plugin.name, plugin], check=True)
    job = use(run, "train", release="older", env={"LD_AUDIT": folder / REDIRECT.name})
    (folder / plugin.name).unlink()
    check_only_the_pool_is_seen(job)


def card(mebibytes, **variables):
    return {"SIM_CAPACITY": mebibytes * MiB, "SIM_CONTEXT_COST": MiB, **variables}


# A name: the job, its variables, its cause, and the line that failed.
FAILURES = {
    "leak": (["leak_until_full"], card(512), "growth", "step"),
    "size": (["large_batch"], card(512), "size", "large batch"),
    "fraction": (["large_batch"], card(4096, **{FRACTION: 0.1}), "limit", "large batch"),
    "cap": (["large_batch"], card(4096, MEMTRACK_LIMIT="400MiB"), "limit", "large batch"),
    "neighbour": (
        ["large_batch"],
        card(4096, SIM_OCCUPIED=3584 * MiB),
        "neighbour",
        "large batch",
    ),
    "pieces": (["fragment", 256], card(288, **{FRACTION: 256 / 288}), "cache", "fragment"),
    "model": (["large_model"], card(512), "size", "large model"),
    "late": (["read_late"], card(512), "size", "read late"),
    "first": (["first_request"], card(512), "size", "first request"),
}


@pytest.mark.parametrize(
    ("release", "names"), [("newest", FAILURES), ("older", ["leak", "fraction", "first"])]
)
def test_failures_inside_the_pool_have_their_verdicts(tmp_path, release, names):
    """Side by side, since JAX waits ten seconds before it gives up."""

    def fail(name):
        case, env, *_ = FAILURES[name]
        devices = 2 if name == "first" else 1
        run = Runner(tmp_path / name)
        return use(run, *case, release=release, env=env, devices=devices, status=1)

    with ThreadPoolExecutor(len(names)) as pool:
        jobs = dict(zip(names, pool.map(fail, names)))
    fatal = {}
    for name, job in jobs.items():
        *_, cause, line = FAILURES[name]
        findings = job.report["findings"]
        (fatal[name],) = (f for f in findings if f["kind"] == "oom" and not f["survived"])
        assert "RESOURCE_EXHAUSTED" in job.stderr and job.report["exact"], name
        assert fatal[name]["cause"] == cause, name
        assert at(line) in python_lines(fatal[name]["frames"]), name
        assert any(f["kind"] == "growth" for f in findings) == (cause == "growth"), name
        assert not device(job.report)["sleeps"] and "torch" not in json.dumps(findings).lower()
        check_traces_match_reports(job)
    assert f"use_jax.py:{at('predict')[1]}" in fatal["leak"]["explanation"]
    assert f"Raise {FRACTION}" in fatal["fraction"]["message"]
    assert (fatal["first"]["device"], fatal["first"]["bytes"]) == (1, GiB)
    if release == "newest":
        assert "Raise MEMTRACK_LIMIT" in fatal["cap"]["message"]
        assert fatal["size"]["role"] == "temporaries"
        assert fatal["pieces"]["largest_free"] < fatal["pieces"]["bytes"] == 24 * MiB
