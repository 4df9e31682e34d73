"""A search for a size that fits is no oom, and a failure that looks like one is not lost."""

import pytest
from integration.findings.test_full_card import check_everywhere, ooms
from support.harness import BUILD, GiB

pytestmark = pytest.mark.simulator

JOB = BUILD / "integration" / "findings" / "searches"
STATUSES = {"exit": 1, "_exit": 1, "quick_exit": 1, "abort": -6}


def does(run, words, **env):
    """The card has 16 GiB. See searches.c for the words."""
    env["LIBRARY"] = BUILD / "integration" / "findings" / "libcublas-own.so"
    return run(JOB, "does", words, env=env, status=STATUSES.get(words.split()[-1], 0))


def refused(run, job):
    return [(oom["bytes"] / GiB, oom["count"]) for oom in check_everywhere(run, job)]


@pytest.mark.parametrize("end", STATUSES)
def test_buffers_that_are_checked_afterwards(run, end):
    job = does(run, f"7 b10 c5 {end}")
    assert refused(run, job) == [(10, 1)]
    assert [site["current"] for site in ooms(job)[0]["live"]["sites"]] == [7 * GiB]


@pytest.mark.parametrize("stacks", [{}, {"MEMTRACK_STACKS": "off"}], ids=["stacks", "none"])
@pytest.mark.parametrize(
    ("words", "count"),
    [
        ("7 10 5 exit", 1),
        ("7 b10 c5 1 free free free exit", 1),
        ("7 10 5 launch exit", 1),
        ("launch 7 10 5 wait exit", 1),
        ("7 10 9.5 5 exit", 2),
    ],
)
def test_a_list_of_buffers_that_ends_the_job(run, words, count, stacks):
    assert refused(run, does(run, words, **stacks)) == [(10, count)]


@pytest.mark.parametrize(
    "words",
    [
        "20 10",
        "20 b10",
        "16 14.4 exit",
        "40 20 10 exit",
        "b40 20 10 abort",
        "24 20 16 12 exit",
        "L20 L10 exit",
        "20 10 launch wait exit",
        "20 b10 launch wait abort",
        "20 10 free 1 exit",
        "40 40 20 20 10 exit",
        pytest.param("20 10 sleep11 exit", marks=pytest.mark.slow),
    ],
)
def test_a_search_that_fits_whatever_the_end(run, words):
    assert refused(run, does(run, words)) == []


def test_a_search_in_doubt_raises_no_alert(run):
    assert "ran out" not in does(run, "20 10 sleep1").stderr


def test_a_search_in_doubt_hides_no_other_failure(run):
    job = does(run, "20 10 b30")
    assert refused(run, job) == [(30, 1)]
    assert [site["current"] for site in ooms(job)[0]["live"]["sites"]] == [10 * GiB]
    assert refused(run, does(run, "20 0.01 20 10")) == [(20, 1)]
    assert refused(run, does(run, "20 10 20")) == [(20, 1)]


def test_a_later_request_from_the_same_line_is_no_retry(run):
    assert refused(run, does(run, "20 sleep3 6")) == [(20, 1)]


@pytest.mark.parametrize(
    ("words", "stands"),
    [
        ("b0.4 48 free b0.2 24 free b0.1 12 exit", []),
        ("b0.4 c1 24 free free b0.2 c0.5 12 exit", []),
        ("b0.4 24 free b0.4 12", [(24, 1)]),
        ("b0.4 24 free b0.3 12", [(24, 1)]),
        ("b0.4 24 b0.2 12", [(24, 1)]),
    ],
)
def test_buffers_that_shrink_together(run, words, stands):
    assert refused(run, does(run, words)) == stands


@pytest.mark.parametrize(("threads", "give_up"), [(2, 0), (100, 0), (4, 1), (4, 3)])
def test_threads_in_one_search(run, threads, give_up):
    job = run(JOB, "threads", f"{threads} {give_up}")
    assert refused(run, job) == ([(80, 3 * give_up)] if give_up else [])


def test_a_thousand_threads_leave_room_for_another_site(run):
    found = ooms(run(JOB, "many_threads_fail"))
    assert [(oom["bytes"], oom["count"]) for oom in found] == [(30 * GiB, 1), (20 * GiB, 1000)]


def test_many_sizes_leave_room_for_another_site(run):
    job = does(run, " ".join(str(size) for size in range(20, 120)) + " b200 exit")
    assert refused(run, job) == [(200, 1), (20, 100)]
