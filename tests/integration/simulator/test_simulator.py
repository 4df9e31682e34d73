"""The other tests rely on the simulator being strict, and on its look-ups being the real ones."""

import json
import signal
import sys
from pathlib import Path

import pytest
from support.cases import exported_functions
from support.harness import CACHE, SIM, require

pytestmark = pytest.mark.simulator

PROBE = Path(__file__).with_name("probe.py")


def probe(run, *arguments):
    return json.loads(run(sys.executable, PROBE, *arguments, preload=()).stdout)


@pytest.mark.parametrize(
    ("experiment", "codes"),
    [
        ("no_context", [201]),
        ("double_free", [0, 0, 1]),
        ("allocation_in_capture", [0, 900, 901]),
        ("forked_child", [3, 0]),
    ],
)
def test_illegal_calls_are_refused(run, experiment, codes):
    assert probe(run, experiment) == codes


# What driver 580 answers on an H100.
@pytest.mark.parametrize("mode", ["global", "relaxed"])
@pytest.mark.parametrize(
    ("query", "refused_in"),
    [
        ("cuStreamGetCtx", []),
        ("cuDeviceGetGraphMemAttribute", []),
        ("cuMemPoolGetAttribute", ["global"]),
        ("cuStreamGetDevice", ["global", "relaxed"]),
    ],
)
def test_queries_during_a_capture(run, query, refused_in, mode):
    codes = [900, 901] if mode in refused_in else [0, 0]
    assert probe(run, "query_in_capture", query, mode) == codes


def test_loading_a_compiled_kernel(run):
    assert probe(run, "compiled_kernel") == [301, 1024, 1 << 20, 400]


def test_a_host_function_runs_without_the_lock(run):
    assert probe(run, "host_function") == ["abc", 0]


def test_nvml_lists_the_devices(run):
    assert probe(run, "listed_devices") == [4, "Simulated GPU", 8, 0, 2]


def test_a_call_on_a_destroyed_pool_aborts(run):
    job = run(sys.executable, PROBE, "destroyed_pool", preload=(), status=-signal.SIGABRT)
    assert "destroyed pool: cuMemPoolTrimTo" in job.stderr


@pytest.mark.slow
def test_look_ups_equal_those_of_the_real_driver(run):
    real = require(CACHE / "driver13" / "cuda-compat" / "libcuda.so.1", "nvidia")
    simulated = SIM / "libcuda.so.1"
    symbols = exported_functions(simulated)
    assert "cuMemAlloc_v2" in symbols
    ours = probe(run, "look_ups", simulated, *symbols)
    # What the real driver lacks must be newer than it.
    exported = exported_functions(real)
    assert [symbol for symbol in symbols if symbol not in exported and ours[symbol]] == []
    symbols = [symbol for symbol in symbols if symbol in exported]
    theirs = probe(run, "look_ups", real, *symbols)
    assert [symbol for symbol in symbols if ours[symbol] != theirs[symbol]] == []
