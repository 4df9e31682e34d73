"""Why a PyTorch job ran out of memory. Its advice is followed, and held to PyTorch's own peak."""

import json

import pytest
from support.harness import MiB, device
from support.pytorch import ASYNC, EXPANDABLE, SCRIPTS, python_lines, run_pytorch
from support.traces import check_traces_match_reports

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

SCRIPT = SCRIPTS / "run_out.py"
AMPLE = 65536


def line(name):
    lines = SCRIPT.read_text().splitlines()
    return next(n for n, text in enumerate(lines, 1) if text.endswith(f"# line: {name}"))


def passes(frames, name):
    return (str(SCRIPT), line(name)) in python_lines(frames)


def weights(width, depth=8):
    return depth * 4 * (4 * width * width + 3 * width)


class Attempts:
    """The job as it is, and again with each fix. See run_out.py."""

    def __init__(self, run, case, allocator=None, env=None, **options):
        words = [f"{name}={value}" for name, value in options.items()]
        self.job = run_pytorch(run, SCRIPT, case, *words, allocator=allocator, env=env, timeout=300)
        rows = [json.loads(text) for text in self.job.stdout.splitlines()]
        self.first = rows[0]
        self.fixed = {row["fix"]: row for row in rows if row["fix"]}
        self.ample = next((row for row in rows if row.get("card") == AMPLE), None)
        (self.report,) = (r for r in self.job.reports if r["process"]["pid"] == rows[0]["pid"])
        self.kinds = [finding["kind"] for finding in self.report["findings"]]
        self.advice = self.report["advice"]

    def check(self, cause, *actions, in_vain=()):
        """Returns the verdict, once each fix has made the job fit."""
        verdict, *others = self.report["findings"]
        assert (verdict["kind"], verdict["survived"], verdict["cause"]) == ("oom", False, cause)
        assert all(other.get("survived", True) for other in others)
        assert [row["action"] for row in self.advice] == list(actions)
        assert not self.first["fitted"]
        assert {fix for fix, row in self.fixed.items() if not row["fitted"]} == set(in_vain)
        assert ("fragmentation" in self.kinds or "stranded" in self.kinds) <= (cause == "cache")
        text = " ".join(self.job.stderr.split())
        assert f"Cause {verdict['explanation']}" in text
        assert f"Fix {self.advice[0]['message']}" in text
        return verdict

    def check_saving(self, before):
        first = self.advice[0]
        assert before - self.fixed[first["action"]]["peak"] == pytest.approx(
            first["saves"], rel=0.1
        )


def test_a_search_for_the_batch_and_then_a_hoard(run):
    tried = Attempts(run, "searches_then_hoards", count=50, expand=1)
    verdict = tried.check("size", "ask_for_less", in_vain=["expandable_segments"])
    assert verdict["bytes"] == 120 * MiB and passes(verdict["frames"], "hoard")
    assert passes(verdict["live"]["sites"][0]["frames"], "hoard")
    assert tried.kinds.count("oom") > 1
    alerts = tried.job.stderr.split("(pid ")[0].split("ran out of device memory")[1:]
    assert "Hold at least" in tried.advice[0]["message"]
    assert tried.advice[0]["saves"] == verdict["shortfall"]
    assert len(alerts) == 2 and "120.0 MiB" in " ".join(alerts[1].split())
    check_traces_match_reports(tried.job)


@pytest.mark.parametrize("allocator", [None, EXPANDABLE, ASYNC])
def test_a_long_batch_is_projected_from_earlier_steps(run, allocator):
    tried = Attempts(run, "meets_a_long_batch", allocator, times=8, ample=1)
    verdict = tried.check("size", "smaller_batch", "checkpointing")
    assert verdict["role"] == "activations" and tried.report["findings"][1]["survived"]
    assert verdict["projected"] == pytest.approx(tried.ample["peak"], rel=0.05)
    tried.check_saving(tried.ample["peak"])


def test_checkpointing_is_not_advised_where_it_is_on(run):
    Attempts(run, "meets_a_long_batch", times=20, recompute=1).check("size", "smaller_batch")


def test_a_step_that_fits_in_expandable_segments(run):
    tried = Attempts(run, "leaves_holes", card=3980)
    tried.check("cache", "expandable_segments")
    assert tried.kinds[:2] == ["oom", "fragmentation"]


def test_longer_batches_that_expandable_segments_do_not_save(run):
    tried = Attempts(run, "meets_longer_batches", steps=24, expand=1)
    tried.check("size", "smaller_batch", "checkpointing", in_vain=["expandable_segments"])


