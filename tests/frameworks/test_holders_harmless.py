"""A search for holders leaves the job as it was, and its results give nothing private away."""

import re
import subprocess

import pytest
from support.harness import SIM, device
from support.pytorch import run_pytorch
from test_planted_leaks import by_case

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

# These check themselves, around a call of memtrack.holders().
ASKING = [
    "objects",
    "modes",
    "imports_and_warnings",
    "audit_hook",
    "device_calls",
    "dead_cycle",
    "freed_on_time",
    "settings",
    "handled_exception",
    "odd_tensors",
    "secrets",
]
UNASKED = {
    "objects_at_growth": "growth",
    "objects_at_a_failure": "failure",
    "uncaught_exception": "failure",
}


def run_cases(run, names, **env):
    job = run_pytorch(run, "be_searched.py", *names, env={"PYTHONWARNINGS": "ignore", **env})
    return job, by_case(job, names)


def driver_functions():
    command = ["nm", "-D", "--defined-only", "-j", SIM / "libcuda.so.1"]
    names = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    return " ".join(name for name in names if name.startswith("cu"))


def check_secrets(job, pid):
    outputs = {"holders()": job.stdout.encode()}
    outputs.update({path.name: path.read_bytes() for path in job.output.glob(f"*.{pid}.*")})
    job.pid = pid
    outputs["the full text"] = job.full_text.encode()
    for name, output in outputs.items():
        assert b"plain_name" in output, name
    for name, output in {**outputs, "the text": job.stderr.encode()}.items():
        assert b"hunter2" not in output and b"4111111111111111" not in output, name


def test_a_search_does_no_harm(run):
    job, cases = run_cases(run, [*ASKING, *UNASKED], DRIVER_FUNCTIONS=driver_functions())
    for name, reason in UNASKED.items():
        assert device(cases[name])["holders_search"]["reason"] == reason, name
    assert cases["objects_at_growth"]["ran"] == cases["objects_at_a_failure"]["ran"] == []
    functions = ["uncaught_exception", "run_out", "block"]
    assert cases["uncaught_exception"]["seen"] == ["OutOfMemoryError", None, functions, False, None]
    check_secrets(job, cases["secrets"]["pid"])
    tracebacks = re.findall(r"^Traceback.*?^\S.*?$", job.stderr, re.DOTALL | re.MULTILINE)
    assert [name for name in ASKING if cases[name]["failed"]] == [], "\n".join(tracebacks)


def test_nothing_is_searched_when_switched_off(run):
    _, cases = run_cases(run, ["switched_off"], MEMTRACK_HOLDERS="off")
    case = cases["switched_off"]
    assert case["rows"] == [] and device(case)["holders"] is None
    assert device(case).get("holders_search") is None
    assert {"oom", "growth"} == {finding["kind"] for finding in case["findings"]}
    assert not any(finding["holder"] for finding in case["findings"])
