"""No hook waits for a lock of the loader's, whoever holds it and for however long."""

from signal import SIGTERM

import pytest
from integration.native_stacks.conftest import unwinder  # noqa: F401
from integration.native_stacks.sites import PROGRAMS, functions, site
from support.cases import check_books, check_consistent
from support.harness import BUILD, MiB, device

HOST = BUILD / "safety" / "loader" / "locks"
PLUGIN = PROGRAMS / "twin-one.so"

pytestmark = pytest.mark.simulator  # a real driver loads libraries of its own


@pytest.fixture
def host(run, unwinder):  # noqa: F811
    def run_case(case):
        job = run.unharmed(HOST, case, PLUGIN, env=unwinder, timeout=60)
        (report,) = job.reports
        check_consistent(report)
        check_books(job, report)
        return job, device(report)["reserved"]["peak"] / MiB

    return run_case


@pytest.mark.parametrize(
    ("case", "mebibytes"),
    [
        ("beside_a_holder", 1 + 2 + 4 + 8),
        ("in_the_callback", 2 * (1 + 2)),
        ("in_a_forked_child", 1 + 2),
        ("beside_a_stuck_dlopen", 1 + 2),
    ],
)
def test_the_job_ends_and_is_counted(host, case, mebibytes):
    assert host(case)[1] == mebibytes


def test_stacks_are_whole_without_the_lock(run):
    job = run(HOST, "beside_a_holder", PLUGIN, timeout=60)
    assert functions(site(job, 4), PLUGIN, HOST)[:3] == ["inner_one", "ask", "beside_a_holder"]


def test_our_threads_start_once_the_loader_is_free(run):
    report = run(HOST, "signalled_afterwards", PLUGIN, status=-SIGTERM, timeout=60).report
    assert (report["process"]["end"], device(report)["reserved"]["peak"]) == ("signal", 7 * MiB)


def test_libraries_may_come_and_go_meanwhile(host):
    assert host("while_libraries_come_and_go")[1] >= 300 * 2