def test_a_fraction_on_a_card_with_room(run):
    verdict = Attempts(run, "has_a_fraction", size=2000).check("limit", "raise_limit")
    assert "set_per_process_memory_fraction" in verdict["explanation"]


def test_a_fraction_on_a_card_without(run):
    assert Attempts(run, "has_a_fraction", size=5000).report["findings"][0]["cause"] == "size"


def test_validation_that_keeps_its_graphs(run):
    tried = Attempts(run, "validates", expand=1)
    tried.check("unused_graph", "no_grad", in_vain=["expandable_segments"])
    assert tried.advice[0]["message"].startswith("Run that code under torch.no_grad().")


@pytest.mark.parametrize(
    ("case", "name", "holder"),
    [("joins_results", "join", "results"), ("keeps_a_block_a_step", "kept", "kept")],
)
def test_results_that_pile_up(run, case, name, holder):
    verdict = Attempts(run, case).check("growth", "keep_less")
    assert passes(verdict["allocated_frames"], name)
    assert verdict["holder"] == verdict["live"]["holders"][0]["path"] == holder


def test_a_kept_error(run):
    tried = Attempts(run, "keeps_an_error", rows=8192, status=1)
    verdict = tried.check("held", "let_go")
    assert verdict["holder"] == "sys.last_value" and passes(verdict["allocated_frames"], "model")


def test_a_kept_error_with_no_search(run):
    tried = Attempts(run, "keeps_an_error", env={"MEMTRACK_HOLDERS": "off"}, rows=8192, status=1)
    verdict = tried.check("size", "let_go", "smaller_batch")
    assert "failed earlier" in verdict["explanation"] and verdict["live"]["holders"] is None
    assert passes(verdict["allocated_frames"], "model")


def test_a_kept_checkpoint(run):
    tried = Attempts(run, "keeps_a_checkpoint", rows=9216, expand=1)
    verdict = tried.check("size", "let_go", "smaller_batch", in_vain=["expandable_segments"])
    assert tried.advice[0]["saves"] == 6 * 12 * 16 * MiB
    assert f"run_out.py:{line('loaded')}" in verdict["explanation"]


def test_the_first_step_of_an_optimizer(run):
    verdict = Attempts(run, "trains", width=3072, rows=64).check("size", "lighter_optimizer")
    assert verdict["role"] == "optimizer"
    assert verdict["room"] + verdict["shortfall"] == pytest.approx(4 * weights(3072), rel=0.01)


def test_an_optimizers_temporaries(run):
    Attempts(run, "trains", width=2560, rows=64).check("size", "fused_optimizer")


def test_gradients_that_no_batch_leaves_room_for(run):
    Attempts(run, "trains", width=4608, rows=64).check("size", "fewer_gradients")


def test_weights_that_do_not_fit(run):
    assert Attempts(run, "loads", width=6144).check("size", "smaller_weights")["role"] == "weights"


@pytest.mark.parametrize(("case", "in_vain"), [("infers", []), ("trains", ["no_grad"])])
def test_a_first_forward_pass(run, case, in_vain):
    tried = Attempts(run, case, rows=32768)
    verdict = tried.check("size", "smaller_batch", "no_grad", in_vain=in_vain)
    assert f"{weights(1536) / MiB:.1f} MiB of gradients are still to come" in verdict["explanation"]
    assert tried.advice[1]["message"].startswith("If the job does not train")


@pytest.mark.parametrize(
    ("case", "action"),
    [
        ("pins_pages", "lasting_tensors_first"),
        ("leaves_a_piece_on_a_stream", "free_stranded"),
        ("calls_the_driver", "empty_cache"),
    ],
)
def test_a_lone_request_that_the_cache_stood_in_the_way_of(run, case, action):
    Attempts(run, case).check("cache", action)


def test_a_tip_for_a_job_that_nearly_fills_its_card(run):
    tried = Attempts(run, "trains", rows=10500)
    assert tried.kinds == [] and [row["action"] for row in tried.advice] == ["smaller_batch"]
    assert device(tried.report)["allocated"]["peak"] == tried.first["peak"]
    tried.check_saving(tried.first["peak"])


def test_a_tip_for_an_optimizers_state(run):
    tried = Attempts(run, "trains", width=2304, rows=64, card=3840)
    assert [row["action"] for row in tried.advice] == ["lighter_optimizer"]
    assert tried.fixed["lighter_optimizer"]["peak"] < tried.first["peak"] - 2 * weights(2304)


def test_no_tip_for_a_job_with_room(run):
    assert Attempts(run, "trains").advice == []
