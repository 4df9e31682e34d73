import sys
from pathlib import Path

import pytest
from support.harness import CACHE, require

VERSIONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15"]
DOWNLOADED = [pytest.param(version, marks=pytest.mark.slow) for version in VERSIONS]


def interpreter(version):
    if version == "own":
        return Path(sys.executable)
    return require(CACHE / f"python{version}" / "bin" / f"python{version}", "pythons")


@pytest.fixture(params=["own", *DOWNLOADED])
def python(request):
    """The Python that runs the tests, then each supported one."""
    return interpreter(request.param)


@pytest.fixture(params=DOWNLOADED)
def installation(request):
    """The version and the prefix of each supported Python, which has its headers."""
    return request.param, interpreter(request.param).parent.parent


@pytest.fixture(params=[version for version in DOWNLOADED if version.values != ("3.15",)])
def embeddable(request):
    """The same for those with a libpython, which conda-forge's 3.15 lacks."""
    return request.param, interpreter(request.param).parent.parent
