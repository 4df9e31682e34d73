"""Every stack that the memo recalls is the one that libunwind gives. See checked.c."""

import ctypes.util
import platform
import re
import sys
from types import SimpleNamespace

import pytest
from integration.native_stacks.sites import HOST, PROGRAMS, install
from support.pytorch import run_pytorch

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not ctypes.util.find_library("unwind"),
    reason="needs x86-64 and libunwind8",
)

CHECKED = (PROGRAMS / "checked" / "libmemtrack.so",)
REPEATS = PROGRAMS / "repeats"

SCRIPT = """
import ctypes, functools, json, re, sys, threading
cuda = ctypes.CDLL("libcuda.so.1")
def leaf(*_):
    address = ctypes.c_uint64()
    assert cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(512)) == 0
    assert cuda.cuMemFree_v2(address) == 0
    return ""
routes = [
    lambda then: then(),
    lambda then: sorted([0], key=then)[0] or "",
    lambda then: next(then() for _ in "x"),
    lambda then: re.sub("x", then, "x"),
    lambda then: json.dumps(object(), default=then),
    lambda then: functools.reduce(then, "xy"),
]
def work():
    context = ctypes.c_void_p()
    assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    for _ in range(8):
        for outer in routes:
            for inner in routes:
                outer(lambda *_: inner(leaf))
thread = threading.Thread(target=work)
thread.start()
work()
thread.join()
"""


def counts(job):
    (line,) = re.findall("checked: (.*)", job.stderr)
    found = SimpleNamespace(**{k: int(v) for k, v in re.findall(r"(\w+)=(\d+)", line)})
    assert (found.libunwind, found.unchecked) == (1, 0)
    return found


def check_all_agree(job, recalled):
    found = counts(job)
    assert found.wrong == 0
    assert found.recalled >= recalled


@pytest.mark.parametrize(
    ("case", "recalled"), [("allocas", 250), ("signals", 198), ("fibers", 120), ("threads", 2500)]
)
def test_stacks_that_look_alike(run, case, recalled):
    check_all_agree(run(REPEATS, case, preload=CHECKED), recalled)


def test_a_signal_frame_is_never_recalled(run):
    assert counts(run(REPEATS, "signals", preload=CHECKED)).walked >= 200


def test_the_comparison_finds_an_unchecked_frame_pointer(run):
    env = {"TEST_MEMO_IGNORES": "frame_pointers"}
    assert counts(run(REPEATS, "allocas", preload=CHECKED, env=env)).wrong


@pytest.mark.parametrize("ignored", [None, "unloads"])
def test_the_same_code_from_another_file(run, tmp_path, ignored):
    steps = ["open", PROGRAMS / "twin-one.so", "signal", "ask", 2, "close"]  # loads libunwind
    for name in "abc":
        steps += ["open", install("twin-one.so", tmp_path / f"{name}.so")]
        steps += ["call", "ask", 2] * 3 + ["close"]
    found = counts(run(HOST, *steps, preload=CHECKED, env={"TEST_MEMO_IGNORES": ignored}))
    assert found.recalled >= 6
    assert bool(found.wrong) == bool(ignored)


@pytest.mark.parametrize("depth", [None, 5])
def test_cpython(run, depth):
    job = run(sys.executable, "-c", SCRIPT, preload=CHECKED, env={"MEMTRACK_DEPTH": depth})
    check_all_agree(job, recalled=500)


@pytest.mark.slow
def test_pytorch(run):
    check_all_agree(run_pytorch(run, "train.py", "--steps", 4, preload=CHECKED), recalled=500)


def test_readers_race_with_emptying_and_forks(run):
    assert int(run(PROGRAMS / "memo_race", preload=()).stdout) > 100_000


def test_nothing_past_the_top_of_a_fiber_is_remembered(run):
    assert run.unharmed(REPEATS, "neighbour_goes").report["devices"][0]["calls"]["free"] >= 3
