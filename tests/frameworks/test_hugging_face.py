"""Unchanged jobs of Transformers: the Trainer on the real distilgpt2, and generate()."""

from pathlib import Path

import pytest
from support.harness import CACHE, device, named, require
from support.pytorch import check_sums, counters, python_lines, pytorch_peak, run_pytorch
from support.screen import check_screen, screen_of

pytestmark = pytest.mark.slow


def test_fine_tuning(run):
    model = require(CACHE / "distilgpt2" / "model.safetensors", "torch").parent
    # With several devices in sight the Trainer would spread the job over them.
    job = run_pytorch(run, "fine_tune.py", model, env={"CUDA_VISIBLE_DEVICES": 0})
    (printed,) = counters(job)
    row, (expected,) = device(job.report), printed["devices"]
    assert row["allocated"]["peak"] == expected["max_memory_allocated"]
    assert pytorch_peak(row) == expected["max_memory_reserved"]
    check_sums(row)
    assert (job.report["exact"], job.report["notes"]) == (True, [])

    def held_under(name):
        return sum(
            site["at_peak"]
            for site in row["tensor_sites"]
            if any(Path(file).name == name for file, _ in python_lines(site["frames"]))
        )

    # Adam keeps two moments of each weight.
    assert held_under("adam.py") == pytest.approx(2 * printed["weights"], rel=0.02)
    assert held_under("modeling_gpt2.py") > printed["weights"]
    full_text = job.full_text
    for label in ("Adam.step", "Conv1D.forward", "NllLossBackward0", " < fine_tune.py:"):
        assert label in full_text

    roles = named(row["roles"], "at_peak")
    assert roles["weights"] == pytest.approx(printed["weights"], rel=0.02)
    assert roles["optimizer"] == pytest.approx(2 * printed["weights"], rel=0.02)
    assert job.report["process"]["steps"] == 3
    screen = screen_of(job.stderr)
    assert check_screen(screen) and "(roles are inferred)" in screen and not job.report["advice"]
    assert "Adam.step" in screen and "fine_tune.py:" in screen


@pytest.mark.simulator
def test_the_stand_ins_compute_flags_as_the_cpu_does(run):
    assert run_pytorch(run, "compute_flags.py", preload=()).stdout == "alike\n"


# healthy_shapes.py has the other two pairs.
@pytest.mark.parametrize("options", [["dynamic"], ["static", "sample", "eager"]], ids=" ".join)
def test_generation_runs_its_full_length_and_ends(run, options):
    (printed,) = counters(run_pytorch(run, "generate.py", *options))
    assert printed["new_tokens"] == 32
