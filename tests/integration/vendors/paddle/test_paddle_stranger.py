"""A function named InitPlugin that has nothing to do with Paddle."""

import pytest
from support.harness import BUILD

STRANGER = BUILD / "integration" / "vendors" / "paddle" / "stranger"


@pytest.mark.parametrize(("root", "home"), [(None, "stranger.so"), ("plugins", "libmemtrack.so")])
def test_it_gets_its_arguments_and_gives_its_answer(run, root, home):
    job = run.unharmed(STRANGER, f"{STRANGER}.so", env={"CUSTOM_DEVICE_ROOT": root})
    total = 16  # EBUSY
    for i in range(9):
        total = (total * 2 + i + 1) * 2 + i + 0.5
    assert job.stdout == f"1 {total} 18\n" * 10 + "local\n"
    assert job.stderr.endswith(f"/{home}\n") and not job.output.exists()
