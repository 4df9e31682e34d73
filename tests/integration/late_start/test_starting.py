"""memtrack.start(), in a process with no preload."""

import json
import os
import shutil
import signal
import tempfile

import pytest
from integration.python.conftest import DOWNLOADED, interpreter
from support.cases import Holds, check_report, level
from support.harness import BUILD, CACHE, LIBRARY, ROOT, SIM, MiB, device, require
from support.late import module_in

pytestmark = pytest.mark.simulator

OURS, APART = BUILD / "integration" / "late_start", BUILD / "safety" / "loader"
MODES = {"lazy": os.RTLD_LAZY, "global": os.RTLD_GLOBAL, "deep": os.RTLD_DEEPBIND}
LIBRARIES = ["apart-lazy", "apart-now", "apart-no-plt", "dependent"]


@pytest.mark.parametrize("version", ["own", *DOWNLOADED])
def test_it_is_exact_and_a_second_start_does_nothing(late, packages, version):
    job = late("starts.py", "plainly", python=interpreter(version))
    assert json.loads(job.stdout) == [False, True, 7 * MiB, f"{packages}/memtrack/libmemtrack.so"]
    check_report(job, Holds((7, 7), calls=(2, 0, 0)))
    assert job.report["process"]["command"][1].endswith("starts.py")
    assert job.stderr.count("memtrack:") == 1


def test_it_does_nothing_under_a_preload(late):
    job = late("starts.py", "plainly", preload=[LIBRARY])
    assert json.loads(job.stdout) == [True, True, 7 * MiB, str(LIBRARY)]
    check_report(job, Holds((7, 7), calls=(2, 0, 0)))


def test_threads_may_all_start_it(late):
    check_report(late("starts.py", "on_many_threads"), Holds((7, 7), calls=(1, 0, 0)))


