"""The environment variables, and what a report says about its process."""

import json
import re
import socket
import stat
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from support.cases import PLAIN, PROGRAMS, check_report, check_silent, headlines
from support.harness import ROOT, MiB, device

BLOCKS = PROGRAMS / "blocks"
HOST = socket.gethostname()
RANK_VARIABLES = [
    "RANK",
    "PADDLE_GLOBAL_RANK",
    "PADDLE_TRAINER_ID",
    "RANK_ID",
    "OMPI_COMM_WORLD_RANK",
    "PMI_RANK",
    "SLURM_PROCID",
]
NO_RANK = dict.fromkeys(RANK_VARIABLES)


def plain(run, **variables):
    return run(BLOCKS, "plain", env=variables)


def check_text(text, job):
    assert re.match(rf"memtrack: .*\(pid {job.pid}\b", text), text
    assert len(headlines(text)) == 1
    (line,) = (line for line in text.splitlines() if line.startswith("cuda:0"))
    assert "peak reserved 60.0 MiB" in line


def files_made(job):
    return sorted(path.name for path in job.folder.iterdir() if path.name != "books")


def warning(job):
    """The one line that comes before an otherwise normal report."""
    line, _, rest = job.stderr.partition("\n")
    assert line.startswith("memtrack:")
    check_text(rest, job)
    check_report(job, PLAIN)
    return line


@pytest.mark.parametrize("value", [None, ""], ids=["unset", "empty"])
def test_by_default_the_report_is_on_standard_error_and_no_file_is_made(run, value):
    job = plain(run, MEMTRACK_OUTPUT=value, MEMTRACK_REPORT=value, MEMTRACK_RING=value)
    check_text(job.stderr, job)
    assert (job.stdout, files_made(job)) == ("", [])


def test_each_device_has_its_line(run):
    job = run(BLOCKS, "each_device")
    lines = [line for line in job.stderr.splitlines() if line.startswith("cuda:")]
    assert len(lines) == len(job.stdout.splitlines()) > 0
    for ordinal, line in enumerate(lines):
        assert re.match(rf"cuda:{ordinal}\b.*peak reserved {ordinal + 1}\.0 MiB", line)


@pytest.mark.parametrize("value", ["stderr", "STDERR", " 'Stderr' "])
def test_report_on_standard_error(run, value):
    job = plain(run, MEMTRACK_REPORT=value)
    check_text(job.stderr, job)
    assert files_made(job) == ["output"]


@pytest.mark.parametrize("value", ["off", "OFF", ' "off" ', "0", "false", "No"])
def test_report_off(run, value):
    job = plain(run, MEMTRACK_REPORT=value)
    assert (job.stderr, files_made(job)) == ("", ["output"])
    check_report(job, PLAIN)


@pytest.mark.parametrize(
    ("value", "name"),
    [
        ("Report.txt", "Report.txt"),
        (' "my report.txt" ', "my report.txt"),
        ("%h-%p-%r.txt", "{host}-{pid}-7.txt"),
        ("%p%p", "{pid}{pid}"),
    ],
)
def test_report_to_a_file(run, value, name):
    job = plain(run, MEMTRACK_REPORT=value, RANK=7)
    check_text((job.folder / name.format(host=HOST, pid=job.pid)).read_text(), job)
    assert job.stderr == ""


def test_a_later_process_does_not_overwrite_an_earlier_report(run, tmp_path):
    jobs = [plain(run, MEMTRACK_REPORT=tmp_path / "report.txt") for _ in range(3)]
    text = "".join(path.read_text() for path in tmp_path.glob("report*"))
    pids = [int(re.search(r"\(pid (\d+)", line)[1]) for line in headlines(text)]
    assert sorted(pids) == sorted(job.pid for job in jobs)


def test_output_folder_is_made_and_the_file_is_private(run):
    script = 'umask 0; exec "$0" plain'
    job = run("sh", "-c", script, BLOCKS, env={"MEMTRACK_OUTPUT": " 'New/nested folder/' "})
    (path,) = (job.folder / "New" / "nested folder").glob("*.json")
    assert path.name == f"memtrack.{HOST}.{job.pid}.json"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert {other.suffix for other in path.parent.iterdir()} <= {".json", ".mtrace"}
    PLAIN.check(device(json.loads(path.read_text())))


@pytest.mark.parametrize("take", ["cp earlier", "ln -s ../earlier"], ids=["file", "link"])
def test_a_taken_name_gets_a_suffix(run, take):
    script = (
        f'mkdir output; echo kept >earlier; {take} "output/memtrack.$1.$$.json"; exec "$0" plain'
    )
    job = run("sh", "-c", script, BLOCKS, HOST)
    taken = job.output / f"memtrack.{HOST}.{job.pid}.json"
    (ours,) = set(job.output.glob("*.json")) - {taken}
    assert taken.read_text() == "kept\n"
    assert ours.name.startswith(taken.stem)
    PLAIN.check(device(json.loads(ours.read_text())))


