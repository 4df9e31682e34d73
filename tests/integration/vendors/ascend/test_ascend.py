"""The Ascend backend, on both generations of a simulated runtime and by both routes."""

import json
import re

import pytest
from integration.vendors.books import check_books
from support.harness import BUILD, GiB, MiB, device, named

pytestmark = pytest.mark.simulator

FOLDER = BUILD / "integration" / "vendors" / "ascend"
LIBRARIES = {"old": "libascendcl.so", "new": "libacl_rt.so"}
END, TWICE, HALF = "registration with the device ended", "registering twice", "failed half way"
PAIR = "make_buffer make_cell"


@pytest.fixture(params=["old linked", "new linked", "old dlsym", "new dlsym"])
def ascend(request, run):
    generation, route = request.param.split()
    program = FOLDER / f"job-{generation if route == 'linked' else route}"

    def start(steps, **env):
        env["ASCEND_LIBRARY"] = FOLDER / LIBRARIES[generation]
        runner = run if "MEMTRACK_LIMIT" in env else run.unharmed
        return runner(program, *steps.split(), env=env)

    start.library = LIBRARIES[generation]
    start.program = program.name
    return start


def row(job, index=0):
    return device(job.report, index, "ascend")


def findings(job, kind):
    return [found for found in job.report["findings"] if found["kind"] == kind]


def function(frames):
    return next(frame["function"] for frame in frames if "job" in frame["module"])


def bare(item):
    """Only the command looks up native frames' source lines, which a message may quote."""
    if "module" in item:
        return item["module"]
    if "message" in item:
        item["message"] = re.sub(r" \(.*?\)", "", item["message"])
    return item


def check_replay(run, job):
    (trace,) = job.output.glob("*.mtrace")
    replayed = run(BUILD / "memtrack", "report", "--json", trace, preload=())
    live = json.dumps(job.report)
    assert json.loads(replayed.stdout, object_hook=bare) == json.loads(live, object_hook=bare)


@pytest.mark.parametrize(("padding", "padded"), [(None, 32), ("0", 0), ("64", 64)])
def test_kinds_and_sizes_are_counted_once(ascend, run, padding, padded):
    job = ascend("set kinds", SIM_ASCEND_PADDING=padding)
    check_books(job, "ascend")
    assert named(row(job)["kinds"]) == {
        "hbm": 3000 + 1024 + padded + 64,
        "ddr": 4000,
        "peer": 24000 + 4096 + padded,
    }
    assert named(row(job, 2)["kinds"]) == {"ddr": 777}
    assert (row(job)["name"], row(job)["capacity"]) == ("Ascend910B3", 16 * GiB)
    assert list(named(row(job)["owners"])) == [ascend.program]
    assert {function(site["frames"]) for site in row(job)["sites"]} == {"kinds"}
    check_replay(run, job)


@pytest.mark.parametrize(
    ("steps", "held"), [("release", 4), ("unmap", 4), ("release unmap", 0), ("unmap release", 0)]
)
def test_a_handle_lives_until_it_is_released_and_unmapped(ascend, steps, held):
    job = ascend(f"set map {steps}")
    assert row(job, 3)["reserved"]["current"] == held * MiB
    assert job.report["pinned"]["current"] == 2 * MiB
    if steps != "release":  # the books count that call only when the memory goes
        check_books(job, "ascend")


@pytest.mark.parametrize(
    ("steps", "held"),
    [
        ("set take reset", 0),
        ("set set take reset", 1),
        ("set set take reset reset", 0),
        ("set set take force", 0),
        ("set take reset set take", 1),
        ("set create take reset", 1),
        ("set create take destroy", 1),
        ("set create take reset destroy", 0),
    ],
)
def test_memory_goes_with_the_last_reference(ascend, steps, held):
    job = ascend(steps)
    check_books(job, "ascend")
    assert row(job)["reserved"]["current"] == held * MiB


def test_the_newer_calls_count(ascend):
    job = ascend("set newer_calls")
    check_books(job, "ascend")
    assert named(row(job)["kinds"]) == {"hbm": 3 * MiB}
    assert named(row(job, 1)["kinds"]) == {"vmm": 4 * MiB}


def test_registered_and_shared_host_memory_is_pinned_once(ascend):
    job = ascend("set host_memory")
    check_books(job, "ascend")
    pinned = job.report["pinned"]
    assert (pinned["current"], pinned["peak"]) == (MiB + 100, 3 * MiB + 4196)


@pytest.mark.parametrize(("step", "reason"), [("from_pool", "pools"), ("mbuf", "mbufs")])
def test_what_is_not_counted_makes_the_report_inexact(ascend, step, reason):
    job = ascend(f"set {step}")
    assert not job.report["exact"] and reason in job.stderr


def test_a_reset_during_exit_hides_no_leak(ascend):
    job = ascend("set reset_at_exit take")
    assert [found["bytes"] for found in findings(job, "leak")] == [MiB]


def test_a_child_has_its_own_books(ascend):
    job = ascend("set take take child")
    (child,) = (report for report in job.reports if report["process"]["pid"] != job.pid)
    reserved = device(child, 0, "ascend")["reserved"]
    assert (reserved["current"], reserved["peak"]) == (0, MiB)
    check_books(job, "ascend")


def test_out_of_memory(ascend):
    job = ascend("set take take", SIM_VENDOR_CAPACITY=MiB)
    check_books(job, "ascend")
    assert [found["bytes"] for found in findings(job, "oom")] == [MiB]