def test_a_checkouts_module_finds_its_build(late, tmp_path):
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT / "tools/python", checkout / "tools/python")
    (checkout / "build").symlink_to(BUILD)
    job = late("starts.py", "plainly", packages=checkout / "tools/python")
    assert json.loads(job.stdout)[2:] == [7 * MiB, f"{checkout}/build/libmemtrack.so"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("library", LIBRARIES)
def test_a_later_library_counts_from_its_constructor_on(late, library, mode):
    job = late("starts.py", "before_loading", APART / f"{library}.so", MODES[mode])
    check_report(job, Holds((100, 100), calls=(5, 0, 0)))


def test_from_c(run):
    """Each library takes 100 MiB, of which the earlier one's constructor has taken 1."""
    libraries = LIBRARY, APART / "apart-lazy.so", APART / "apart-now.so"
    runtime = os.environ.get("TEST_RUNTIME", "").split()  # a sanitizer's
    job = run(OURS / "starter", *libraries, preload=runtime)
    assert device(job.report)["reserved"]["current"] == 199 * MiB


def test_a_later_library_counts_with_the_driver_ahead_of_us(late):
    job = late("starts.py", "before_loading", APART / "apart-lazy.so", 0, preload=["libcuda.so.1"])
    check_report(job, Holds((100, 100), calls=(5, 0, 0)))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("library", LIBRARIES)
def test_an_earlier_one_counts_from_then_on_and_the_report_says_so(late, library, mode):
    job = late("starts.py", "after_loading", APART / f"{library}.so", MODES[mode])
    assert device(job.report)["reserved"]["current"] == 99 * MiB
    assert not job.report["exact"] and "after CUDA had started" in job.stderr


@pytest.mark.parametrize("version", ["own", *DOWNLOADED])
def test_functions_that_ctypes_has_looked_up_already(late, version):
    job = late("starts.py", "after_looking_up", python=interpreter(version))
    check_report(job, Holds((3, 3), calls=(2, 0, 0)))
    assert job.report["notes"] == []


def test_a_function_of_ctypes_is_known_by_its_address_and_not_its_name(late):
    check_report(late("starts.py", "after_renaming"), Holds((3, 3), calls=(1, 0, 0)))


def test_a_library_that_ctypes_has_closed_is_not_touched(late):
    job = late("starts.py", "after_closing", APART / "apart-now.so", env={"MALLOC_PERTURB_": 165})
    assert device(job.report)["reserved"]["current"] == 3 * MiB


def test_a_runtime_that_has_found_the_driver_already(late):
    job = late("starts.py", "after_the_runtime_began", SIM / "libcudart.so.13")
    assert device(job.report)["reserved"]["current"] == 6 * MiB
    assert job.report["exact"] and "after CUDA was initialised" in job.stderr


@pytest.mark.slow
@pytest.mark.parametrize("release", [11, 12, 13])
def test_nvidias_runtime_keeps_the_drivers_functions_where_we_look(late, release):
    folder = require(CACHE / f"cuda{release}" / ".installed", "nvidia").parent
    (runtime,) = folder.rglob("libcudart.so.*")
    (driver,) = require(CACHE / "driver13" / ".installed", "nvidia").parent.rglob("libcuda.so.1")
    job = late(
        "starts.py", "beside_saved_pointers", runtime, env={"LD_LIBRARY_PATH": driver.parent}
    )
    before, after = json.loads(job.stdout)
    assert (before > 0, after) == (True, 0)


@pytest.mark.parametrize(
    ("how", "status", "end"),
    [
        ("_exit", 3, "exit"),
        ("exec", 0, "exec"),
        ("signal", -signal.SIGTERM, "signal"),
        ("default_again", -signal.SIGTERM, "signal"),
    ],
)
def test_every_end_has_its_report(late, how, status, end):
    report = late("starts.py", "then_end", how, status=status).report
    assert (report["process"]["end"], device(report)["reserved"]["current"]) == (end, 5 * MiB)


def test_the_report_waits_for_an_earlier_librarys_destructor(late):
    job = late("starts.py", "after_loading", OURS / "tidy.so", 0)
    row = device(job.report)
    assert (level(row["reserved"]), job.report["findings"]) == ((0, 8 * MiB), [])


@pytest.mark.parametrize("folder", ["plain", "with a space", "a:colon$"])
def test_children_are_tracked(late, tmp_path, folder):
    (link := tmp_path / "link").symlink_to(module_in(tmp_path / folder))
    with tempfile.TemporaryDirectory() as scratch:  # short enough for a socket's name
        job = late("starts.py", "with_children", packages=link, env={"TMPDIR": scratch})
        assert os.listdir(scratch) == []
    assert sorted(device(r)["reserved"]["peak"] // MiB for r in job.reports) == [1, 2, 3, 4]


def test_so_they_are_if_the_pytest_plugin_was_first(late):
    assert len(late("starts.py", "after_the_plugin").reports) == 4


def test_another_preload_stays_for_the_children(late, packages):
    job = late("starts.py", "plainly", preload=["libm.so.6"])
    assert json.loads(job.stdout)[3] == f"libm.so.6:{packages}/memtrack/libmemtrack.so"


def check_refused(job, cause):
    message, is_unchanged, live = json.loads(job.stdout)
    assert message.startswith("memtrack cannot start: ") and cause in message
    assert (is_unchanged, live, job.stderr, job.output.exists()) == (True, [], "", False)


@pytest.mark.parametrize(
    ("library", "cause"),
    [(None, "run make"), (__file__, "invalid ELF header"), (OURS / "thread_local.so", "is older")],
    ids=["missing", "damaged", "older"],
)
def test_without_a_good_library(late, tmp_path, library, cause):
    check_refused(
        late("starts.py", "in_vain", packages=module_in(tmp_path / "own", library)), cause
    )


def test_with_no_room_for_its_thread_local_variables(late, tmp_path):
    copies = [shutil.copy(OURS / "thread_local.so", tmp_path / f"{n}.so") for n in range(40)]
    check_refused(late("starts.py", "in_vain", *copies), "static TLS block; restart")


def test_where_pages_cannot_be_made_writable(late):
    check_refused(late("starts.py", "in_vain", preload=[OURS / "no_mprotect.so"]), "mprotect")
