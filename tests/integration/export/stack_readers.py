"""Reads the pprof, folded and csv formats with their real readers."""

import csv
import re
import subprocess
from collections import Counter
from xml.etree import ElementTree

from support.harness import CACHE, require


def output_of(*command):
    done = subprocess.run(command, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
    assert re.fullmatch(rb"(tagfocus:Interpreted .*\n)?", done.stderr)
    return done.stdout.decode()


def pprof(path, *options):
    return output_of(require(CACHE / "pprof/pprof", "readers"), *options, path)


def pprof_total(path, *options):
    text = pprof(path, "-top", "-unit=B", "-nodefraction=0", *options)
    return int(re.search(r"accounting for (\d+)", text)[1])


def flames(path):
    """The bytes under each title in the picture."""
    script = require(CACHE / "flamegraph/flamegraph.pl", "readers")
    picture = output_of("perl", "-CSD", script, "--countname=bytes", "--minwidth=0", path)
    found = Counter()
    for title in ElementTree.fromstring(picture).findall(".//{*}title"):
        name, size = re.fullmatch(r"(.*) \(([\d,]+) bytes, [\d.]+%\)", title.text).groups()
        found[name] += int(size.replace(",", ""))
    return found


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, strict=True))
    assert all(None not in row and None not in row.values() for row in rows)
    return rows


TOTALS = {
    "csv": lambda path: sum(int(row["allocated"]) for row in table(path)),
    "folded": lambda path: flames(path)["all"],
    "pprof": pprof_total,
}
