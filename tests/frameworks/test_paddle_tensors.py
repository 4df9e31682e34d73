"""Tensors inside real Paddle's pools, held against its own Allocated figures."""

import json
import signal

import pytest
from integration.vendors.books import check_books
from integration.vendors.paddle.plugins import PROGRAMS, plugin_root, wheel_python
from support.harness import BUILD, SIM, GiB, MiB, device
from support.pytorch import SCRIPTS
from support.traces import check_traces_match_reports

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SCRIPT = SCRIPTS / "train_paddle.py"
LINES = SCRIPT.read_text().splitlines()
SMALL = {"SIM_VENDOR_CAPACITY": 64 * MiB}
RETRIES = {**SMALL, "PLUGIN_GIVES_NULL": 1}
WITH_XPU = {"LD_LIBRARY_PATH": f"{BUILD}/integration/vendors/xpu:{SIM}"}
GPU, PINNED, XPU = 2, 3, 4


@pytest.fixture
def paddle(run, tmp_path):
    def go(*arguments, plugins=("alpha",), runner=run, status=0, **env):
        python = wheel_python()
        env = {"CUSTOM_DEVICE_ROOT": plugin_root(tmp_path, *plugins), "OMP_NUM_THREADS": 1, **env}
        job = runner(
            python, SCRIPT, *arguments, env={"SIM_VENDOR_CAPACITY": GiB, **env}, status=status
        )
        check_traces_match_reports(job)
        return job

    return go


def check_figures(job, backend="alpha", ordinal=0):
    row, own = (
        device(job.report, ordinal, backend),
        json.loads(job.stdout.splitlines()[-1])[ordinal],
    )
    assert {key: row["allocated"][key] for key in ("current", "peak")} == own
    assert own["peak"] and job.report["exact"] and not row["opaque_pools"]
    assert "not visible" not in job.stderr
    return row


def marks_of(place):
    """The comments that end the script's lines in a stack, innermost first."""
    lines = (LINES[f["line"] - 1] for f in place["frames"] if f["file"] == str(SCRIPT))
    return [line.rpartition("  # ")[2] for line in lines if "  # " in line]


def test_training_on_two_plugins(paddle):
    job = paddle("train", "alpha:0", "beta:1", plugins=("alpha", "beta"))
    for backend, ordinal in ("alpha", 0), ("beta", 1):
        row = check_figures(job, backend, ordinal)
        assert ["forward"] in map(marks_of, row["tensor_sites"])
        check_books(job, backend)
    assert not job.report["findings"]
    assert "paddle, tensors" in job.stderr and "paddle, cached" in job.stderr


@pytest.mark.parametrize(
    "flag",
    [
        "FLAGS_allocator_strategy=naive_best_fit",
        "FLAGS_free_idle_chunk=1",
        "FLAGS_auto_growth_chunk_size_in_mb=32",
        "FLAGS_use_stream_safe_cuda_allocator=0",
    ],
)
def test_each_strategy(paddle, flag):
    job = paddle("train", "alpha:0", **dict([flag.split("=")]))
    check_figures(job)
    check_books(job, "alpha")
    assert not job.report["findings"]


@pytest.mark.parametrize("env", [{"FLAGS_use_system_allocator": 1}, {"MEMTRACK_TENSORS": "off"}])
def test_a_pool_that_is_not_seen_into_is_marked(paddle, env):
    job = paddle("train", "alpha:0", **env)
    row = device(job.report, 0, "alpha")
    assert [pool["at_peak"] for pool in row["opaque_pools"]] == [row["reserved"]["peak"]]
    assert row["allocated"]["peak"] == row["reserved"]["peak"] and not row["tensor_sites"]


def test_a_plugin_over_cuda_with_its_devices_swapped(paddle):
    job = paddle("train", "over_cuda:1", plugins=["over_cuda"], CUDA_VISIBLE_DEVICES="1,0")
    row = check_figures(job, "cuda", 1)
    own = job.books()["devices"][1]
    assert (row["uuid"], row["reserved"]["peak"]) == (own["uuid"], own["reserved"]["peak"])


def test_xpu_and_gpu_places_count_but_not_pinned_ones(paddle):
    places = f"{XPU}:0", f"{GPU}:1", f"{PINNED}:0"
    job = paddle("use_places", PROGRAMS / "places.so", *places, **WITH_XPU)
    for backend, ordinal in ("xpu", 0), ("cuda", 1):
        row = check_figures(job, backend, ordinal)
        assert {marks_of(site)[0] for site in row["tensor_sites"]} == {"take"}
    assert len(job.report["devices"]) == 2 and job.report["pinned"]["peak"] > 9 * MiB


def test_an_address_is_a_tensor_on_each_xpu(paddle):
    job = paddle("use_places", PROGRAMS / "places.so", f"{XPU}:0", f"{XPU}:1", **WITH_XPU)
    for ordinal in 0, 1:
        check_figures(job, "xpu", ordinal)
    check_books(job, "xpu")


def test_an_error_that_ends_the_process(paddle):
    env = {**WITH_XPU, "SIM_VENDOR_CAPACITY": 8 * MiB}
    job = paddle("use_places", PROGRAMS / "places.so", f"{XPU}:0", status=-signal.SIGABRT, **env)
    (finding,) = job.report["findings"]
    assert (finding["kind"], finding["bytes"], finding["count"]) == ("oom", 9 * MiB, 1)


def test_a_leak_has_its_line(paddle):
    job = paddle("leak", "alpha:1")
    check_figures(job, ordinal=1)
    (finding,) = job.report["findings"]
    assert (finding["kind"], finding["bytes"]) == ("growth", 200 * MiB)
    assert marks_of(finding) == ["make", "leak"]


@pytest.mark.parametrize(("env", "error"), [(SMALL, "OSError"), (RETRIES, "MemoryError")])
def test_a_failure_has_its_line(paddle, env, error):
    job = paddle("fail", 10, 30, 40, **env)
    check_figures(job)
    check_books(job, "alpha")
    (finding,) = job.report["findings"]
    assert job.stdout.startswith(error) and marks_of(finding) == ["make", "fail"]
    expected = {
        "kind": "oom",
        "cause": "size",
        "bytes": 40 * MiB,
        "shortfall": 16 * MiB,
        "count": 1,
    }
    assert {key: finding[key] for key in expected} == expected


def test_fragmentation_gets_paddles_own_remedy(paddle):
    job = paddle("fragment", **RETRIES)
    (finding,) = (each for each in job.report["findings"] if each["kind"] == "oom")
    assert (finding["cause"], finding["cached"]) == ("cache", 48 * MiB)
    assert "FLAGS_free_idle_chunk=1" in finding["message"] and "torch" not in job.stderr.lower()
    cured = paddle("fragment", FLAGS_free_idle_chunk=1, **RETRIES)
    assert "Error" not in cured.stdout and not cured.report["findings"]


def test_paddles_own_retry_raises_no_alarm(paddle):
    job = paddle("fail", 10, 30, 0, 40, **RETRIES)
    assert check_figures(job)["calls"]["failed"] == 1
    assert not job.report["findings"] and "out of memory" not in job.stderr


def test_paddles_profiler_still_gets_its_events(paddle, run):
    job = paddle("profile", "alpha:0", runner=run.unharmed)
    assert "'Allocate'" in job.stdout and "'Free'" in job.stdout
    check_figures(job)
