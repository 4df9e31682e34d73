"""Runs the cases of integration/cuda_calls/programs, and holds reports to what is expected."""

import shutil
import subprocess
from dataclasses import dataclass, field

import pytest
from support.harness import BUILD, ON_GPU, MiB, device, named

PROGRAMS = BUILD / "integration" / "cuda_calls"
EXIT_SKIP = 77
STATIC = "real-static12" if ON_GPU else "static"
RUNTIMES = ["11", "12", "13", STATIC]


def level(figures):
    return figures["current"], figures["peak"]


def in_bytes(mebibytes):
    return tuple(size * MiB for size in mebibytes)


@dataclass
class Holds:
    """What a device holds, in MiB. Each pair is (now, at the peak)."""

    reserved: tuple
    allocated: tuple = None  # None: as reserved
    calls: tuple = None  # (alloc, free, failed); None: only the books decide
    kinds: dict = field(default_factory=dict)  # empty: all of it is `device`

    def check(self, row):
        assert level(row["reserved"]) == in_bytes(self.reserved)
        assert level(row["allocated"]) == in_bytes(self.allocated or self.reserved)
        kinds = self.kinds or {"device": self.reserved}
        for column, key in enumerate(("current", "at_peak")):
            expected = {name: pair[column] * MiB for name, pair in kinds.items() if pair[column]}
            assert named(row["kinds"], key) == expected, key
        if self.calls:
            assert row["calls"] == dict(zip(("alloc", "free", "failed"), self.calls))


# Every `plain` case allocates 40 and 20 MiB, frees the 40 and allocates 4.
PLAIN = Holds((24, 60), calls=(3, 1, 0))


def run_unharmed(run, *command, **options):
    """Skips the test if the program says that this machine lacks what it needs."""
    job = run.unharmed(*command, status=None, **options)
    if ON_GPU and job.status == EXIT_SKIP:
        pytest.skip(job.stdout.strip())
    assert job.status == 0, job.stderr
    return job


def run_case(run, words, **options):
    """`words` is "PROGRAM CASE [STEP]". A step that the program never reached is an error."""
    program, case, *step = words.split()
    job = run_unharmed(run, PROGRAMS / program, case, *step, **options)
    if step:
        assert job.stdout.endswith(f"stopped at {step[0]}\n")
    return job


def check_consistent(report):
    assert (report["exact"], report["events"]["lost"]) == (True, 0), report["notes"]
    for row in report["devices"]:
        shares = (sum(kind[key] for kind in row["kinds"]) for key in ("current", "at_peak"))
        assert tuple(shares) == level(row["reserved"])


def check_books(job, report, peaks=True):
    """On the simulator, the report must agree with the driver's own books."""
    if ON_GPU:
        return
    books = job.books(report["process"]["pid"])

    def totals(source):
        keys = ("current", "peak") if peaks else ("current",)
        found = {("pinned", key): source["pinned"][key] for key in keys}
        for row in source["devices"]:
            for word in ("reserved", "allocated"):
                found.update({(row["index"], word, key): row[word][key] for key in keys})
            found.update({(row["index"], call): count for call, count in row["calls"].items()})
        return {key: value for key, value in found.items() if value}

    assert totals(report) == totals(books)


def check_report(job, *devices, pinned=(0, 0), report=None):
    """`devices` is what each ordinal holds, from 0. The others, and any None, never held a byte."""
    report = report or job.report
    expected = {index: holds for index, holds in enumerate(devices) if holds}
    assert {row["index"] for row in report["devices"] if row["reserved"]["peak"]} == set(expected)
    for index, holds in expected.items():
        holds.check(device(report, index))
    assert level(report["pinned"]) == in_bytes(pinned)
    check_consistent(report)
    check_books(job, report)


def check_silent(job):
    assert job.stderr == ""
    assert not job.output.exists()
    assert {path.name for path in job.folder.iterdir()} == {"books"}


def headlines(text):
    """The first line of each text report."""
    return [line for line in text.splitlines() if line.startswith("memtrack: ") and "(pid " in line]


def cases(table):
    """Parametrizes a test over {"PROGRAM CASE [STEP]": expectation}."""
    return pytest.mark.parametrize(("words", "expected"), table.items(), ids=list(table))


def binutils(tool, *arguments):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is missing: install binutils")
    return subprocess.run([tool, *arguments], check=True, capture_output=True, text=True).stdout


def exported_functions(library):
    """The CUDA driver functions that a library defines."""
    names = binutils("nm", "-D", "--defined-only", "--format=posix", library).splitlines()
    return sorted({line.split()[0].split("@")[0] for line in names if line.startswith("cu")})
