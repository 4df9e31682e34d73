"""Python stacks, held to each interpreter's own tracebacks and headers."""

import json
import subprocess
from collections import Counter
from itertools import groupby
from pathlib import Path

import pytest
from support.harness import BUILD, CACHE, ROOT, MiB, device, require

SOURCES = Path(__file__).parent / "programs"
PROGRAMS = BUILD / "integration" / "python"
MARKER = ("...", None, None)


def run_case(run, python, case, **env):
    return run(python, SOURCES / "stacks.py", PROGRAMS / "libhelper.so", case, env=env, timeout=60)


def python_part(site):
    frames = (frame for frame in site["frames"] if frame["module"] is None)
    return tuple((frame["function"], frame["file"], frame["line"] or None) for frame in frames)


def sites(job):
    return [site for site in device(job.report)["sites"] if site["current"]]


def reported(job):
    """{Python stack: live bytes}"""
    found = Counter()
    for site in sites(job):
        found[python_part(site)] += site["current"]
    return found


def expected(job, adjust=tuple):
    found = Counter()
    for size, stack in map(json.loads, job.stdout.splitlines()):
        found[adjust([tuple(frame) for frame in stack])] += size
    assert found, job.stderr
    return found


def functions(site):
    return [frame["function"] for frame in site["frames"]]


def check_offsets(version, prefix, folder, *flags):
    sources = [SOURCES / "check_layout.h", ROOT / "shim/stacks/python/layout.c"]
    flags = [*flags, "-I", ROOT, "-isystem", prefix / "include" / f"python{version}"]
    subprocess.run(["cc", *flags, "-x", "c", *sources, "-o", folder / "check"], check=True)
    return subprocess.check_output(folder / "check", text=True)


def test_offsets_are_those_of_the_headers(installation, tmp_path):
    assert check_offsets(*installation, tmp_path) == f"{installation[0]}: 0 mistakes\n"


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.14", "3.15"])
def test_free_threaded_offsets_from_the_usual_headers(version, tmp_path):
    """For 3.15t, which conda-forge lacks. 3.14t, which it has, shows that the way is sound."""
    prefix = require(CACHE / f"python{version}", "pythons")
    said = check_offsets(version, prefix, tmp_path, "-DPy_GIL_DISABLED=1")
    assert said == f"{version}t: 0 mistakes\n"


@pytest.mark.parametrize(
    "case", ["nested", "generators", "incomplete", "callbacks", "short_lived", "threads", "mutex"]
)
def test_stacks_equal_the_traceback(run, python, case):
    job = run_case(run, python, case)
    assert reported(job) == expected(job)
    assert job.report["exact"]


@pytest.mark.parametrize("case", ["renamed", "displaced"])
def test_what_is_remembered_of_a_code_object_does_not_go_stale(run, python, case):
    job = run_case(run, python, case)
    assert reported(job) == expected(job)


def test_names_are_decoded(run, python):
    def as_reported(text):
        raw = text.replace("\ud800", "\ufffd").encode(errors="surrogateescape")
        return raw.decode(errors="backslashreplace")

    job = run_case(run, python, "names", PYTHONUTF8="1")
    assert reported(job) == expected(
        job, lambda stack: tuple((as_reported(a), as_reported(b), line) for a, b, line in stack)
    )


def test_python_frames_lie_between_native_ones_in_call_order(run, python):
    (site,) = sites(run_case(run, python, "callbacks"))
    ours = (
        frame["function"].rsplit(".", 1)[-1]
        for frame in site["frames"]
        if frame["module"] is None or "libhelper" in frame["module"]
    )
    assert [name for name, _ in groupby(ours)] == [
        *("helper_allocate", "allocate", "<lambda>", "second"),
        *("helper_call", "call_through_c", "first"),
        *("helper_call", "call_through_c", "generator", "callbacks", "<module>"),
    ]
    assert "_PyEval_EvalFrameDefault" not in functions(site)


@pytest.mark.parametrize("depth", [None, 10, 11])
def test_a_deep_stack_loses_its_middle(run, python, depth):
    most = depth or 128

    def shorten(stack):
        if len(stack) <= most:
            return tuple(stack)
        return (*stack[: most - most // 2], MARKER, *stack[-(most // 2) :])

    job = run_case(run, python, "deep", MEMTRACK_DEPTH=depth)
    assert reported(job) == expected(job, shorten)
    assert any(MARKER in stack for stack in reported(job))


def test_python_stacks_alone(run, python):
    job = run_case(run, python, "callbacks", MEMTRACK_STACKS="python")
    assert reported(job) == expected(job)
    assert {frame["module"] for site in sites(job) for frame in site["frames"]} == {None}


@pytest.mark.parametrize("setting", ["native", "off"])
def test_python_stacks_turned_off(run, python, setting):
    job = run_case(run, python, "nested", MEMTRACK_STACKS=setting)
    assert reported(job) == expected(job, lambda stack: ())


def test_native_frames_where_there_are_no_python_ones(run, python):
    job = run_case(run, python, "outside_python", PYTHONMALLOC="debug")
    assert reported(job) == expected(job) + Counter({(): 3 * MiB})
    by_size = {site["current"]: functions(site) for site in sites(job)}
    assert "on_c_thread" in by_size[MiB]
    assert "in_exit_handler" in by_size[2 * MiB]


def test_daemon_threads_allocate_during_shutdown(run, python):
    for _ in range(5):
        job = run_case(run, python, "daemons", PYTHONMALLOC="debug")
        assert expected(job).items() <= reported(job).items()
        churning = [s for s in device(job.report)["sites"] if "helper_churn" in functions(s)]
        assert {bool(python_part(site)) for site in churning} >= {True}


def test_tensors_that_wait_for_the_collector(run, python):
    def waits(case):
        return [f for f in run_case(run, python, case).report["findings"] if f["kind"] == "gc"]

    (finding,) = waits("cycles")
    assert finding["bytes"] == 3 * 4 * MiB
    assert "117 tensors in 39 collections" in finding["message"]
    assert waits("no_cycles") == []


def test_python_loaded_late_and_locally_then_restarted_and_closed(run, embeddable):
    version, prefix = embeddable
    source = "import sys\ndef {0}():\n    sys.allocate()\n{0}()"
    job = run.unharmed(
        PROGRAMS / "embedder",
        prefix / "lib" / f"libpython{version}.so",
        *map(source.format, ["one", "two"]),
        env={"PYTHONHOME": prefix},
    )
    outermost = ("<module>", "<string>", 4)
    assert reported(job) == {
        (): 3 * MiB,
        (("one", "<string>", 3), outermost): 4 * MiB,
        (("two", "<string>", 3), outermost): 8 * MiB,
    }


@pytest.mark.parametrize(("build", "version"), [("future", "3.99"), ("other-layout", "3.12")])
def test_an_unknown_build_gives_native_stacks_and_a_note(run, build, version):
    job = run.unharmed(PROGRAMS / f"stranger-{build}")
    assert reported(job) == {(): 3 * MiB}
    assert all(site["frames"] for site in sites(job))
    assert len([note for note in job.report["notes"] if f"Python {version}" in note]) == 1
    assert job.report["exact"]
