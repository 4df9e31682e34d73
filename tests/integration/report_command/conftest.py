import pytest
from support.harness import BUILD


@pytest.fixture
def memtrack(run):
    """Runs the command itself, with no library preloaded."""

    def call(*words, status=0):
        env = {"MEMTRACK_OUTPUT": None}
        return run(BUILD / "memtrack", *words, env=env, preload=(), status=status)

    return call


@pytest.fixture
def record(run, tmp_path):
    """Runs programs/job.c into a folder of traces, and returns its trace."""

    def call(
        actions, into="traces", program=BUILD / "integration/report_command/job", status=0, **env
    ):
        env["MEMTRACK_OUTPUT"] = tmp_path / into
        job = run(program, *actions.split(), env=env, status=status)
        (trace,) = (tmp_path / into).glob(f"*.{job.pid}.mtrace")
        return trace

    return call


@pytest.fixture
def line_of(request):
    """Where programs/job.c has the comment "site: NAME"."""
    lines = (request.path.parent / "programs/job.c").read_text().splitlines()
    return lambda name: next(n for n, text in enumerate(lines, 1) if f"site: {name} " in text)
