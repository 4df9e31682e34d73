"""Runs files of the ordinary test suite on the real driver, as one assumption."""

import os
import sys
from xml.etree import ElementTree

from gpu.machine import NotRun, last_line, script

MOST_WORKERS = 8


def tests_pass(folder, names, machine, libraries=None):
    results = machine.folder / f"{folder.name}-{names.split()[0]}"
    command = [sys.executable, "-m", "pytest", "-p", "xdist", "-q", "--tb=short"]
    command += ["-n", min(len(os.sched_getaffinity(0)), MOST_WORKERS), f"--basetemp={results}"]
    command += [f"--junitxml={results}.xml", "-o", "tmp_path_retention_policy=failed"]
    command += [folder / f"test_{name}.py" for name in names.split()]
    card = machine.attempt(*script("driver", "need_the_card"), preload=())
    variables = {
        "TEST_CARD_IS_FREE": 1 if card and card.status == 0 else None,
        "CI": None,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1,
        "PYTHONPATH": os.environ["PYTHONPATH"],
        "CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES"),
        "LD_LIBRARY_PATH": ":".join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), libraries])),
    }
    job = machine.attempt(*command, preload=(), env=variables, seconds=machine.seconds_left())
    if not job:
        raise NotRun("its part ran out of time")
    print(job.stdout, job.stderr, file=machine.log)
    cases = list(ElementTree.parse(f"{results}.xml").iter("testcase"))
    tags = [(case.get("name"), {child.tag for child in case}) for case in cases]
    failed = [name for name, found in tags if found & {"failure", "error"}]
    skipped = sum("skipped" in found for _, found in tags)
    if len(cases) == skipped:
        raise NotRun(f"no test could run: {last_line(job.stdout)}")
    evidence = f"{len(cases) - len(failed) - skipped} tests passed"
    evidence += f"; {skipped} could not run" if skipped else ""
    evidence += f"; {len(failed)} failed, such as `{failed[0]}`" if failed else ""
    return not failed, evidence
