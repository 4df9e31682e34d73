"""What the tests of installing share."""

import os
import re
import subprocess
from pathlib import Path

from support.harness import ROOT

PROGRAMS = Path(__file__).parent / "programs"
TRAIN = PROGRAMS / "train.py"
(VERSION,) = re.findall(r'MEMTRACK_VERSION "(.*)"', (ROOT / "tools/common/version.h").read_text())


def call(*command, env=None, cwd=None, status=0):
    """The output of a command that inherits nothing from the make or the pytest above it."""
    ours = ("MAKE", "MFLAGS", "PYTHON", "PYTEST", "PIP_", "MEMTRACK_")
    variables = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
    variables.update({k: str(v) for k, v in (env or {}).items()})
    done = subprocess.run(
        list(map(str, command)),
        env=variables,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}
