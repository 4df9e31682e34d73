"""The flight recorder, on the simulator's kernels and faults."""

import json
import signal
import subprocess

import pytest
from support.harness import BUILD, MiB

pytestmark = pytest.mark.simulator

KERNELS = BUILD / "integration" / "kernel_launches" / "kernels"


def record(run, *case, keep=8, env=None, **options):
    return run(KERNELS, *case, env={"MEMTRACK_KERNELS": keep, **(env or {})}, **options)


def command(job, *arguments):
    (trace,) = job.output.glob("*.mtrace")
    return subprocess.check_output([BUILD / "memtrack", "report", *arguments, trace], text=True)


def replayed(job):
    return json.loads(command(job, "--json"))


def functions(frames):
    return [(frame["function"] or "").split(".")[0] for frame in frames]


def buffers(launch, *keys):
    return [tuple(buffer[key] for key in keys) for buffer in launch["buffers"]]


def faults(report):
    """The programs also leave memory unfreed."""
    return [f for f in report["findings"] if f["kind"] in ("use_after_free", "device_error")]


def test_every_way_to_launch_is_recorded(run):
    job = record(run, "routes")
    base, stream = job.stdout.split()
    names = ["plain", "packed", "ex", "cooperative", "per_thread", "library"]
    for report in job.report, replayed(job):
        assert [launch["name"] for launch in report["launches"]] == names
        for launch in report["launches"]:
            assert launch["stream"] == stream
            assert buffers(launch, "address", "offset", "size", "state", "role", "argument") == [
                (hex(int(base, 16) + 256), 256, MiB, "live", None, 1)
            ]
            assert "routes" in functions(launch["frames"])


def test_only_the_last_are_kept_and_none_by_default(run):
    launches = record(run, "routes", keep=2).report["launches"]
    assert [launch["name"] for launch in launches] == ["per_thread", "library"]
    assert record(run, "routes", keep=None).report["launches"] == []


def test_an_old_driver_gives_names_alone(run):
    report = record(run, "old_driver").report
    assert [(x["name"], x["buffers"]) for x in report["launches"]] == [("scale_kernel", [])]
    assert any("too old" in note for note in report["notes"])


def test_a_launch_on_a_freed_buffer_leads_the_report(run):
    job = record(run, "freed")
    (finding,) = job.report["findings"]
    assert (finding["kind"], finding["bytes"], finding["device"]) == ("use_after_free", 3 * MiB, 0)
    assert "scale" in functions(finding["frames"])
    assert "make_scratch" in functions(finding["allocated_frames"])
    assert "argument 2), 1,000 times" in finding["message"]
    lead = job.stderr.split("\n\n")[1]
    assert lead.startswith("use_after_free") and "scale_kernel" in lead


def test_an_address_that_the_driver_knows_again_is_not_freed(run):
    report = record(run, "taken_over").report
    assert ([launch["buffers"] for launch in report["launches"]], report["findings"]) == ([[]], [])


def test_a_stale_word_in_a_struct_is_listed_but_is_no_finding(run):
    report = record(run, "stale_member", "no_fault").report
    assert buffers(report["launches"][0], "state", "in_struct") == [("freed", True)]
    assert report["findings"] == []


def test_a_fault_writes_the_record_at_once_and_once(run):
    job = record(run, "stale_member", status=-signal.SIGKILL)
    assert job.stderr.count("Last launches") == 1
    for report in job.report, replayed(job):
        misuse, fault = report["findings"]
        assert (misuse["kind"], fault["kind"]) == ("use_after_free", "device_error")
        assert "pass_view" in functions(misuse["frames"])
        assert [launch["name"] for launch in report["launches"]] == ["view_kernel"]


def test_a_failed_wait_is_found_with_the_recorder_off(run):
    (fault,) = record(run, "stale_member", keep=None, status=-signal.SIGKILL).report["findings"]
    assert (fault["kind"], fault["bytes"], fault["device"]) == ("device_error", 0, 0)
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in fault["message"]
    assert "wait_for_fault" in functions(fault["frames"])


@pytest.mark.parametrize(("keep", "names"), [(None, []), (8, ["faulty"])])
def test_a_launch_can_bring_the_fault(run, keep, names):
    report = record(run, "faulting_launch", keep=keep).report
    (fault,) = report["findings"]
    assert "cuLaunchKernel returned CUDA_ERROR_LAUNCH_FAILED" in fault["message"]
    assert [launch["name"] for launch in report["launches"]] == names


def test_reuse_ends_and_captures_raise_no_alarm(run):
    report = record(run, "innocent").report
    assert [buffers(launch, "state", "size") for launch in report["launches"]] == [
        [("live", 3 * MiB)],
        [("freed", 512), ("live", 512)],
        [("freed", 512)],
        [("live", 1024)],
    ]
    assert faults(report) == []


def test_threads_keep_their_own_arguments(run):
    launches = record(run, "threads", keep=15000, env={"MEMTRACK_DEPTH": 1}).report["launches"]
    assert len(launches) == 15000
    assert all(buffers(launch, "address") == [(launch["name"],)] * 2 for launch in launches)


def test_a_summary_keeps_the_record(run):
    job = record(run, "threads", env={"MEMTRACK_TRACE_MAX": "64KiB"})
    (trace,) = job.output.glob("*.mtrace")
    at = subprocess.run([BUILD / "memtrack", "report", "--at", "0", trace], capture_output=True)
    assert b"holds a summary" in at.stderr
    keys = ("address", "size", "state")
    kept, live = (
        [(x["name"], buffers(x, *keys)) for x in report["launches"]]
        for report in (replayed(job), job.report)
    )
    assert kept == live and len(kept) == 8


@pytest.mark.parametrize(("steps", "relus"), [("unmarked", 1), ("marked", 2)])
def test_the_last_step_as_an_address_list(run, steps, relus):
    job = record(run, "operators", steps)
    source, result = job.stdout.split()
    outputs = f"kernel_outputs 1\n&{result} #300\n\n"
    matmul = (
        f"MatMul\nkernel_inputs 1\n&{source} #100\n"
        f"kernel_workspaces 1\n&{int(source, 16) + 512:#x} #200\n{outputs}"
    )
    relu = f"Relu\nkernel_inputs 0\nkernel_workspaces 0\n{outputs}"
    assert command(job, "--launches") == matmul + relu * relus
    assert buffers(job.report["launches"][-1], "role", "size") == [("output", 2 * MiB)]


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT, signal.SIGTERM])
def test_a_fatal_signal_writes_the_record_and_still_kills(run, number):
    job = record(run, "dies", int(number), status=-number)
    assert "scale_kernel" in job.stderr
    for report in job.report, replayed(job):
        assert [launch["name"] for launch in report["launches"]] == ["scale_kernel"]


@pytest.mark.parametrize(
    ("case", "kinds"),
    [
        ("stale_member_long_done", ["device_error"]),
        ("stale_member_long_done stream", ["device_error"]),
        ("end_of_a_smaller_tensor", []),
        ("faulting_graph", ["device_error"]),
    ],
)
def test_only_what_can_be_at_fault_is_blamed(run, case, kinds):
    job = record(run, *case.split(), env={"MEMTRACK_NVML": "off"})
    assert [finding["kind"] for finding in faults(job.report)] == kinds
