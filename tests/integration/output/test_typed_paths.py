"""A setting that takes a path or a keyword gives what was meant, or a line that names it."""

import json

import pytest
from support.harness import BUILD
from support.traces import COMMAND

pytestmark = pytest.mark.simulator

JOB = BUILD / "safety" / "faults" / "job"
TOTALS, METRIC = "peak reserved 60.0 MiB", "# HELP memtrack_"
WAYS = pytest.mark.parametrize("launcher", [(), (COMMAND, "run")], ids=["preload", "run"])


def work(run, launcher=(), status=0, **settings):
    env = {"MEMTRACK_OUTPUT": None, "RANK": 3, **settings}
    return run(*launcher, JOB, "work", env=env, status=status)


def made(job):
    paths = (path.relative_to(job.folder) for path in job.folder.iterdir())
    return sorted(str(path) for path in paths if path.name != "books")


@WAYS
@pytest.mark.parametrize("value", ["stdout", "-", " 'STDOUT' ", "/dev/stdout", "/proc/self/fd/1"])
def test_a_report_on_standard_output(run, launcher, value):
    job = work(run, launcher, MEMTRACK_REPORT=value)
    assert job.stdout.count(TOTALS) == 1
    assert TOTALS not in job.stderr and made(job) == []


@WAYS
@pytest.mark.parametrize(
    ("value", "stream"), [("stdout", "stdout"), ("-", "stdout"), ("Stderr", "stderr")]
)
def test_metrics_on_a_standard_stream(run, launcher, value, stream):
    job = work(run, launcher, MEMTRACK_METRICS=value)
    assert METRIC in getattr(job, stream) and made(job) == []


@pytest.mark.parametrize("value", ["alert", "ALERTS"])
def test_alerts_in_either_number(run, value):
    job = work(run, MEMTRACK_REPORT=value)
    assert TOTALS not in job.stderr and "ignoring" not in job.stderr and made(job) == []


@WAYS
@pytest.mark.parametrize("name", ["logs", "logs/", "run.v2"])
@pytest.mark.parametrize(("setting", "text"), [("REPORT", TOTALS), ("METRICS", METRIC)])
def test_a_folder_that_exists_gets_the_file(run, tmp_path, launcher, name, setting, text):
    (tmp_path / name).mkdir()
    work(run, launcher, **{f"MEMTRACK_{setting}": f"{tmp_path}/{name}"})
    (path,) = (tmp_path / name).iterdir()
    assert text in path.read_text()
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("value", "name"), [("t-%r", "t-3"), ("%p%%", "{pid}%"), ("top 5%", "top 5%"), ("./-", "-")]
)
def test_the_output_folder_is_a_pattern(run, value, name):
    job = work(run, MEMTRACK_OUTPUT=value)
    folder = job.folder / name.format(pid=job.pid)
    assert sorted(path.suffix for path in folder.iterdir()) == [".json", ".mtrace"]


def test_a_rank_that_is_set_late_does_not_part_the_files(run):
    job = run(
        BUILD / "integration" / "cuda_calls" / "blocks",
        "set_rank_late",
        5,
        env={"MEMTRACK_OUTPUT": "t-%r"},
    )
    (folder,) = job.folder.glob("t-*")
    (report,) = folder.glob("*.json")
    assert json.loads(report.read_text())["process"]["rank"] == 5
    assert report.with_suffix(".mtrace").exists()


DOUBTFUL = [
    "t-%j",
    "t-%02r",
    "~alice/t",
    "$HOME/t",
    "t/${JOB}",
    "'t",
    ">t",
    "stder",
    "sdtout",
    "console",
]


@pytest.mark.parametrize(
    ("setting", "value"),
    [(setting, value) for setting in ("REPORT", "OUTPUT", "METRICS") for value in DOUBTFUL]
    + [("OUTPUT", "stdout"), ("OUTPUT", "-"), ("OUTPUT", "/dev/stdout"), ("REPORT", "json")],
)
def test_a_doubtful_value_is_named_and_makes_no_file(run, setting, value):
    job = work(run, **{f"MEMTRACK_{setting}": value})
    assert f"ignoring MEMTRACK_{setting}={value}: expected" in job.stderr
    assert TOTALS in job.stderr and made(job) == []


@pytest.mark.parametrize("value", ["report", "out", "stdout.txt", "./stder", "a$b"])
@WAYS
def test_an_ordinary_name_is_a_file(run, launcher, value):
    job = work(run, launcher, MEMTRACK_REPORT=value)
    assert TOTALS in (job.folder / value).read_text()
    assert job.stderr.count(f"goes to the file ./{value}") == value.isalpha()


@WAYS
def test_a_final_slash_names_a_folder_to_be_made(run, launcher):
    (path,) = (work(run, launcher, MEMTRACK_REPORT="new/").folder / "new").iterdir()
    assert TOTALS in path.read_text()


def test_a_folder_may_really_have_a_dollar_in_its_name(run):
    script = 'mkdir a\\$Big && cd a\\$Big && exec "$@"'
    job = work(run, ("sh", "-c", script, "sh", COMMAND, "run", "--output", "t"))
    assert len(list((job.folder / "a$Big" / "t").iterdir())) == 2


@pytest.mark.parametrize("setting", ["REPORT", "OUTPUT", "METRICS"])
def test_a_home_folder_that_is_not_known(run, setting):
    job = work(run, HOME=None, **{f"MEMTRACK_{setting}": "~/t"})
    assert "HOME is not set" in job.stderr
    assert TOTALS in job.stderr and made(job) == []


def test_under_run_a_folder_for_each_rank_gives_a_report_for_each(run):
    job = work(run, (COMMAND, "run", "--output", "t-%r"))
    assert "each process reports for itself" in job.stderr
    assert job.stderr.count(TOTALS) == 1 and made(job) == ["t-3"]


def test_under_run_the_starting_folder_is_no_pattern(run):
    script = 'mkdir 5%p%j && cd 5%p%j && exec "$@"'
    job = work(run, ("sh", "-c", script, "sh", COMMAND, "run", "--output", "t%%"))
    assert job.stderr.count(TOTALS) == 1
    assert len(list((job.folder / "5%p%j" / "t%").iterdir())) == 2
