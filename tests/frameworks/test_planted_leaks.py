"""The first holder of each planted leak is the right one, and letting go frees what was said."""

import collections

import pytest
from support.harness import CACHE, ROOT, MiB, device, require
from support.pytorch import SCRIPTS, counters, run_pytorch, total

pytestmark = [pytest.mark.slow, pytest.mark.simulator]

# What brings the search about, and what the first holder's path must contain.
LEAKS = {
    "closure": ("request", "record.<closure>.seen"),
    "forward_hook": ("growth", "_forward_hooks", "activations"),
    "tensor_hook": ("request", "weight", ".gradients"),
    "cached_function": ("request", "causal_mask"),
    "cached_method": ("failure", "Prediction.classes"),
    "class_attribute": ("growth", "Meter.values"),
    "dataclass": ("failure", "state.results"),
    "slots": ("request", "rollout.observations"),
    "default_argument": ("growth", "smoothed"),
    "deque": ("failure", "replay"),
    "local_of_a_thread": ("failure", "unwritten"),
    "threading_local": ("request", "per_thread", "outputs"),
    "stalled_queue": ("growth", "uploads.queue"),
    "generator": ("request", "stream.<locals>.window"),
    "views": ("failure", "samples"),
    "running_total": ("request", "total_loss"),
    "list_in_a_submodule": ("failure", "model", "probe", ".history"),
    "cache_of_a_module": ("growth", "feature_store._FEATURES"),
    "partial": ("request", "log_output", "records"),
    "linked_history": ("request", "latest"),
    "kept_exceptions": ("request", "errors"),
    "dtensor": ("request", "sharded_logits"),
    "trainer_callback": ("request", "trainer", "callbacks[", ".snapshots"),
    "lightning_callback": ("growth", "callbacks[", ".outputs"),
}
OUTPUT = HEAD = 16 * MiB


def by_case(job, words):
    """{word: its last report, with all that it printed}"""
    processes = collections.defaultdict(dict, job.reports_by_pid)
    for printed in counters(job):
        processes[printed["pid"]].update(printed)
    cases = {facts["case"]: facts for facts in processes.values() if "case" in facts}
    assert set(cases) == set(words), job.stderr
    return cases


def words_for(leak):
    how = LEAKS[leak][0]
    if how == "failure":
        return [f"{leak}.failure:1.5", f"{leak}.recovery:1.5"]
    return [f"{leak}.{how}"]


def check(leak, case, recovery=None):
    how, *parts = LEAKS[leak]
    row, freed = device(case), (recovery or case)["freed"]
    assert case["failed"] == (how == "failure")

    rows = case["rows"] if how == "request" else row["holders"]
    first = next(holder for holder in rows if holder["path"])
    assert all(part in first["path"] for part in parts), first["path"]
    assert first["bytes"] <= freed
    if how == "request":
        assert total(rows, "bytes") == case["before"]
        assert first["bytes"] >= 0.9 * freed
        return

    assert row["holders_search"]["reason"] == how and row["holders_search"]["complete"]
    kind = "oom" if how == "failure" else "growth"
    (finding,) = (finding for finding in case["findings"] if finding["kind"] == kind)
    assert finding["holder"] == first["path"]
    if how == "failure":
        # Only the finding has the failing operator's temporaries, which go as it unwinds.
        live = finding["live"]["holders"]
        assert live[0] == first
        assert case["at_failure"] == total(rows, "bytes") <= total(live, "bytes") <= case["peak"]
        assert first["bytes"] >= 0.9 * freed
    else:
        # It came at some point of some step. The rest is then at least the weights and Adam's two
        # moments, and at most a step's peak with the two outputs that the loop can still see.
        rest = total(rows, "bytes") - first["bytes"]
        assert 3 * HEAD <= rest <= case["peak"] - freed + 2 * OUTPUT


def test_the_first_holder_of_each_leak(run):
    libraries = require(CACHE / "model_libraries", "torch")
    path = f"{ROOT}/tools/python:{SCRIPTS}/startup:{libraries}"
    words = [word for leak in LEAKS for word in words_for(leak)]
    env = {"PYTHONPATH": path, "CUDA_VISIBLE_DEVICES": 0, "PYTHONWARNINGS": "ignore"}
    job = run_pytorch(run, "plant_leaks.py", *words, env=env, timeout=600)
    cases = by_case(job, words)

    misses = []
    for leak in LEAKS:
        try:
            check(leak, *(cases[word] for word in words_for(leak)))
        except (AssertionError, LookupError, TypeError, ValueError, StopIteration) as error:
            misses.append(f"{leak}: {error!r}")
    assert not misses, "\n".join(misses)
