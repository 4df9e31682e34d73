"""The memtrack_limit marker, in a pytest of its own on the simulator."""

import re
import sys
from xml.etree import ElementTree

import pytest
from integration.install.installing import PROGRAMS
from support.harness import CACHE, ROOT, Runner
from support.late import module_in
from support.pytorch import run_pytorch

MARKED = PROGRAMS / "marked.py"
PLUGIN = {"PYTHONPATH": f"{ROOT}/tools/python:{CACHE}/pytest", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}


def run_marked(run, *options, file=MARKED, status=1, packages=None, **settings):
    """The job, and {test: (outcome, text)}. With `packages` there is no preload."""
    env = {**PLUGIN, "MEMTRACK_OUTPUT": None, "SIM_DEVICES": 2}
    if packages:
        env["PYTHONPATH"], settings["preload"] = f"{packages}:{CACHE}/pytest:{CACHE}/xdist", ()
    command = [sys.executable, "-m", "pytest", "-p", "memtrack.pytest_plugin", "--noconftest"]
    job = run(*command, "--junitxml=out.xml", file, *options, env=env, status=status, **settings)
    return job, {
        case.get("name"): (case[0].tag, case[0].text) if len(case) else ("passed", "")
        for case in ElementTree.parse(job.folder / "out.xml").iter("testcase")
    }


@pytest.fixture(scope="module", params=["preloaded", "started"])
def session(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    packages = module_in(folder) if request.param == "started" else None
    return run_marked(Runner(folder), packages=packages)


@pytest.fixture
def failure(session):
    def text_of(name):
        outcome, text = session[1][name]
        assert outcome == "failure"
        return text

    return text_of


def holders(text, file=MARKED):
    """The size of each row, and the comment on the line that it names."""
    source = file.read_text().splitlines()
    rows = re.findall(rf"([\d.]+) MiB +\d+% .* {file.name}:(\d+)", text)
    return [(float(size), source[int(line) - 1].split("# ")[-1]) for size, line in rows]


@pytest.mark.parametrize("name", ["test_unmarked", "test_at_the_limit", "test_overrides"])
def test_an_earlier_tests_peak_does_not_count(session, name):
    assert session[1][name] == ("passed", "")


def test_the_lines_are_those_at_the_tests_own_peak(failure):
    text = failure("test_over")
    assert "cuda:0 peak allocated 120.0 MiB is over the limit of 100.0 MiB by 20.0 MiB" in text
    assert holders(text) == [(80, "first"), (40, "second")]


def test_what_was_live_before_counts(failure):
    text = failure("test_with_a_fixture")
    assert "It began at 64.0 MiB" in text
    assert holders(text) == [(64, "weights")]


def test_every_device_is_watched(failure):
    assert re.findall(r"cuda:\d peak \w+ \S+", failure("test_second_device")) == [
        "cuda:1 peak allocated 16.0"
    ]


def test_reserved_has_a_limit_of_its_own(failure):
    text = failure("test_reserved")
    assert "peak reserved 64.0 MiB is over the limit of 32.0 MiB" in text
    assert "peak allocated" not in text


def test_stacked_markers_keep_both_limits(failure):
    assert "over the limit of 8.0 MiB" in failure("test_stacked")


def test_every_thread_counts(failure):
    assert holders(failure("test_threads")) == [(12, "each thread")]


def test_a_forked_child_starts_afresh(failure):
    assert failure("test_forks").startswith("cuda:0 peak allocated 16.0 MiB")


def test_a_second_watch_is_refused_and_leaves_the_first_alone(session, failure):
    assert "peak allocated 16.0 MiB" in failure("test_runs_another")
    assert "another marked test is running" in session[0].stdout


def test_a_tests_own_failure_comes_first(session, failure):
    assert "its own fault" in failure("test_fails_by_itself")
    assert re.search("- memtrack_limit -+\ncuda:0 peak allocated 16.0 MiB", session[0].stdout)


def test_it_works_with_xfail_and_unittest(session, failure):
    assert session[1]["test_known_to_be_over"][0] == "skipped"
    assert "peak allocated 16.0 MiB" in failure("test_inherits")


@pytest.mark.parametrize(
    ("size", "read_as"),
    [
        ("1.5m", "1.5 MiB"),
        ("2MB", "1.9 MiB"),
        ("3 KiB", "3.0 KiB"),
        (1000, "1000 B"),
        (1572864.0, "1.5 MiB"),
    ],
)
def test_sizes_are_read_as_people_type_them(failure, size, read_as):
    assert f"over the limit of {read_as} by" in failure(f"test_size[{size}]")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("word", "'lots' is not a size"),
        ("comma", "'1,5G' is not a size"),
        ("negative", "-1 is not a size"),
        ("nothing", "no limit is given"),
        ("two", "one limit on allocated"),
        ("keyword", "unknown argument 'reserve'"),
    ],
)
def test_a_bad_marker_fails_its_test(failure, name, cause):
    assert cause in failure(f"test_bad[{name}]")