def test_relative_paths_are_relative_to_where_the_process_started(run, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    variables = {"MEMTRACK_OUTPUT": "output", "MEMTRACK_REPORT": "report.txt"}
    job = run(BLOCKS, "change_folder", elsewhere, env=variables)
    check_report(job, PLAIN)
    check_text((job.folder / "report.txt").read_text(), job)
    assert list(elsewhere.iterdir()) == []


@pytest.mark.parametrize("variable", ["MEMTRACK_OUTPUT", "MEMTRACK_REPORT"])
def test_a_path_that_cannot_be_written_is_named_and_the_totals_still_come(run, tmp_path, variable):
    (tmp_path / "file").touch()
    job = plain(run, **{variable: tmp_path / "file" / "below"})
    (line,) = (line for line in job.stderr.splitlines() if "file/below" in line)
    assert line.startswith("memtrack:")
    assert "peak reserved 60.0 MiB" in job.stderr


@pytest.mark.parametrize(
    "value", ["64KiB", "64k", "65536", "64 kib", "' 1 MiB '", "1.5M", "66KB", "100000", "0.001g"]
)
def test_ring_sizes_as_people_type_them(run, value):
    job = plain(run, MEMTRACK_RING=value)
    check_text(job.stderr, job)
    check_report(job, PLAIN)


def test_ring_takes_the_memory_that_was_asked_for(run):
    small, large = (
        int(run(BLOCKS, "resident_size", env={"MEMTRACK_RING": size}).stdout)
        for size in ("64KiB", "128MiB")
    )
    assert 100 * MiB < large - small < 300 * MiB


@pytest.mark.parametrize(
    "value", ["big", "63KiB", "64KB", "0", "-1M", "1M!", "1.2.3M", "nan", "99999999999999T", "%s%n"]
)
def test_bad_ring_size_gets_one_line_and_the_default(run, value):
    line = warning(plain(run, MEMTRACK_RING=value))
    assert "MEMTRACK_RING" in line
    assert value in line
    assert re.search("64 ?KiB", line)


def test_unknown_name_gets_one_line(run):
    line = warning(plain(run, MEMTRACK_OUTPTU="folder"))
    assert "MEMTRACK_OUTPTU" in line
    assert "folder" in line
    assert "MEMTRACK_OUTPUT" in line


def test_no_setting_has_any_effect_without_a_device(run):
    variables = {"MEMTRACK_RING": "big", "MEMTRACK_TYPO": "1", "MEMTRACK_REPORT": "report.txt"}
    check_silent(run.unharmed(PROGRAMS / "lookups", "only_lookups", env=variables))


def test_process_is_described_without_its_arguments(run):
    before = datetime.now(timezone.utc) - timedelta(seconds=1)
    job = run(BLOCKS, "plain", "--token=hunter2", env=NO_RANK)
    process = job.report["process"]
    assert job.report["schema"] == 1
    assert (process["host"], process["rank"], process["end"]) == (HOST, None, "exit")
    assert [Path(word).name for word in process["command"]] == ["blocks"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", process["started"])
    started = datetime.fromisoformat(process["started"].replace("Z", "+00:00"))
    elapsed = (datetime.now(timezone.utc) - started).total_seconds()
    assert before <= started
    assert 0 <= device(job.report)["reserved"]["time"] <= elapsed
    assert "hunter2" not in job.stderr + json.dumps(job.report)


SCRIPT = """
import ctypes
driver, context, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert driver.cuCtxSetCurrent(context) == 0
assert driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(1 << 20)) == 0
token = "hunter2"
"""


@pytest.mark.parametrize(
    ("arguments", "kept"),
    [
        (["../train.py", "--token", "hunter2"], "train.py"),
        (["-u", "-W", "ignore", "-X", "hunter2", "../train.py", "hunter2.py"], "train.py"),
        (["-m", "train", "hunter2"], "train"),
        (["-umtrain", "hunter2"], "train"),
        (["-c", SCRIPT, "hunter2"], None),
        (['../a "b\\\tc\udcff.py'], None),
    ],
    ids=["script", "options", "module", "joined_module", "code", "odd_name"],
)
def test_python_command_is_the_interpreter_and_its_script(run, tmp_path, arguments, kept):
    for name in ("train.py", 'a "b\\\tc\udcff.py'):
        (tmp_path / name).write_text(SCRIPT)
    job = run(sys.executable, *arguments, env={"PYTHONPATH": tmp_path})
    command = [Path(word).name for word in job.report["process"]["command"]]
    assert command[0] == Path(sys.executable).name
    assert kept is None or [word for word in command[1:] if word != "-m"] == [kept]
    assert "hunter2" not in job.stderr + json.dumps(job.report)


@pytest.mark.parametrize("first", range(len(RANK_VARIABLES)), ids=RANK_VARIABLES)
def test_rank_comes_from_the_first_variable_that_is_set(run, first):
    ranks = {name: number for number, name in enumerate(RANK_VARIABLES) if number >= first}
    assert plain(run, **{**NO_RANK, **ranks}).report["process"]["rank"] == first


def test_rank_that_is_no_number_is_unknown(run):
    assert plain(run, **{**NO_RANK, "RANK": "chief"}).report["process"]["rank"] is None


def test_rank_set_by_the_running_program(run):
    job = run(BLOCKS, "set_rank_late", 5, env={**NO_RANK, "MEMTRACK_REPORT": "rank%r.txt"})
    assert job.report["process"]["rank"] == 5
    check_text((job.folder / "rank5.txt").read_text(), job)


def test_the_manual_lists_every_setting_and_no_other(run):
    job = run(PROGRAMS / "corners", "prints_and_allocates", env={"MEMTRACK_UNKNOWN": 1})
    known = re.findall(r"MEMTRACK_\w+", job.stderr.split("the settings are")[1].splitlines()[0])
    manual = (ROOT / "docs" / "reference" / "settings.md").read_text()
    assert sorted(re.findall(r"^\| `(MEMTRACK_\w+)`", manual, re.MULTILINE)) == sorted(known)
