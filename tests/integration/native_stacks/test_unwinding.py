"""The frames of a stack, whichever way it was unwound."""

import ctypes.util
import platform
import sys
from pathlib import Path

import pytest
from integration.native_stacks.sites import HOST, PROGRAMS, checked_device, functions, install, site
from support.harness import LIBRARY, VARIANT, MiB, hiding

FRAMES = PROGRAMS / "frames"
INNER = ["leaf", "with_alloca", "with_large_frame", "outer"]
X86_64 = platform.machine() == "x86_64" and VARIANT != "aarch64"


def own(site):
    """The program's functions, less the one that a compiler may or may not inline."""
    return [name for name in functions(site, FRAMES) if name not in ("run_case", "through_signal")]


@pytest.mark.parametrize(
    ("case", "mebibytes", "callers"),
    [
        ("plain", 6, ["plain", "main", "_start"]),
        ("realigned", 6, ["with_realignment", "realigned", "main", "_start"]),
        ("on_thread", 2, ["thread_main"]),
        ("in_handler", 2, ["in_handler", "main", "_start"]),
        ("on_alternate_stack", 2, ["recover", "fault", "on_alternate_stack", "main", "_start"]),
    ],
)
def test_optimised_code(run, unwinder, case, mebibytes, callers):
    found = site(run.unharmed(FRAMES, case, env=unwinder), mebibytes)
    assert own(found) == INNER + callers
    assert found["frames"][0]["function"] == "leaf"
    assert str(LIBRARY) not in {frame["module"] for frame in found["frames"]}


def test_libunwind_is_loaded_for_a_stack_that_needs_it(run):
    if not ctypes.util.find_library("unwind"):
        pytest.skip("libunwind is missing: install libunwind8")
    for case in "plain", "realigned":
        assert f"libunwind {int(not X86_64)}" in run(FRAMES, case).stderr
    jobs = [run(FRAMES, "in_handler", env=env) for env in ({}, hiding("libunwind"))]
    assert "libunwind 1" in jobs[0].stderr
    assert "libunwind 0" in jobs[1].stderr
    assert site(jobs[0], 2)["frames"] == site(jobs[1], 2)["frames"]


@pytest.mark.parametrize("depth", [None, 1, 5, 400])
def test_depth(run, depth):
    found = site(run(FRAMES, "deep", env={"MEMTRACK_DEPTH": depth}), 2)
    expected = ["leaf"] + ["recurse"] * 301
    assert own(found)[: len(expected)] == expected[: depth or 128]
    assert depth == 400 or len(found["frames"]) == (depth or 128)


@pytest.mark.parametrize(("setting", "has_frames"), [("off", 0), ("python", 0), ("native", 1)])
def test_the_owner_is_named_whatever_stacks_are_taken(run, tmp_path, setting, has_frames):
    library = install("caller-static.so", tmp_path / "libbig.so")
    job = run(HOST, "open", library, "call", "ask_nccl", 2, env={"MEMTRACK_STACKS": setting})
    assert (site(job, 2)["owner"], bool(site(job, 2)["frames"])) == ("nccl", has_frames)


def test_sites_now_and_at_the_peak(run):
    sites = checked_device(run.unharmed(FRAMES, "peak"))["sites"]
    shares = {tuple(own(s)[:2]): (s["current"] // MiB, s["at_peak"] // MiB) for s in sites}
    assert shares == {
        ("passing", "peak"): (0, 40),
        ("leaf", "peak"): (2, 2),
        ("leaf", "with_alloca"): (4, 0),
    }


@pytest.mark.parametrize("verb", ["call", "signal"])
def test_another_library_at_the_same_address(run, unwinder, verb):
    one, two = PROGRAMS / "twin-one.so", PROGRAMS / "twin-two.so"
    warm_up = ["open", one, "signal", "ask", 8, "close"]
    steps = ["open", one, verb, "ask", 2, "close", "open", two, verb, "ask", 4, "close"]
    for _ in range(10):  # another thread's mapping may take the place that the first one left
        job = run.unharmed(HOST, *warm_up, *steps, env=unwinder)
        addresses = [line for line in job.stderr.splitlines() if line.startswith("calling")]
        if addresses[1] == addresses[2]:
            break
    assert addresses[1] == addresses[2]
    assert functions(site(job, 4), two, HOST)[:3] == ["inner_two", "ask", "call"]
    assert functions(site(job, 4), one, HOST)[-2:] == ["main", "_start"]


def test_cpython_agrees_with_backtrace(run, unwinder):
    script = "import ctypes, sys; sorted([2 << 20], key=ctypes.CDLL(sys.argv[1]).ask)"
    command = Path(sys.executable).resolve(), "-c", script, PROGRAMS / "witness.so"
    job = run(*command, env={**unwinder, "MEMTRACK_STACKS": "native"})
    expected = [Path(line).resolve() for line in job.stdout.splitlines()]
    assert len(expected) > 15
    assert [Path(frame["module"]).resolve() for frame in site(job, 2)["frames"]] == expected


if X86_64:

    def test_with_neither_library_the_stack_ends_at_the_signal(run):
        job = run.unharmed(FRAMES, "in_handler", env=hiding("libunwind", "libgcc_s"))
        assert own(site(job, 2)) == INNER

    def test_code_without_unwind_data_ends_the_stack(run, unwinder):
        job = run.unharmed(FRAMES, "without_data", env=unwinder)
        assert own(site(job, 2))[:2] == ["leaf", "undescribed"]

    def test_wrong_unwind_data_is_no_fault(run, unwinder):
        job = run.unharmed(FRAMES, "with_wrong_data", env=unwinder)
        assert own(site(job, 2)) == ["leaf", "misdescribed"]
