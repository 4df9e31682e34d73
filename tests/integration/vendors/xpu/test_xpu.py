"""Kunlunxin XPU on its simulator, linked and through dlsym."""

import pytest
from integration.vendors.books import check_books
from support.harness import BUILD, SIM, GiB, MiB, device, named
from support.traces import check_traces_match_reports

pytestmark = pytest.mark.simulator
XPU = BUILD / "integration" / "vendors" / "xpu"
PATH = {"LD_LIBRARY_PATH": f"{XPU}:{SIM}"}


@pytest.fixture(params=["linked", "looked_up"])
def xpu(run, request):
    def run_case(case, **env):
        job = run(XPU / request.param, case, env={**PATH, **env})
        check_traces_match_reports(job)
        return job

    return run_case


def row(job, index=0):
    return device(job.report, index, "xpu")


def rows(report):
    return {(d["backend"], d["index"]): d["reserved"]["current"] for d in report["devices"]}


def found(job, kind):
    return [finding for finding in job.report["findings"] if finding["kind"] == kind]


def test_main_l3_and_pinned_memory_are_apart(xpu):
    job = xpu("kinds")
    check_books(job, "xpu")
    assert named(row(job)["kinds"]) == {"hbm": 3 * MiB, "l3": 4 * MiB}
    assert job.report["pinned"] == {"current": 512, "peak": MiB + 4096}
    assert row(job)["pinned"] == {"current": 0, "at_peak": MiB + 4096}
    assert row(job, 1)["pinned"] == {"current": 512, "at_peak": 0}
    assert (row(job)["name"], row(job)["capacity"]) == ("Kunlunxin R200", 16 * GiB)
    leaks = found(job, "leak")
    assert sum(leak["bytes"] for leak in leaks) == 7 * MiB
    assert all("main" in {frame["function"] for frame in leak["frames"]} for leak in leaks)


def test_an_address_is_a_block_on_each_device(xpu):
    job = xpu("same_address")
    check_books(job, "xpu")
    assert rows(job.report) == {("xpu", 0): MiB, ("xpu", 2): 0}


def test_each_thread_has_its_device(xpu):
    job = xpu("threads")
    check_books(job, "xpu")
    assert {finding["device"] for finding in found(job, "churn")} == {0, 1, 2, 3}


def test_any_call_that_runs_out_is_an_oom(xpu):
    wait, pinned = found(xpu("no_room", SIM_XPU_FULL=1), "oom")
    assert (pinned["memory"], pinned["bytes"]) == ("pinned", 1 << 44)
    assert (wait["memory"], wait["device"]) == ("device", 0) and "xpu_wait" in wait["message"]


def test_a_failed_allocation_moves_nothing(xpu):
    job = xpu("failures")
    check_books(job, "xpu")
    assert (row(job)["reserved"]["peak"], row(job)["calls"]["failed"]) == (MiB, 2)
    assert [finding["bytes"] for finding in found(job, "oom")] == [1 << 44]


def test_falling_back_from_l3_is_no_oom(xpu):
    job = xpu("l3_falls_back")
    check_books(job, "xpu")
    assert not found(job, "oom")
    assert any("ran out of L3" in note for note in job.report["notes"])


def test_a_free_on_the_wrong_device_and_a_second_free_are_bad(xpu):
    job = xpu("bad_frees")
    check_books(job, "xpu")
    assert {(f["device"], f["bytes"]) for f in found(job, "bad_free")} == {(1, 0), (0, MiB)}


def test_a_failed_wait_is_one_device_error(xpu):
    (finding,) = found(xpu("fault"), "device_error")
    assert (finding["backend"], finding["device"]) == ("xpu", 1)
    assert "xpu_wait returned XPUERR_KEXCEPTION (-714)" in finding["message"]


@pytest.mark.parametrize("limit", ["32MiB", "25%"])
def test_the_limit_is_on_main_memory_alone(xpu, limit):
    job = xpu("capped", MEMTRACK_LIMIT=limit, SIM_VENDOR_CAPACITY=128 * MiB)
    assert named(row(job)["kinds"]) == {"hbm": 32 * MiB, "l3": 48 * MiB}
    assert row(job)["capacity"] == 128 * MiB
    assert [finding["bytes"] for finding in found(job, "oom")] == [1]


def test_a_block_inside_a_block_is_a_tensor_on_its_own_device(xpu):
    job = xpu("tensors")
    check_books(job, "xpu")
    assert [row(job, index)["allocated"]["current"] for index in (0, 1)] == [MiB, 2 * MiB]


def test_operators_resolve_blocks_and_tensors(xpu):
    job = xpu("operators", MEMTRACK_KERNELS=16)
    buffers = {launch["name"]: launch["buffers"][0] for launch in job.report["launches"]}
    assert buffers.pop("either")["state"] is None
    assert {name: (buffer["state"], buffer["size"]) for name, buffer in buffers.items()} == {
        "block": ("live", 16 * MiB),
        "tensor": ("live", 1024),
        "stale": ("freed", 1024),
        "survivor": ("live", 16 * MiB),
    }
    assert [finding["bytes"] for finding in found(job, "use_after_free")] == [1024]


def test_a_child_starts_with_no_blocks(xpu):
    job = xpu("forks")
    (child,) = (report for report in job.reports if report["process"]["pid"] != job.pid)
    assert (rows(job.report), rows(child)) == ({("xpu", 0): MiB}, {("xpu", 1): 2 * MiB})


def test_cuda_and_xpu_get_separate_rows(xpu):
    job = xpu("beside_cuda")
    check_books(job, "xpu")
    assert rows(job.report) == {("cuda", 0): 6 * MiB, ("xpu", 0): 10 * MiB}


@pytest.mark.parametrize("limit", [None, "16MiB"])
def test_cudas_names_on_top_of_xpu_count_once(xpu, limit):
    job = xpu("cuda_names", MEMTRACK_LIMIT=limit)
    if not limit:  # a refused request never reaches the books
        check_books(job, "xpu")
    assert rows(job.report) == {("xpu", 0): 6 * MiB}
    assert row(job)["calls"] == {"alloc": 2, "free": 1, "failed": 1}
    assert [finding["backend"] for finding in found(job, "device_error")] == ["xpu"]


def test_a_probe_finds_no_runtime_where_there_is_none(run):
    assert not run(XPU / "looked_up", "probe", env=PATH).reports
