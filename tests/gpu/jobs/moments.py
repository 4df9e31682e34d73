"""Lets a job print its own figures, nvidia-smi's and memtrack's report as of one moment."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

EXIT_SKIP, RAN_OUT = 77, 12  # statuses
MiB, GiB = 1 << 20, 1 << 30


def need(condition, reason):
    if not condition:
        print(reason, flush=True)
        sys.exit(EXIT_SKIP)


def nvidia_smi():
    """The (pid, bytes) of each process that it lists with a figure; None with no nvidia-smi."""
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    plain = {**os.environ, "LD_PRELOAD": ""}
    rows = subprocess.run(query, env=plain, capture_output=True, text=True, timeout=30).stdout
    pairs = (row.replace(" ", "").split(",") for row in rows.splitlines())
    return [(int(pair[0]), int(pair[1]) * MiB) for pair in pairs if "".join(pair).isdigit()]


def report_now():
    process = ctypes.CDLL(None)
    if not hasattr(process, "memtrack_report"):
        return None
    process.memtrack_report()
    paths = list(Path(os.environ["MEMTRACK_OUTPUT"]).glob(f"*.{os.getpid()}.json"))
    return json.loads(paths[0].read_text()) if paths else None


def show(**figures):
    """The device must be idle."""
    moment = {"pid": os.getpid(), **figures, "nvidia_smi": nvidia_smi(), "report": report_now()}
    print(json.dumps(moment), flush=True)


def main(*cases):
    {case.__name__: case for case in cases}[sys.argv[1]](*sys.argv[2:])
