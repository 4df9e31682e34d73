"""Runs the programs of this folder, and reads the sites in their reports."""

import shutil
from pathlib import Path

from support.harness import BUILD, MiB, device

PROGRAMS = BUILD / "integration" / "native_stacks"
HOST = PROGRAMS / "host"


def install(library, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(PROGRAMS / library, path)


def checked_device(job):
    """Device 0, whose owners and sites must each add up to what it has reserved."""
    report = job.report
    assert (report["exact"], report["events"]["lost"]) == (True, 0), report["notes"]
    row = device(report)
    for shares in row["owners"], row["sites"]:
        assert sum(share["current"] for share in shares) == row["reserved"]["current"]
        assert sum(share["at_peak"] for share in shares) == row["reserved"]["peak"]
    return row


def site(job, mebibytes):
    (found,) = (s for s in checked_device(job)["sites"] if s["current"] == mebibytes * MiB)
    return found


def functions(site, *modules):
    """The names of a site's frames that lie in these binaries, innermost first."""
    paths = {str(Path(module).resolve()) for module in modules}
    return [frame["function"] for frame in site["frames"] if frame["module"] in paths]
