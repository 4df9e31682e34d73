"""The PyTorch tests that CI runs on the simulator, and that need none of its controls."""

from functools import partial

from gpu.machine import script
from gpu.suite import tests_pass
from support.harness import ROOT


def with_pytorch(names, machine):
    machine.moment(*script("with_pytorch", "one_tensor"))  # else they would all fail
    return tests_pass(ROOT / "tests" / "frameworks", names, machine)


ASSUMPTIONS = {
    "Lines, workers, ranks and PyTorch's own tools are as on the simulator": partial(
        with_pytorch, "attribution pytorch"
    ),
    "Growth and earlier peaks are found as on the simulator": partial(with_pytorch, "growth peaks"),
    "Roles match PyTorch's own objects": partial(with_pytorch, "roles"),
    "Holders free what they are said to": partial(with_pytorch, "holders_versions"),
    "Starting late gives PyTorch's own totals": partial(with_pytorch, "late_pytorch"),
}
