"""Our files leave the job its disk, and the trace of a clean exit always says so."""

import subprocess

import pytest
from support.cases import EXIT_SKIP
from support.harness import BUILD, LIBRARY, KiB, MiB, device
from support.traces import COMMAND, JOB, check_traces_match_reports, is_summary, read, trace_of

pytestmark = pytest.mark.simulator

HOST = BUILD / "integration" / "output" / "disks"
PAIRS = 120_000
# The disk goes with the namespace, so what it holds is copied out.
SCRIPT = """
mkdir disk output && mount -t tmpfs -o "$0" none disk || exit 77
TMPDIR=$PWD/disk "$@"; status=$?
find disk -name '*memtrack*' -type f -exec cp {} output ';'
exit $status
"""


def on_disk(run, options, *command):
    if subprocess.run(["unshare", "-Urm", "true"]).returncode:
        pytest.skip("needs user namespaces")
    env = {"MEMTRACK_OUTPUT": None if command[0] == COMMAND else "disk"}
    job = run("unshare", "-Urm", "sh", "-c", SCRIPT, options, *command, env=env, timeout=60)
    assert not list(job.output.glob("*.tmp"))
    return job


def check_ended(path, allocations):
    report = read(path)
    assert (report["process"]["end"], report["exact"]) == ("exit", True)
    assert device(report)["reserved"]["peak"] == 60 * MiB
    assert device(report)["calls"]["alloc"] == 3 + allocations


def test_the_temporary_trace_leaves_room_for_a_checkpoint(run):
    job = on_disk(run, "size=1m", COMMAND, "run", HOST, "checkpoint")
    assert job.stderr.count("peak reserved 60.0 MiB") == 1
    assert "killed" not in job.stderr


@pytest.mark.parametrize("ranks", [8, 32])
def test_ranks_on_one_disk_share_the_allowance(run, ranks):
    traces = list(on_disk(run, "size=1m", HOST, "ranks", ranks).output.glob("*.mtrace"))
    assert len(traces) == ranks
    for path in traces:
        check_ended(path, 16_000)


def test_the_space_is_given_back_when_the_disk_gets_tight(run):
    job = on_disk(run, "size=16m", HOST, "tight_later")
    check_ended(*job.output.glob("*.mtrace"), PAIRS)
    assert "only a summary" in job.stderr or "cannot write the JSON" in job.stderr


def test_a_trace_is_ended_on_a_disk_that_the_job_has_filled(run):
    check_ended(*on_disk(run, "size=1m", HOST, "full_at_exit").output.glob("*.mtrace"), 5000)


def test_the_last_inodes_are_left_to_the_job(run):
    job = on_disk(run, "size=1m,nr_inodes=40", HOST, "many_files", 30)
    assert "No space left" in job.stderr and "peak reserved 60.0 MiB" in job.stderr


def test_a_trace_becomes_a_summary_with_no_inode_to_spare(run):
    job = on_disk(run, "size=1m,nr_inodes=41", HOST, "many_files", 0)
    (trace,) = job.output.glob("*.mtrace")
    assert is_summary(trace)
    check_ended(trace, PAIRS)


def test_a_summary_that_cannot_fit_still_ends_the_trace(run):
    report = read(trace_of(run(JOB, "long_names", env={"MEMTRACK_TRACE_MAX": "64KiB"})))
    assert (report["process"]["end"], report["exact"]) == ("exit", False)
    assert any("devices are left out" in note for note in report["notes"])


def test_a_quota_counts_as_the_size_of_the_disk(run):
    job = run(HOST, "long_run", preload=(HOST.with_name("libquota.so"), LIBRARY))
    assert trace_of(job).stat().st_size <= 128 * KiB
    assert "what memtrack leaves to the job" in job.stderr
    check_traces_match_reports(job)


@pytest.mark.parametrize("bound", [None, "64KiB"])
@pytest.mark.parametrize("way", ["chroot", "setuid"])
def test_the_trace_is_ended_after_the_job_gives_up_its_rights(run, way, bound):
    env = {"MEMTRACK_TRACE_MAX": bound, "MEMTRACK_REPORT": "report.txt", "SIM_BOOKS": None}
    job = run(HOST, "confined", way, env=env, status=None)
    if job.status == EXIT_SKIP:
        pytest.skip(job.stdout)
    report = read(trace_of(job))
    assert (job.status, report["process"]["end"]) == (0, "exit")
    assert is_summary(trace_of(job)) == bool(bound)
    assert device(report)["reserved"]["peak"] == 124 * MiB
    assert not list((job.folder / "jail").iterdir())
    if way == "chroot":
        assert device(job.report)["reserved"] == device(report)["reserved"]
        assert "124.0 MiB" in (job.folder / "report.txt").read_text()
    else:
        assert "Permission denied" in job.stderr and "124.0 MiB" in job.stderr
