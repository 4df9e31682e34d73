"""A set-uid program takes no settings, and no output holds an argument or a variable's value."""

import os
import shutil
import subprocess
import sys

import pytest
from support.harness import BUILD
from support.traces import COMMAND, report_command, trace_of

pytestmark = pytest.mark.simulator

PROGRAMS = BUILD / "safety" / "faults"
NOBODY = 65534
SECRET = "hunter2"
SCRIPT = f"import ctypes; token = {SECRET!r}; ctypes.CDLL({str(PROGRAMS / 'job.so')!r}).work()"
VARIABLES = [
    "HF_TOKEN",
    "HOME",
    "USER",
    "TERM",
    "RANK",
    "SLURM_PROCID",
    "PYTORCH_NO_CUDA_MEMORY_CACHING",
    "CUSTOM_DEVICE_ROOT",
    "NVTX_INJECTION64_PATH",
]


def test_a_set_uid_program_ignores_the_settings(tmp_path):
    program = shutil.copy(PROGRAMS / "privileged", tmp_path)
    settings = {
        "MEMTRACK_OUTPUT": "out",
        "MEMTRACK_REPORT": "report",
        "MEMTRACK_METRICS": "metrics",
    }

    def start(env, **user):
        options = {"capture_output": True, "text": True, "check": True, "timeout": 120}
        return subprocess.run(["./privileged"], cwd=tmp_path, env=env, **options, **user)

    done = None
    if os.geteuid() == 0:
        tmp_path.chmod(0o711)
        os.chmod(program, 0o4755)
        if not os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
            done = start(settings, user=NOBODY)
        os.chmod(program, 0o755)
    done = done or start({**settings, "TEST_PRETEND": "1"})
    assert done.stdout == "1\n"
    assert "peak reserved 3.0 MiB" in done.stderr
    assert os.listdir(tmp_path) == ["privileged"]
    assert start(settings).stdout == "0\n"
    assert sorted(os.listdir(tmp_path)) == ["metrics", "out", "privileged", "report"]


@pytest.mark.parametrize(
    "command",
    [
        [PROGRAMS / "job", "work", SECRET],
        [sys.executable, "-c", SCRIPT, SECRET],
        [sys.executable, f"-Sc{SCRIPT}"],
        [sys.executable, f"-X{SECRET}", "-SW", f"ignore:{SECRET}", "--", "../train.py", SECRET],
        ["sh", "-c", f'exec "$0" - {SECRET} <../train.py', sys.executable],
        ["sh", "-c", f'exec "$0" -- - {SECRET} <../train.py', sys.executable],
        [COMMAND, "run", "--", sys.executable, "-c", SCRIPT, SECRET],
    ],
    ids=["program", "code", "joined_code", "options", "input", "input_after_options", "run"],
)
def test_no_secret_reaches_any_output(run, tmp_path, command):
    (tmp_path / "train.py").write_text(SCRIPT)
    variables = {
        **dict.fromkeys(VARIABLES, SECRET),
        "MEMTRACK_REPORT": "output/report.txt",
        "MEMTRACK_METRICS": "output/metrics.prom",
        "MEMTRACK_NVTX": "on",
        "MEMTRACK_KERNELS": 10,
    }
    job = run(*command, env=variables)
    outputs = [path.read_bytes() for path in job.output.iterdir()]
    replayed = report_command(trace_of(job, job.reports[0]["process"]["pid"])).stdout
    assert len(outputs) == 4 and "peak reserved" in replayed
    assert SECRET.encode() not in b"".join([*outputs, (job.stderr + replayed).encode()])
