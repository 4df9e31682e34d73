"""Settings as people type them give the clean result, or a line that names the cause."""

import pytest
from support.harness import BUILD

pytestmark = pytest.mark.simulator

JOB = BUILD / "safety" / "faults" / "job"


@pytest.mark.parametrize("word", ["none", "None", "disabled", "n", "off\r", "\u201coff\u201d"])
def test_a_word_for_no_is_never_a_file_name(run, word):
    names = ["REPORT", "OUTPUT", "METRICS", "LIMIT", "SIGNAL", "INTERVAL", "STACKS", "KERNELS"]
    job = run(JOB, "work", env={f"MEMTRACK_{name}": word for name in names})
    assert (job.stderr, [path.name for path in job.folder.iterdir()]) == ("", ["books"])


@pytest.mark.parametrize(
    "size", ["1GiB\r", "\ufeff1 G", "1\u00a0gi", "'1024 MiB'", "1.0g", "0:1G, 1:2G,", "1073741824"]
)
def test_a_size_means_what_it_says(run, size):
    job = run(JOB, "work", env={"MEMTRACK_LIMIT": size})
    assert "caps cuda:0 at 1.0 GiB" in job.stderr


@pytest.mark.parametrize(
    "size", ["1,5GiB", "1,024MiB", "1 024 MiB", "24", "0.5", "1e9", "1G;2G", "1G # all", "150%"]
)
def test_a_doubtful_size_is_named_and_not_guessed(run, size):
    job = run(JOB, "work", env={"MEMTRACK_LIMIT": size})
    assert f"ignoring MEMTRACK_LIMIT={size}: expected a size" in job.stderr
    assert "caps cuda:0" not in job.stderr
