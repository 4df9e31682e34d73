"""A release that a hook does not match runs as ever, and keeps the remark on its pool."""

import sys

import pytest
from support.harness import BUILD, MiB, device

pytestmark = pytest.mark.simulator
USE = "import ctypes, sys; assert ctypes.CDLL(sys.argv[1]).use_pool() & 1"


@pytest.mark.parametrize(
    ("library", "owner"),
    [
        ("libphi_no_record.so", "paddle"),
        ("libphi_only_record.so", "paddle"),
        ("libmindspore_only_grow.so", "mindspore"),
        ("libtensorflow_no_size.so", "tensorflow"),
    ],
)
def test_a_pool_with_other_functions_is_marked(run, library, owner):
    job = run(sys.executable, "-c", USE, BUILD / "integration" / "other_releases" / library)
    row = device(job.report)
    assert [(pool["name"], pool["at_peak"]) for pool in row["opaque_pools"]] == [(owner, 8 * MiB)]
    assert row["allocated"]["peak"] == 8 * MiB and job.report["exact"]


def test_tensorflow_with_no_symbol_versions_is_seen_into(run):
    library = BUILD / "integration" / "other_releases" / "libtensorflow_unversioned.so"
    row = device(run(sys.executable, "-c", USE, library).report)
    assert (row["reserved"]["peak"], row["allocated"]["peak"]) == (8 * MiB, 512)
