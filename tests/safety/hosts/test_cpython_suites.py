"""CPython's own tests, with every process that they start being tracked."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
from safety.hosts.holder import HOLDER, TRACKING, check_tracked
from support.harness import Runner, require

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

PYTHON = "/usr/bin/python3"
# Each with fewer tests than it has in any version, to show that it ran.
SUITES = {
    "test_multiprocessing_fork": 250,
    "test_signal": 40,
    "test_subprocess": 250,
    "test_faulthandler": 30,
    "test_threading": 150,
    "test_os": 200,
    "test_ctypes": 350,
}


def run_suite(run, suite, preload, only=()):
    """Gives the job, how many tests passed, and {name: message} for those that failed."""
    selection = [word for name in only for word in ("--match", name)]
    command = PYTHON, "-m", "test", "-v", "--use=none", "--junit-xml", "results.xml"
    env = {"MEMTRACK_REPORT": "off", "PYTHONPATH": None, "TMPDIR": None}
    job = run(*command, *selection, suite, preload=preload, env=env, status=None, timeout=900)
    assert job.status >= 0, job.stdout[-2000:] + job.stderr
    cases = list(ElementTree.parse(job.folder / "results.xml").iter("testcase"))
    failed = {
        case.get("name"): outcome.text
        for case in cases
        for outcome in case
        if outcome.tag in ("error", "failure")
    }
    assert failed or job.status == 0, job.stdout[-2000:] + job.stderr
    return job, sum(case.find("skipped") is None for case in cases) - len(failed), failed


def differences(run, suite):
    job, passed, failed = run_suite(run, suite, TRACKING)
    check_tracked(job.report)
    assert passed >= SUITES[suite]
    suspects = set(failed)
    if suspects:
        suspects -= run_suite(run, suite, [HOLDER], suspects)[2].keys()
    if not suspects:
        return {}
    # Some of them depend on timing, which a busy machine upsets.
    warnings.warn(f"running again: {sorted(suspects)}", stacklevel=1)
    return run_suite(run, suite, TRACKING, suspects)[2]


def test_cpythons_own_tests(run, tmp_path):
    """One test for all, since they mostly sleep and can do that side by side."""
    where = "import test; print(test.__path__[0])"
    folder = run(require(PYTHON, "hosts"), "-c", where, preload=()).stdout.strip()
    require(f"{folder}/test_os.py", "hosts")
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda suite: differences(Runner(tmp_path / suite), suite), SUITES)
    failures = [f"{name}\n{text}" for failed in found for name, text in failed.items()]
    assert not failures, "\n".join(failures)
