"""Growth, unused graphs and cycles in real PyTorch jobs, and what following the advice saves."""

import pytest
from support.harness import MiB
from support.pytorch import ASYNC, EXPANDABLE, SCRIPTS, counters, python_lines, run_pytorch

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SCRIPT = SCRIPTS / "pile_up.py"
BATCH, LAYER = 32 * MiB, 4 * MiB + 4096


def run_cases(run, words, **options):
    """{word: its report, with what PyTorch printed}"""
    job = run_pytorch(run, SCRIPT, *words, timeout=600, **options)
    reports = job.reports_by_pid
    cases = {row["case"]: {**reports[row["pid"]], **row} for row in counters(job)}
    assert list(cases) == list(words)
    return cases


def kinds(report):
    return [finding["kind"] for finding in report["findings"]]


def check_line(finding, name):
    lines = SCRIPT.read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if line.endswith(f"# {name}"))
    assert (str(SCRIPT), number) in python_lines(finding["frames"]), name


def check_advice(cases, name, action):
    before, after = cases[name], cases[f"{name}+"]
    advice = before["advice"][0]
    assert advice["action"] == action and after["findings"] == [], name
    assert advice["saves"] == pytest.approx(before["peak"] - after["peak"], rel=0.1), name


def with_and_without_advice(names):
    return [word for name in names for word in (name, f"{name}+")]


def test_growth_and_its_advice(run):
    kept = {
        "training_outputs": 10 * BATCH,
        "in_a_constructor": 10 * BATCH,
        "state_dicts": 10 * 8 * LAYER,
        "inference_outputs": 10 * BATCH,
        "concatenation": 20 * BATCH,
    }
    cases = run_cases(run, with_and_without_advice(kept))
    for name, size in kept.items():
        (finding,) = cases[name]["findings"]
        assert (finding["kind"], finding["bytes"]) == ("growth", size), name
        check_line(finding, name)
        check_advice(cases, name, "keep_less")


def test_growth_in_other_loops(run):
    kept = {
        "whole_models": 10 * 8 * LAYER,
        "hooked_layers": 10 * 4 * BATCH,
        "no_model": 10 * BATCH,
        "one_short_batch": 19 * BATCH + 4 * 4096,
        "only_pauses": 10 * BATCH,
        "after_a_spike": 12 * BATCH,
        "while_accumulating": 32 * BATCH,
    }
    cases = run_cases(run, [*kept, "one_input", "every_epoch", "detached_outputs"])
    for name, size in kept.items():
        (finding,) = cases[name]["findings"]
        assert (finding["kind"], finding["bytes"]) == ("growth", size), name
        check_line(finding, name)
    assert cases["after_a_spike"]["advice"][0]["saves"] is None  # the spike is the peak
    # Nothing shows where one call of the model ends, so the last may be left out.
    assert cases["one_input"]["findings"][0]["bytes"] in (9 * BATCH, 10 * BATCH)
    assert kinds(cases["every_epoch"]) == ["growth"]
    graph, growth = cases["detached_outputs"]["findings"]
    assert (graph["kind"], growth["kind"], growth["bytes"]) == (
        "unused_graph",
        "growth",
        20 * BATCH,
    )


def test_unused_graphs_and_their_advice(run):
    names = ["inference", "one_call", "summed_losses", "kept_with_graphs", "validation"]
    cases = run_cases(run, with_and_without_advice(names))
    for name in names:
        (finding,) = cases[name]["findings"]
        assert finding["kind"] == "unused_graph" and "no_grad" in finding["message"], name
        check_line(finding, name)
        check_advice(cases, name, "no_grad")
    # Twenty graphs of six layers, each of which saves its input.
    assert cases["summed_losses"]["findings"][0]["bytes"] == pytest.approx(120 * BATCH, rel=0.02)


def test_cycles_at_any_depth(run):
    names = ["shallow_cycles", "deep_cycles"]
    cases = run_cases(run, [*with_and_without_advice(names), "cycles_collected_at_once"])
    for name in names:
        assert kinds(cases[name]) == ["gc"], name
        check_advice(cases, name, "break_cycle")
    assert kinds(cases["cycles_collected_at_once"]) == ["gc"]


def test_lookalikes_raise_nothing(run):
    names = [
        "small_losses",
        "full_buffer",
        "features_then_training",
        "evaluation_in_every_epoch",
        "converted_weights",
        "frozen_model",
        "episodes",
        "checkpointed",
        "adversarial",
        "longer_inputs",
        "random_inputs",
        "past_tokens",
        "every_layers_output",
    ]
    for name, report in run_cases(run, names).items():
        assert report["peak"] > 256 * MiB or name == "frozen_model", name
        # Ever new sizes really do leave most of the cache idle.
        outgrows_cache = name in ("longer_inputs", "random_inputs", "past_tokens")
        assert kinds(report) == ["idle_cache"] * outgrows_cache, name


def check_causes(run, causes, allocator=None):
    for word, report in run_cases(run, list(causes), allocator=allocator).items():
        assert report["failed"] and report["findings"][0]["cause"] == causes[word], word
        assert set(kinds(report)) <= {"oom", causes[word]}, word


def test_work_that_is_too_large_is_no_pile(run):
    names = ["first_pass", "first_pass_by_hand", "longer_sequence", "more_views", "large_kv_cache"]
    check_causes(run, {f"{name}:3": "size" for name in names})


@pytest.mark.parametrize("allocator", [None, EXPANDABLE, ASYNC])
def test_the_cause_of_a_failure(run, allocator):
    causes = {
        "huge_rounds": "growth",
        "concatenation:1.5": "growth",
        "inference:1.25": "unused_graph",
        "summed_losses:2": "unused_graph",
    }
    check_causes(run, causes, allocator)
