"""MEMTRACK_SIGNAL, MEMTRACK_INTERVAL and MEMTRACK_METRICS."""

import json
import re
import signal
import socket
import subprocess

import pytest
from integration.run_command.live import JOB, PRELOAD, Background, eventually
from support.harness import CACHE, ROOT, GiB, MiB, device, require

HOSTILE = 'a"b\\c\nd}\udcff'


def start(folder, *steps, **settings):
    variables = {f"MEMTRACK_{name.upper()}": value for name, value in settings.items()}
    return Background(folder, *JOB, *steps, env={**PRELOAD, "MEMTRACK_OUTPUT": ".", **variables})


def samples(path):
    """[(name, labels, value)]; a file that has only just been claimed is empty."""
    found = []
    for line in path.read_text().splitlines() if path.exists() else []:
        if not line.startswith("#"):
            name, labels, value = re.fullmatch(r"memtrack_(\w+)\{(.*)\} (\d+)", line).groups()
            pairs = re.findall(r'(\w+)="((?:[^"\\]|\\["\\])*)"', labels)
            found.append((name, dict(pairs), int(value)))
    return found


def values(path, **wanted):
    return {n: value for n, labels, value in samples(path) if wanted.items() <= labels.items()}


def await_json(folder, reserved):
    def read():
        return [json.loads(text) for path in folder.glob("*.json") if (text := path.read_text())]

    (report,) = eventually(read, lambda r: r and device(r[0])["reserved"]["current"] == reserved)
    return report


@pytest.mark.simulator
def test_metrics_at_exit(run):
    steps = ["weights=24", "activations=40", "free", "refused", "device=1", "weights=8"]
    job = run(*JOB, *steps, env={"MEMTRACK_METRICS": "m/%h.%r.%p.prom", "RANK": 5})
    path = job.folder / "m" / f"{socket.gethostname()}.5.{job.pid}.prom"
    expected = {
        "reserved_bytes": 24 * MiB,
        "reserved_peak_bytes": 64 * MiB,
        "allocated_bytes": 24 * MiB,
        "allocated_peak_bytes": 64 * MiB,
        "allocations_total": 2,
        "frees_total": 1,
        "failed_allocations_total": 1,
        "capacity_bytes": 16 * GiB,
    }
    assert expected.items() <= values(path, backend="cuda", device="0").items()
    assert values(path, uuid=device(job.report, 1)["uuid"])["reserved_bytes"] == 8 * MiB
    assert (values(path)["exact"], values(path)["running"]) == (1, 0)
    assert sum(value for _, labels, value in samples(path) if "owner" in labels) == 32 * MiB
    documented = (ROOT / "docs" / "reference" / "commands.md").read_text()
    for name, labels, _ in samples(path):
        assert (labels["pid"], labels["rank"]) == (str(job.pid), "5")
        assert labels["host"] == socket.gethostname()
        assert f"`memtrack_{name}`" in documented


@pytest.mark.simulator
def test_used_is_given_only_when_known(run, tmp_path):
    with start(tmp_path, "weights=24", "wait=never", metrics="m.prom", interval="100ms"):
        used = (400 + 24) * MiB  # with the simulator's context
        eventually(
            lambda: values(tmp_path / "m.prom", source="process"), {"used_bytes": used}.__eq__
        )
    job = run(*JOB, "weights=24", env={"MEMTRACK_METRICS": "m.prom", "MEMTRACK_NVML": "off"})
    found = values(job.folder / "m.prom")
    assert "reserved_bytes" in found and "used_bytes" not in found


def test_a_hostile_name_stays_inside_its_label(run):
    job = run(*JOB, f"foreign={HOSTILE}", env={"MEMTRACK_METRICS": "m.prom"})
    found = values(job.folder / "m.prom", backend=r"a\"b\\c\\x0ad}\\xff")
    assert found["reserved_bytes"] == 512