def test_a_pass_on_no_evidence_is_a_warning(run, session):
    assert session[1]["test_no_device"][0] == "passed"
    assert session[0].stdout.count("has used no device") == 1
    job, tests = run_marked(run, "-k", "no_device", "-Werror")
    assert "has used no device" in tests["test_no_device"][1]
    assert job.stderr == ""


@pytest.mark.simulator
def test_a_limit_is_not_passed_on_inexact_totals(run):
    file = PROGRAMS / "marked_inexact.py"
    outcome, text = run_marked(run, file=file)[1]["test_unseen"]
    assert outcome == "failure" and "inexact" in text and "cuMemAlloc" in text
    job, _ = run_marked(run, "--memtrack-inexact=warn", file=file, status=0)
    assert "UncheckedLimit" in job.stdout


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        (["--memtrack-missing=fail"], "failure"),
        (["--memtrack-missing=skip"], "skipped"),
        (["--memtrack-missing=run"], "passed"),
    ],
)
def test_without_the_library(run, options, outcome):
    _, tests = run_marked(run, "-k", "unmarked or at_the_limit", *options, preload=(), status=None)
    assert (tests["test_unmarked"][0], tests["test_at_the_limit"][0]) == ("passed", outcome)
    assert outcome == "passed" or "LD_PRELOAD=$(memtrack lib)" in tests["test_at_the_limit"][1]


def test_with_no_preload_there_is_no_report_at_exit(run, tmp_path):
    job, tests = run_marked(
        run, "-k", "unmarked or at_the_limit", status=0, packages=module_in(tmp_path)
    )
    assert (tests["test_at_the_limit"], job.stderr) == (("passed", ""), "")


def test_only_a_marked_test_needs_it_to_start(run, tmp_path):
    packages = module_in(tmp_path, library=None)
    _, tests = run_marked(run, "-k", "unmarked or at_the_limit", packages=packages)
    assert tests["test_unmarked"][0] == "passed"
    assert "memtrack cannot start: libmemtrack.so is neither in" in tests["test_at_the_limit"][1]


@pytest.mark.slow
@pytest.mark.parametrize("option", ["-q", "-pxdist -n1", "-pleaving_tensors", "--memtrack-kept=0"])
def test_a_test_that_leaves_tensors_behind_fails(run, tmp_path, option):
    failed = {"test_leaks", "test_over_its_allowance", "test_fails_by_itself"}
    failed |= {"test_unmarked"} if "kept" in option else set()
    script, main = PROGRAMS / "leaving_tensors.py", CACHE / "pytest/pytest/__main__.py"
    env = {**PLUGIN, "PYTHONPATH": f"{module_in(tmp_path)}:{CACHE}/pytest:{CACHE}/xdist:{PROGRAMS}"}
    words = ["-p", "memtrack.pytest_plugin", "--noconftest", "-rf", script, *option.split()]
    said = run_pytorch(run, main, *words, env=env, preload=(), status=1).stdout
    assert set(re.findall(r"^FAILED \S+::(\w+)", said, re.M)) == failed
    assert (
        f"{len(failed)} failed, {11 - len(failed)} passed, 1 xfailed" in said
        and " error" not in said
    )
    assert ("UncheckedLimit" in said) == ("leaving" in option)
    assert "The test left 6.0 MiB behind, which is over the limit of 0 B." in said
    assert re.search(rf"6.0 MiB +megabytes +{script.name}:\d+ +1\n", said)
    assert re.search(r"Held by \S*CACHE\['last'\]", said)


@pytest.mark.slow
def test_pytorchs_tensors_count_and_its_cache_does_not(run):
    script = PROGRAMS / "marked_torch.py"
    said = run_pytorch(run, script, env=PLUGIN, status=1).stdout
    assert "1 failed, 1 passed" in said and "AssertionError" not in said
    assert "peak allocated 128.0 MiB is over the limit of 100.0 MiB" in said
    failures = said.split("short test summary")[0]  # which repeats them where CI is set
    assert holders(failures, script) == [(96, "big"), (32, "small")]