@pytest.mark.parametrize("limit", ["2MiB", "50%"])
def test_the_limit(ascend, limit):
    steps = "set info take info take take give take"
    job = ascend(steps, MEMTRACK_LIMIT=limit, SIM_VENDOR_CAPACITY=4 * MiB)
    lines = job.stdout.splitlines()
    assert [line for line in lines if " of " in line] == [f"{n * MiB} of {2 * MiB}" for n in (2, 1)]
    assert [line.split()[1] for line in lines if "Malloc" in line] == ["0", "0", "207001", "0"]
    assert row(job)["calls"] == {"alloc": 3, "free": 1, "failed": 1}
    assert row(job)["reserved"]["peak"] == 2 * MiB


def test_a_second_free_is_bad_and_a_free_of_null_is_not(ascend):
    job = ascend("set take give give give_null")
    assert [(f["kind"], f["bytes"]) for f in job.report["findings"]] == [("bad_free", MiB)]


def test_churn(ascend):
    assert [found["bytes"] for found in findings(ascend("set churn"), "churn")] == [200 * MiB]


def test_dladdr_names_the_vendor_and_asking_starts_nothing(ascend):
    job = ascend("take set info locate")
    assert f"/{ascend.library} aclrtMalloc 1" in job.stdout
    assert (job.reports, job.stderr) == ([], "")


def test_a_probe_finds_nothing_without_the_vendor(run):
    assert run(FOLDER / "job-dlsym", "probe").stdout == "0 0\n"


def test_another_librarys_function_of_the_same_name_is_left_alone(run):
    job = run.unharmed(FOLDER / "job-namesake")
    assert (job.stdout, job.stderr, job.reports) == ("xxx", "", [])


def strays(job):
    found = [
        (function(leak["frames"]), leak["bytes"], why)
        for leak in findings(job, "leak")
        for why in [next((w for w in (END, TWICE, HALF) if w in leak["message"]), "plain")]
    ]
    return sorted(found)


def pair(why):
    return [("make_buffer", 2048, why), ("make_cell", 8, why)]


@pytest.mark.parametrize(
    ("steps", "env", "expected"),
    [
        (f"{PAIR} on_model off_model free_buffer free_cell", {}, []),
        (f"{PAIR} on_stream free_cell end_stream free_buffer", {}, []),
        (f"{PAIR} on_model take", {}, []),
        (f"{PAIR} on_model reset", {}, []),
        (f"{PAIR} on_model off_model on_stream free_cell", {}, []),
        (f"{PAIR} on_model on_stream off_model free_cell", {}, []),
        (f"{PAIR} refused free_buffer free_cell", {}, []),
        (f"{PAIR} refused on_model", {}, []),
        ("make_buffer take make_cell", {}, []),
        (f"{PAIR} on_model off_model", {}, pair(END)),
        (f"{PAIR} on_model end_model reset", {}, pair(END)),
        (f"{PAIR} on_stream off_stream", {}, pair(END)),
        ("make_buffer on_stream make_cell end_stream", {}, pair(END)),
        (f"{PAIR} on_model off_model free_buffer", {}, pair(END)[1:]),
        (f"{PAIR} on_model {PAIR} on_model off_model free_buffer free_cell", {}, pair(TWICE)),
        (
            f"{PAIR} on_stream {PAIR} on_stream off_stream free_buffer free_cell",
            {"SIM_ASCEND_REPLACES": 1},
            pair(TWICE),
        ),
        (f"{PAIR} refused", {}, pair(HALF)),
        (PAIR, {}, pair(HALF)),
        (PAIR, {"SIM_VENDOR_CAPACITY": 2048}, pair(HALF)[:1]),
    ],
)
def test_what_a_framework_leaves_of_a_registration(run, steps, env, expected):
    job = run.unharmed(FOLDER / "job-framework", "set", *steps.split(), env=env)
    assert strays(job) == expected
    assert not findings(job, "use_after_free")
    check_books(job, "ascend")
    check_replay(run, job)


def test_a_programs_own_buffer_is_one_leak(ascend):
    job = ascend(f"set {PAIR} on_stream end_stream take")
    assert strays(job) == [*pair(END), ("take", MiB, "plain")]


@pytest.mark.parametrize("steps", ["on_model", "on_stream", "on_model on_stream off_model"])
def test_freeing_a_registered_buffer(ascend, run, steps):
    job = ascend(f"set {PAIR} {steps} free_buffer free_cell end_model end_stream")
    (found,) = job.report["findings"]
    assert (found["kind"], found["bytes"]) == ("use_after_free", 2048)
    assert function(found["frames"]) == "free_buffer"
    assert function(found["allocated_frames"]) == "make_buffer"
    assert "while it was registered" in found["message"]
    check_replay(run, job)


def test_a_device_that_cannot_be_opened_is_one_oom_until_it_can(ascend):
    job = ascend("set", SIM_ASCEND_BUSY=1)
    (oom,) = findings(job, "oom")
    assert oom["count"] == 1 and "make a context on ascend:0" in oom["message"]
    assert row(job)["calls"]["failed"] == 0
    assert findings(ascend("set set", SIM_ASCEND_BUSY=1), "oom") == []


def test_refused_pinned_memory(ascend):
    (oom,) = findings(ascend("set pin_too_much"), "oom")
    assert (oom["memory"], oom["bytes"], oom["count"]) == ("pinned", 1 << 40, 1)
