"""A finished trace gives the report that its process wrote."""

import shutil

import pytest
from support.cases import PROGRAMS
from support.traces import JOB, check_traces_match_reports, is_summary, read, trace_of


@pytest.mark.parametrize(
    "words",
    [
        "blocks plain",
        "blocks odd_sizes",
        "blocks managed",
        "blocks pinned",
        "blocks out_of_memory",
        "blocks each_device",
        "blocks set_rank_late",
        "blocks change_folder /",
        "contexts reset",
        "graphs auto_free",
        "pools reuse_then_trim",
        "vmm references",
        "concurrency fork_while_allocating",
        "concurrency fork_before_init 20000",
        "concurrency flood 20000",
        pytest.param("concurrency stalled_free", marks=pytest.mark.simulator),
        pytest.param("vmm fill_until_refused", marks=pytest.mark.simulator),
    ],
)
def test_a_trace_replays_to_the_report_at_exit(run, words):
    program, *arguments = words.split()
    job = run(PROGRAMS / program, *arguments)
    check_traces_match_reports(job)
    assert not any(map(is_summary, job.output.glob("*.mtrace")))


def test_thousands_of_sites_replay(run):
    check_traces_match_reports(run(JOB, "many_sites"))


def test_a_trace_opens_with_the_jobs_binaries_gone(run, tmp_path):
    program = shutil.copy(PROGRAMS / "blocks", tmp_path / "copy")
    job = run(program, "plain")
    program.unlink()
    check_traces_match_reports(job)
    (row,) = read(trace_of(job), with_libdw=True)["devices"]
    ours = [frame for frame in row["sites"][0]["frames"] if frame["module"] == str(program)]
    assert "main" in {frame["function"] for frame in ours}
    assert {frame["file"] for frame in ours} == {None}
