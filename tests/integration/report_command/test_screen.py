"""The default text is one screen with one table, and --full has the rest."""

import pytest
from support.harness import BUILD, KiB, MiB
from support.screen import check_screen, screen_of

pytestmark = pytest.mark.simulator

JOB = BUILD / "integration" / "report_command" / "job"
POINTER = "memtrack report --full"
CONTEXT = (400 * MiB, "context and kernels (from the nearest sample)")


def test_a_programs_lines_have_a_row_each(memtrack, record, line_of):
    trace = record("device 0 weights 300 batch 100 release 0")
    rows = check_screen(memtrack("report", trace).stdout)
    assert rows == [
        (300 * MiB, f"job weights job.c:{line_of('weights')} < main"),
        (100 * MiB, f"job batch job.c:{line_of('batch')} < main"),
        CONTEXT,
    ]


def test_a_small_line_is_counted_with_a_larger_one_and_named_in_full(memtrack, record, line_of):
    trace = record("device 0 batch 2 weights 1000")
    rows = check_screen(memtrack("report", trace).stdout)
    line = f"job weights job.c:{line_of('weights')} < main and 1 other line"
    assert rows == [(1002 * MiB, line), CONTEXT]
    assert "2.0 MiB   0%  batch" in memtrack("report", "--full", trace).stdout


def test_a_tiny_job_has_its_rows(run):
    job = run(BUILD / "integration" / "driver_memory" / "odd_blocks", "script", f"{KiB}x3")
    sizes = {words.split()[0]: size for size, words in check_screen(job.stderr)}
    assert sizes == {"odd_blocks": 3 * KiB, "rounding": 2 * MiB, "context": 400 * MiB}


def test_the_table_is_of_the_fatal_failure_and_comes_once(run):
    job = run(JOB, "device", 0, "batch", 900, "release", 0, "weights", 60, "refused", 999999)
    text = screen_of(job.stderr)
    assert text.startswith("memtrack: job ran out of memory on cuda:0, asking for 976.6 GiB\n")
    assert check_screen(text)[0] == (60 * MiB, "job weights job < main")
    assert job.stderr.count("60.0 MiB    job") == 1 and "peak reserved 900.0 MiB" in text
    assert "Live then" in job.full_text and "900.0 MiB 100%  batch" in job.full_text


def test_the_heading_of_a_failure_keeps_the_pid_and_the_rank(run):
    job = run(JOB, "device", 0, "refused", 999999, env={"RANK": 12})
    assert f"(pid {job.pid}, rank 12)" in screen_of(job.stderr).splitlines()[1]


def test_each_device_has_one_table(memtrack, record):
    text = memtrack("report", record("device 0 weights 30 device 1 batch 50")).stdout
    first, second = text.split("\ncuda:1")
    assert check_screen(first)[0][0] == 30 * MiB and check_screen(second)[0][0] == 50 * MiB


@pytest.mark.parametrize("keeps_trace", [True, False])
def test_the_full_text_is_offered_only_with_a_trace(run, memtrack, tmp_path, keeps_trace):
    words = [JOB, "device", 0, "weights", 8, "release", 0]
    preloaded = run(*words, env={} if keeps_trace else {"MEMTRACK_OUTPUT": None})
    launched = memtrack("run", *["--output", tmp_path / "kept"] * keeps_trace, "--", *words)
    for job in (preloaded, launched):
        assert check_screen(job.stderr) and (POINTER in job.stderr) == keeps_trace


def test_a_chosen_moment_keeps_its_detail(memtrack, record):
    text = memtrack("report", "--at", "peak", record("device 0 batch 2 weights 1000")).stdout
    assert "2.0 MiB   0%  batch" in text and "Context (" in text and POINTER not in text


def test_of_several_ranks_the_one_that_ran_out_is_told_and_pointed_to(memtrack, record):
    record("device 0 refused 999999 weights 900 churn 50 release 0 batch 8 release 0", RANK=0)
    ended = record("device 1 weights 60 refused 888888", RANK=1)
    text = memtrack("report", ended.parent).stdout
    assert "\noom in rank 1, which it never got past\n  Cause  " in text
    assert text.count("\noom in") == 1 and text.count("\n  Fix    ") == 1
    assert "868.1 GiB" in text and "See rank 1." in text
    assert text.endswith(f"memtrack report {ended}\n")
    full = memtrack("report", "--full", ended.parent).stdout
    assert "\noom in rank 0\n" in full and full.count("When most was in use") == 2


def test_a_small_difference_between_ranks_is_left_to_the_full_text(memtrack, record):
    record("device 0 weights 100 release 0", RANK=0)
    folder = record("device 1 batch 2 weights 1000", RANK=1).parent
    text, full = (memtrack("report", *flags, folder).stdout for flags in ([], ["--full"]))
    assert "+900.0 MiB" in text and "+2.0 MiB" not in text and "+2.0 MiB" in full
