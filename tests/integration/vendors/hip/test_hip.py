"""The HIP backend against the books of a simulated runtime."""

import json
import sys

import pytest
from integration.vendors.books import check_books
from support.harness import BUILD, SIM, GiB, MiB, device, named

pytestmark = pytest.mark.simulator
HIP = BUILD / "integration" / "vendors" / "hip"
ENV = {"LD_LIBRARY_PATH": f"{HIP}:{SIM}"}


@pytest.fixture(params=["linked", "by_dlsym"])
def program(request):
    return HIP / request.param


@pytest.mark.parametrize(
    "case", ["blocks", "pinned", "arrays", "reset", "pools", "looked_up", "entry_point", "oom"]
)
def test_the_report_equals_the_books_and_the_trace(run, program, case):
    job = run.unharmed(program, case, env=ENV)
    check_books(job, "hip")
    (trace,) = job.output.glob("*.mtrace")
    replayed = run(BUILD / "memtrack", "report", "--json", trace, preload=())
    for ours, theirs in zip(
        job.report["devices"], json.loads(replayed.stdout)["devices"], strict=True
    ):
        for key in ("backend", "index", "reserved", "calls", "kinds"):
            assert ours[key] == theirs[key]


def test_a_device_has_its_name_and_capacity(run, program):
    row = device(run(program, "blocks", env=ENV).report, 2, "hip")
    assert (row["name"], row["capacity"]) == ("Simulated Instinct 2", 16 * GiB)


@pytest.mark.parametrize("first_layout", ["1", None])
def test_a_handle_lasts_while_it_is_mapped_or_retained(run, program, first_layout):
    job = run.unharmed(program, "vmm", env={**ENV, "SIM_HIP_5_2": first_layout})
    books = json.loads((job.folder / "books" / f"hip.{job.pid}.json").read_text())["devices"][2]
    reserved = device(job.report, 2, "hip")["reserved"]
    assert (reserved["current"], reserved["peak"]) == (books["current"], books["peak"])
    assert (books["current"], books["peak"]) == (4 * MiB, 6 * MiB)


def test_a_handle_lasts_while_its_descriptor_is_open(run, program):
    job = run.unharmed(program, "exported", env=ENV)
    books = json.loads((job.folder / "books" / f"hip.{job.pid}.json").read_text())["devices"][0]
    reserved = device(job.report, 0, "hip")["reserved"]
    assert (reserved["current"], reserved["peak"]) == (books["current"], books["peak"])
    assert (books["current"], books["peak"]) == (10 * MiB, 10 * MiB) and job.report["exact"]


def test_a_pool_counts_what_it_keeps(run, program):
    row = device(run.unharmed(program, "pool_reuse", env=ENV).report, 0, "hip")
    assert named(row["kinds"]) == {"pool": 8 * MiB}
    assert row["calls"] == {"alloc": 3, "free": 3, "failed": 0}


@pytest.mark.parametrize(("case", "kinds"), [("pool_serves", []), ("pool_regrows", ["churn"])])
def test_a_pool_churns_only_if_it_grows_again_and_again(run, program, case, kinds):
    assert [found["kind"] for found in run(program, case, env=ENV).report["findings"]] == kinds


def test_a_captured_allocation_is_said_to_be_missed(run, program):
    job = run.unharmed(program, "captured", env=ENV)
    assert not job.report["exact"] and "HIP graphs" in job.stderr
    assert device(job.report, 0, "hip")["reserved"]["peak"] == 0


@pytest.mark.parametrize(("case", "exact"), [("kernel_node", True), ("memory_node", False)])
def test_only_a_node_that_allocates_makes_the_report_inexact(run, program, case, exact):
    job = run.unharmed(program, case, env=ENV)
    assert (job.report["exact"], "HIP graphs" not in job.stderr) == (exact, exact)


@pytest.mark.parametrize("kind", ["oom", "bad_free", "leak", "churn", "device_error"])
def test_findings_have_their_stack_and_leave_the_last_error(run, program, kind):
    (finding,) = run.unharmed(program, kind, env=ENV).report["findings"]
    assert finding["kind"] == kind
    assert kind in [frame["function"] for frame in finding["frames"]]


def test_a_refused_pool_and_pinned_memory(run, program):
    job = run.unharmed(program, "no_room", env={**ENV, "SIM_HIP_FULL": 1})
    found = [(f["kind"], f["memory"], f["device"], f["count"]) for f in job.report["findings"]]
    assert found == [("oom", "pinned", None, 1), ("oom", "device", 3, 1)]
    assert "create a pool on hip:3" in job.report["findings"][1]["message"]
    assert device(job.report, 3, "hip")["calls"]["failed"] == 0


def test_the_limit_refuses_each_kind_and_reads_as_the_capacity(run, program):
    job = run(program, "limited", env={**ENV, "MEMTRACK_LIMIT": "10M"})
    assert [int(word) for word in job.stdout.split()] == [MiB] + [10 * MiB] * 4
    row = device(job.report, 0, "hip")
    assert (row["reserved"]["peak"], row["calls"]["failed"]) == (9 * MiB, 5)


def test_a_probe_finds_nothing_without_hip(run):
    script = "import ctypes; print(hasattr(ctypes.CDLL(None), 'hipMalloc'))"
    assert run(sys.executable, "-c", script).stdout == "False\n"


def test_the_tensors_of_a_rocm_pytorch_are_on_the_hip_device(run):
    script = "import ctypes; assert ctypes.CDLL('libc10_hip.so').make_tensors() == 0"
    job = run.unharmed(sys.executable, "-c", script, env=ENV)
    check_books(job, "hip")
    row = device(job.report, 1, "hip")
    assert (row["allocated"]["current"], row["allocated"]["peak"]) == (512, 4608)
