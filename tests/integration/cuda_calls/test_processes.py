"""Only the process that owns the books reports them."""

import re

import pytest
from support.cases import (
    PROGRAMS,
    Holds,
    check_books,
    check_consistent,
    check_report,
    headlines,
    level,
    run_case,
    run_unharmed,
)
from support.harness import MiB, device

CONCURRENCY = PROGRAMS / "concurrency"


def printed_number(job, label):
    return int(re.search(rf"^{label}: (\d+)$", job.stderr, re.MULTILINE)[1])


@pytest.mark.parametrize("ring", [None, "64KiB"])
def test_children_forked_among_allocating_threads(run, ring):
    job = run_case(run, "concurrency fork_while_allocating", env={"MEMTRACK_RING": ring})
    pairs = printed_number(job, "pairs")
    assert len(job.reports) == len(headlines(job.stderr)) == 1
    check_report(job, Holds((4, 4), calls=(pairs + 4, pairs, 0)))


def test_child_forked_before_init_reports_for_itself(run):
    pairs = 3 * 65536 // 8  # more than three rings, however small an event is
    job = run_unharmed(run, CONCURRENCY, "fork_before_init", pairs, env={"MEMTRACK_RING": "64KiB"})
    child = printed_number(job, "child")
    (report,) = job.reports
    (headline,) = headlines(job.stderr)
    assert report["process"]["pid"] == child
    assert f"(pid {child}" in headline
    Holds((1, 1), calls=(pairs + 1, pairs, 0)).check(device(report))
    check_consistent(report)


def test_vfork_child_leaves_the_parents_books_alone(run):
    job = run_case(run, "concurrency vfork_and_exit")
    assert len(job.reports) == len(headlines(job.stderr)) == 1
    check_report(job, Holds((5, 5), calls=(2, 0, 0)))


def launch_four_ranks(run, variables="", **options):
    script = f'for r in 0 1 2 3; do {variables} RANK=$r "$0" rank $((r + 1)) & done; wait'
    job = run.unharmed("sh", "-c", script, CONCURRENCY, **options)
    reports = sorted(job.reports, key=lambda report: report["process"]["rank"])
    assert [report["process"]["rank"] for report in reports] == [0, 1, 2, 3]
    for size, report in enumerate(reports, start=1):
        assert level(device(report)["reserved"]) == (size * MiB, size * MiB)
        check_books(job, report)
    return job, reports


def test_ranks_report_and_their_launcher_and_helpers_do_not(run):
    job, _ = launch_four_ranks(run)
    assert len(headlines(job.stderr)) == 4


@pytest.mark.parametrize("path", ["report.txt", "report.%h.txt"])
def test_ranks_given_one_path_never_overwrite_each_other(run, path):
    job, reports = launch_four_ranks(run, env={"MEMTRACK_REPORT": path})
    text = "".join(file.read_text() for file in job.folder.glob("report*"))
    assert job.stderr == ""
    assert len(headlines(text)) == 4
    for size, report in enumerate(reports, start=1):
        assert re.search(rf"\(pid {report['process']['pid']}\b", text)
        assert f"peak reserved {size}.0 MiB" in text


@pytest.mark.simulator
def test_ranks_with_one_ordinal_are_told_apart_by_uuid(run):
    _, reports = launch_four_ranks(run, "CUDA_VISIBLE_DEVICES=$r")
    assert [device(report, 0)["uuid"][:6] for report in reports] == [f"GPU-a{r}" for r in range(4)]
