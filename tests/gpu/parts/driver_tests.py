"""The programs that CI runs on the simulator. A failure is a difference between the two."""

from functools import partial

from gpu.suite import tests_pass
from support.harness import BUILD, ROOT

ROUTES = "routes real_libraries local_scopes loader"
TESTS = ROOT / "tests" / "integration" / "cuda_calls"
ALL = {path.stem.removeprefix("test_") for path in TESTS.glob("test_*.py")}


def end_to_end(names, machine):
    """Only these programs get the runtimes that were carried here: PyTorch keeps its own."""
    return tests_pass(TESTS, names, machine, str(BUILD / "runtimes"))


ASSUMPTIONS = {
    "Each kind of memory comes and goes as in the simulator": partial(end_to_end, "kinds"),
    "Each route to the driver counts once, with runtimes 11 to 13": partial(end_to_end, ROUTES),
    "Failed, racing and late calls, forks and settings are as in the simulator": partial(
        end_to_end, " ".join(sorted(ALL - {"kinds", *ROUTES.split()}))
    ),
}