@pytest.mark.slow
def test_promtool_accepts_the_metrics(run):
    promtool = [require(CACHE / "promtool/usr/bin/promtool", "hosts"), "check", "metrics"]
    job = run(*JOB, "weights=24", f"foreign={HOSTILE}", env={"MEMTRACK_METRICS": "m.prom"})
    text = (job.folder / "m.prom").read_bytes()
    assert text.count(b"\nmemtrack_reserved_bytes{") == 2
    checked = subprocess.run(promtool, input=text, capture_output=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, b"")
    unescaped = text.replace(b'\\"', b'"')
    assert subprocess.run(promtool, input=unescaped, capture_output=True).returncode != 0


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("USR2", signal.SIGUSR2),
        (" 'sigusr1' ", signal.SIGUSR1),
        (int(signal.SIGUSR2), signal.SIGUSR2),
        (signal.SIGRTMIN + 2, signal.SIGRTMIN + 2),
    ],
)
def test_the_signal_makes_a_full_report_and_the_job_goes_on(tmp_path, typed, number):
    steps = ["weights=24", "say=ready", "wait=go", "weights=8"]
    with start(tmp_path, *steps, signal=typed, metrics="m.prom") as job:
        job.says("ready")
        job.send_signal(number)
        job.says("Now: 24.0 MiB")
        assert await_json(tmp_path, 24 * MiB)["process"]["end"] == "running"
        eventually(lambda: values(tmp_path / "m.prom").get("running"))
        (tmp_path / "go").touch()
        assert job.wait(30) == 0
        assert "At exit: 32.0 MiB" in job.err()
    assert await_json(tmp_path, 32 * MiB)["process"]["end"] == "exit"


def test_the_hosts_own_handler_is_still_called(tmp_path):
    command = [*JOB[:-1], "catch=USR2", "device=0", "weights=24", "say=ready", "wait=never"]
    variables = {**PRELOAD, "MEMTRACK_SIGNAL": "USR2", "MEMTRACK_REPORT": "report.txt"}
    report = tmp_path / "report.txt"
    with Background(tmp_path, *command, env=variables) as job:
        job.says("ready")
        job.send_signal(signal.SIGUSR2)
        job.says("caught USR2")
        eventually(lambda: report.exists() and "Now: 24.0 MiB" in report.read_text())
        assert job.err() == ""


def test_no_handler_comes_before_the_first_event(run):
    run(*JOB[:-1], "die=USR2", env={"MEMTRACK_SIGNAL": "USR2"}, status=-signal.SIGUSR2)


@pytest.mark.parametrize("typed", ["100ms", " 0.2 S ", "0.1"])
def test_the_interval_replaces_the_files_and_prints_nothing(tmp_path, typed):
    path = tmp_path / "m.prom"
    steps = ["weights=24", "wait=go", "weights=8", "wait=never"]
    with start(tmp_path, *steps, interval=typed, metrics=path) as job:
        assert await_json(tmp_path, 24 * MiB)["process"]["end"] == "running"
        eventually(lambda: values(path).get("reserved_bytes") == 24 * MiB)
        with path.open() as held:
            (tmp_path / "go").touch()
            await_json(tmp_path, 32 * MiB)
            eventually(lambda: values(path).get("reserved_bytes") == 32 * MiB)
            assert f" {24 * MiB}\n" in held.read()  # replaced, not written over
        assert job.err() == ""


@pytest.mark.slow
def test_metrics_alone_are_refreshed_too(tmp_path):
    with start(tmp_path, "weights=24", "wait=never", metrics="m.prom"):
        eventually(lambda: values(tmp_path / "m.prom").get("reserved_bytes") == 24 * MiB)


@pytest.mark.parametrize(
    ("name", "value", "accepted"),
    [
        ("SIGNAL", "KILL", "USR2"),
        ("SIGNAL", "11", "USR2"),
        ("INTERVAL", "1ms", "100ms or more"),
        ("INTERVAL", "often", "30s"),
        ("METRICS", "%x.prom", "%p"),
        ("METRICS", "on", "a path"),
    ],
)
def test_a_refused_value_gets_one_line(run, name, value, accepted):
    job = run(*JOB, "weights=24", env={f"MEMTRACK_{name}": value, "MEMTRACK_REPORT": "off"})
    (line,) = job.stderr.splitlines()
    assert line.startswith("memtrack:") and f"MEMTRACK_{name}={value}" in line and accepted in line
    assert device(job.report)["reserved"]["peak"] == 24 * MiB
    assert sorted(path.name for path in job.folder.iterdir()) == ["books", "output"]
