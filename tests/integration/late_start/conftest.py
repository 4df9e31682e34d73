import sys
from pathlib import Path

import pytest
from support.late import module_in

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture
def packages(tmp_path):
    return module_in(tmp_path)


@pytest.fixture
def late(run, packages):
    """Runs one of the programs, by default with no preload."""

    def call(program, *arguments, python=sys.executable, packages=packages, env=None, **options):
        variables = {
            "PYTHONPATH": f"{packages}:{PROGRAMS}",
            "PYTHONDONTWRITEBYTECODE": 1,
            **(env or {}),
        }
        options.setdefault("preload", ())
        return run(python, "-Werror", PROGRAMS / program, *arguments, env=variables, **options)

    return call
