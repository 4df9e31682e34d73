"""A library under RTLD_DEEPBIND is counted. One under dlmopen cannot be, and the report says so."""

import subprocess
from signal import SIGTERM

import pytest
from support.cases import Holds, check_report
from support.harness import BUILD, LIBRARY, MiB, device

FOLDER = BUILD / "safety" / "loader"
ALL_OF_IT = Holds((100, 100), calls=(5, 0, 0))


def opener(run, way, library, *function, **options):
    return run.unharmed(FOLDER / "opener", way, FOLDER / f"{library}.so", *function, **options)


def passes(job, bound):
    words = [BUILD / "memtrack", "check", "--max-reserved", bound, job.output]
    return subprocess.run(words, capture_output=True).returncode == 0


def check_inexact(job, cause):
    assert not job.report["exact"]
    assert cause in str(job.report["notes"]) and cause in job.stderr
    assert not passes(job, "1GiB")


@pytest.mark.parametrize("way", ["deep", "deep_by_dlmopen"])
@pytest.mark.parametrize("library", ["apart-lazy", "apart-now", "apart-no-plt", "dependent"])
def test_deep_binding_is_counted(run, way, library):
    check_report(opener(run, way, library, "work"), ALL_OF_IT)


def test_check_holds_it_to_a_bound(run):
    job = opener(run, "deep", "apart-lazy", "work")
    assert (passes(job, "10MiB"), passes(job, "100MiB")) == (False, True)


@pytest.mark.parametrize("way", ["deep", "deep_on_a_thread"])
def test_a_constructor_that_ran_unseen_makes_it_inexact(run, way):
    """Only the start-up code of some new library tells that a dlopen is about to run them."""
    preload = LIBRARY, "libcuda.so.1"
    job = opener(run, way, "apart-no-start-files", "work", preload=preload)
    assert device(job.report)["reserved"]["peak"] == 99 * MiB
    check_inexact(job, "RTLD_DEEPBIND")


@pytest.mark.parametrize("way", ["", "_on_a_thread", "_then__exit", "_then_exec", "_then_signal"])
def test_so_does_one_that_is_never_looked_into(run, way):
    preload = LIBRARY, "libcuda.so.1", FOLDER / "apart-now.so"
    status = -SIGTERM if "signal" in way else 0
    job = opener(run, f"deep{way}", "apart-no-start-files", preload=preload, status=status)
    check_inexact(job, "RTLD_DEEPBIND")


def test_a_signal_that_it_passes_on_ends_the_process(run):
    job = opener(run, "deep", "apart-lazy", "pass_on_a_signal", status=-SIGTERM)
    assert job.report["process"]["end"] == "signal"


@pytest.mark.parametrize("function", [(), ("work",)], ids=["constructor", "function"])
@pytest.mark.parametrize("way", ["namespace", "namespace_closed"])
def test_a_driver_in_another_namespace_makes_it_inexact(run, way, function):
    check_inexact(opener(run, way, "apart-lazy", *function), "dlmopen")


def test_a_namespace_with_no_driver_leaves_it_exact(run):
    check_report(opener(run, "namespace_beside_work", "apart-lazy", "work"), ALL_OF_IT)
