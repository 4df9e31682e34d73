"""memtrack.h and `import memtrack`, with the library and without it."""

import json
import os
import re
from pathlib import Path

import pytest
from support.harness import BUILD, ROOT, MiB, device, named

PROGRAMS = BUILD / "integration" / "python"
HOSTILE = [b"\x1b[31mred\x1b]0;title\x07", b"bad\xff\xc3", b'"q\\"', b"two\nlines\r", b"c1\xc2\x9b"]


@pytest.fixture(params=["c-pie", "c-no-pie", "c++-pie", "c++-no-pie"])
def api(request):
    return PROGRAMS / f"api-{request.param}"


def in_bytes(shares):
    return {name: size * MiB for name, size in shares.items()}


def printed_stats(job):
    """Each is (reserved, its peak, allocated, its peak) in MiB, or None."""
    return [
        None if line == "none" else tuple(int(word) / MiB for word in line.split())
        for line in job.stdout.splitlines()
    ]


@pytest.mark.parametrize(
    ("case", "queries"),
    [("scopes", 0), ("steps", 0), ("report", 0), ("stats", 7), ("own-backend", 1), ("tensors", 1)],
)
def test_nothing_happens_without_the_library(run, api, case, queries):
    job = run(api, case, preload=())
    assert (printed_stats(job), job.stderr, job.output.exists()) == ([None] * queries, "", False)


def test_scopes(run, api):
    row = device(run.unharmed(api, "scopes").report)
    now = {"(no scope)": 1, "outer": 2, "outer/inner": 4 + 8, "worker": 16, "never popped": 32}
    assert named(row["scopes"]) == in_bytes(now)
    assert named(row["scopes"], "at_peak") == in_bytes({**now, "outer": 2 + 64})
    assert (row["allocated"]["current"], row["allocated"]["peak"]) == (63 * MiB, 127 * MiB)


def test_steps(run, api):
    assert run.unharmed(api, "steps").report["process"]["steps"] == 7


def test_stats_are_exact_and_their_peaks_can_be_reset(run, api):
    job = run(api, "stats")
    levels = [(60, 60), (20, 60), (20, 20), (20, 24)]
    assert printed_stats(job) == [level * 2 for level in levels] + [None] * 3
    assert device(job.report)["reserved"]["peak"] == 60 * MiB


def test_a_report_on_request_is_replaced_by_the_final_one(run, api):
    job = run(api, "report")
    (early,) = (job.folder / "early").glob("*.json")
    assert [path.name for path in job.output.glob("*.json")] == [early.name]
    assert [
        (report["process"]["end"], device(report)["reserved"]["current"])
        for report in (json.loads(early.read_text()), job.report)
    ] == [("running", 2 * MiB), ("exit", 6 * MiB)]


def test_a_backend_of_ones_own(run, api):
    job = run(api, "own-backend")
    row = device(job.report, 3, "npu")
    assert printed_stats(job) == [(2, 10, 2, 10)]
    assert (row["reserved"]["current"], row["reserved"]["peak"]) == (2 * MiB, 10 * MiB)
    assert sorted(site["at_peak"] for site in row["sites"]) == [2 * MiB, 8 * MiB]
    assert all("own_backend" in site["frames"][0]["function"] for site in row["sites"])


def test_a_block_inside_a_tracked_one_is_a_tensor(run, api):
    job = run(api, "tensors")
    row = device(job.report)
    assert [stats[:3] for stats in printed_stats(job)] == [(65, 65, 3)]
    assert (row["reserved"]["current"], row["allocated"]["current"]) == (65 * MiB, 3 * MiB)
    (live,) = (site for site in row["tensor_sites"] if site["current"])
    assert live["current"] == 2 * MiB
    assert "tensors" in live["frames"][0]["function"]
    assert sum(scope["current"] for scope in row["scopes"]) == 3 * MiB


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_hostile_names_stay_text(run, locale):
    job = run(PROGRAMS / "api-c-pie", "named", *map(os.fsdecode, HOSTILE), env={"LC_ALL": locale})
    names = [name.decode(errors="backslashreplace") for name in HOSTILE]
    assert named(device(job.report)["scopes"]) == dict.fromkeys(names, 2 * MiB)
    assert {row["backend"] for row in job.report["devices"]} == {"cuda", *names}
    assert all(word in job.stderr for word in ("red", "bad", "lines"))
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\udc80-\udcff]|two\n", job.stderr)


def use_module(run, python, **options):
    script = Path(__file__).parent / "programs" / "use_module.py"
    env = {"PYTHONPATH": ROOT / "tools" / "python", "PYTHONDONTWRITEBYTECODE": 1}
    job = run(python, "-Werror", script, PROGRAMS / "libhelper.so", env=env, **options)
    seen = json.loads(job.stdout)
    always = {"before": None, "raised": True, "unchanged": True, "absent": [None] * 3}
    assert {key: seen.pop(key) for key in always} == always
    return job, seen


def test_the_module(run, python):
    job, seen = use_module(run, python)
    row = device(job.report)
    stats = in_bytes({"reserved": 17, "reserved_peak": 33, "allocated": 17, "allocated_peak": 33})
    stats["capacity"] = row["capacity"]
    assert seen == {"active": True, "stats": stats, "peak_after_reset": 17 * MiB}
    assert named(row["scopes"]) == in_bytes(
        {
            "(no scope)": 1,
            "layer": 2,
            "layer/layer": 2,
            "again/again": 4,
            r"nul\x00 lone\ud800 é": 8,
        }
    )
    assert job.report["process"]["steps"] == 3
    assert job.stderr.count(f"(pid {job.pid}") == 2


def test_the_module_without_the_library(run, python):
    job, seen = use_module(run, python, preload=())
    assert seen == {"active": False, "stats": None, "peak_after_reset": None}
    assert (job.stderr, job.output.exists()) == ("", False)
