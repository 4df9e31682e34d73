"""Any call that runs out of memory is an oom, unless its caller recovers."""

import json

import pytest
from integration.export.page_data import data_of
from support.harness import BUILD, GiB, MiB, device
from support.traces import check_traces_match_reports

pytestmark = pytest.mark.simulator

JOB, RUNTIME = (
    BUILD / "integration" / "findings" / "full_card",
    BUILD / "integration" / "findings" / "full_runtime",
)
TAKEN = 16 * GiB - 100 * MiB
CROWDED = {"SIM_OCCUPIED": TAKEN}
WHOLE_PAGES = {f"SIM_{cost}_COST": 2 * MiB for cost in ("MODULE", "KERNEL", "GRAPH")}
DOINGS = {
    "cuModuleLoadData": "load a module",
    "cuModuleGetFunction": "load a kernel",
    "cuKernelGetFunction": "load a kernel",
    "cuLaunchKernel": "launch a kernel",
    "cuGraphInstantiate": "instantiate a graph",
    "cuGraphUpload": "run a graph",
    "cuGraphLaunch": "run a graph",
    "cuMemPoolCreate": "create a pool",
    "cuMemMap": "map memory",
    "cuCtxSetLimit": "complete a call",
    "cuCtxSynchronize": "complete a call",
}


def memtrack(run, *words, status=0):
    return run(BUILD / "memtrack", *words, preload=(), status=status)


def ooms(job):
    return [finding for finding in job.report["findings"] if finding["kind"] == "oom"]


def check_everywhere(run, job):
    """The trace, the gate, the page and the timeline all tell what the job's own report does."""
    check_traces_match_reports(job)
    found = ooms(job)
    gate = memtrack(run, "check", "--fail-on", "oom", job.output, status=None).stdout
    assert ("could not" in gate) == bool(found), gate
    page, timeline = job.folder / "page.html", job.folder / "timeline.json"
    memtrack(run, "export", "--format", "html", "-o", page, job.output)
    memtrack(run, "export", "--format", "perfetto", "-o", timeline, job.output)
    (process,) = data_of(page)["processes"]
    assert [f["kind"] for f in process["findings"]].count("oom") == len(found)
    refusals = sum(finding["count"] for finding in found if finding["memory"] == "device")
    assert len(process["failures"]) == refusals
    marks = json.loads(timeline.read_text())["traceEvents"]
    assert [mark.get("name") for mark in marks].count("out of memory") == refusals
    return found


@pytest.mark.parametrize("sort", ["primary", "own"])
def test_a_context_on_a_full_card_as_the_first_call(run, sort):
    job = run.unharmed(JOB, "first_context", sort, env=CROWDED)
    (oom,) = check_everywhere(run, job)
    assert (oom["device"], oom["bytes"], oom["memory"], oom["count"]) == (2, 0, "device", 1)
    assert oom["other_processes"] == TAKEN
    assert "first_context" in oom["message"] and "make a context on cuda:2" in oom["message"]
    assert "could not make a context" in " ".join(job.stderr.split())
    assert device(job.report, 2)["calls"] == {"alloc": 0, "free": 0, "failed": 0}


def test_a_small_card_shows_its_neighbours_too(run):
    job = run(JOB, "first_context", env={"SIM_CAPACITY": GiB, "SIM_OCCUPIED": 900 * MiB})
    assert ooms(job)[0]["other_processes"] == 900 * MiB


@pytest.mark.parametrize("env", [{"MEMTRACK_NVML": "off"}, {"SIM_NVML": "hang-init"}])
def test_without_nvml_the_neighbours_are_unknown(run, env):
    (oom,) = ooms(run(JOB, "first_context", env={**CROWDED, **env}))
    assert oom["other_processes"] is None


def test_refused_contexts_share_a_figure_from_nvml(run):
    job = run(JOB, "context_again_and_again", "count", env=CROWDED)
    assert [(oom["count"], oom["other_processes"]) for oom in ooms(job)] == [(200, TAKEN)]
    assert int(job.stdout) < 100


@pytest.mark.parametrize("mode", ["hang", "hang-init"])
def test_refused_contexts_do_not_each_wait_for_a_hung_nvml(run, mode):
    job = run(JOB, "context_again_and_again", env={**CROWDED, "SIM_NVML": mode})
    assert [oom["count"] for oom in ooms(job)] == [200]


def test_a_refused_context_is_told_before_the_job_is_killed(run):
    job = run(JOB, "first_context", "hang", env=CROWDED, status=-9)
    assert job.stderr.count("ran out of device memory") == 1 and len(ooms(job)) == 1


@pytest.mark.parametrize(("case", "failed"), [("first_malloc", 1), ("first_free", 0)])
def test_a_runtimes_call_and_its_context_are_one_failure(run, case, failed):
    job = run.unharmed(RUNTIME, case, env=CROWDED)
    (oom,) = check_everywhere(run, job)
    assert (oom["count"], oom["other_processes"]) == (1, TAKEN)
    assert "make a context" in oom["message"]
    assert device(job.report)["calls"]["failed"] == failed


def test_refused_contexts_are_one_finding_at_the_first_line(run):
    job = run.unharmed(RUNTIME, "ignores_errors", env=CROWDED)
    (oom,) = check_everywhere(run, job)
    assert oom["count"] == 5 and "first_free" in [frame["function"] for frame in oom["frames"]]


def test_each_device_has_its_own_refused_contexts(run):
    found = check_everywhere(run, run(JOB, "contexts_on_two_devices", env=CROWDED))
    assert sorted((oom["device"], oom["count"]) for oom in found) == [(0, 1), (2, 2)]


@pytest.mark.parametrize(("then", "stands"), [("same", 0), ("used", 0), ("", 1), ("old used", 1)])
def test_a_context_is_made_good_by_one_that_takes_its_place(run, then, stands):
    assert len(check_everywhere(run, run.unharmed(JOB, "context_then", then))) == stands


@pytest.mark.parametrize("function", DOINGS)
def test_a_call_that_a_full_card_refuses(run, function):
    job = run.unharmed(JOB, "when_full", function, env={**WHOLE_PAGES, "SIM_OCCUPIED": 8 * GiB})
    (oom,) = check_everywhere(run, job)
    assert f"could not {DOINGS[function]} on cuda:0: {function}" in oom["message"]
    assert oom["count"] == 1 and 8 * GiB <= oom["other_processes"] <= 8 * GiB + 420 * MiB
    assert oom["live"]["sites"][0]["current"] > 7 * GiB
    assert device(job.report)["calls"]["failed"] == 0


@pytest.mark.parametrize("function", DOINGS)
def test_the_same_call_succeeds_later(run, function):
    job = run.unharmed(JOB, "when_full", f"{function} again", env=WHOLE_PAGES)
    assert check_everywhere(run, job) == []


def test_a_refused_launch_with_the_recorder_on(run):
    job = run(JOB, "when_full", "cuLaunchKernel", env={**WHOLE_PAGES, "MEMTRACK_KERNELS": 10})
    assert [oom["count"] for oom in ooms(job)] == [1]


@pytest.mark.parametrize(
    "function",
    ["cuMemHostAlloc", "cuMemHostRegister", "cuMemCreate", "cuMemPoolCreate", "from a pool"],
)
def test_refused_pinned_memory(run, function):
    job = run.unharmed(JOB, "pinned", function)
    (oom,) = check_everywhere(run, job)
    size = 0 if function == "cuMemPoolCreate" else 2 * GiB
    assert (oom["memory"], oom["bytes"], oom["device"]) == ("pinned", size, None)
    assert "pinned host memory" in oom["message"] and "had pinned 1.0 MiB" in oom["message"]
    assert "pin" in [frame["function"] for frame in oom["frames"]]
    assert device(job.report)["calls"]["failed"] == 0


def test_pinned_memory_that_fits_at_half_the_size(run):
    assert check_everywhere(run, run(JOB, "pinned", "cuMemHostAlloc halve")) == []


def test_an_alert_for_pinned_memory_leaves_room_for_the_devices(run):
    job = run(JOB, "pinned", "cuMemHostAlloc device hang", status=-9)
    assert job.stderr.count("ran out of") == 2
    assert job.stderr.index("ran out of pinned host") < job.stderr.index("ran out of device")


@pytest.mark.parametrize(
    "how", ["16 0.9", "80 0.9", "20 0.5", "500 0.5", "900 0.75", "4000 0.125", "40 0.9 threads"]
)
def test_a_request_that_shrinks_until_it_fits(run, how):
    job = run.unharmed(JOB, "shrinks", how)
    assert check_everywhere(run, job) == [] and "ran out" not in job.stderr
    assert device(job.report)["calls"]["failed"] == job.books()["devices"][0]["calls"]["failed"] > 0


def test_more_tries_than_there_is_room_for_failures(run):
    job = run(JOB, "shrinks_by_steps")
    assert check_everywhere(run, job) == [] and device(job.report)["calls"]["failed"] > 100


def test_slow_tries_raise_no_alert(run):
    assert "ran out" not in run(JOB, "shrinks", "60 0.9 slow hang", status=-9).stderr


def test_a_request_that_never_fits(run):
    found = check_everywhere(run, run(JOB, "never_fits"))
    assert (found[0]["bytes"], sum(oom["count"] for oom in found)) == (40 * GiB, 7)


def test_a_later_search_that_fits_leaves_an_earlier_failure(run):
    found = check_everywhere(run, run(JOB, "never_fits_then_fits"))
    assert [(oom["bytes"], oom["count"]) for oom in found] == [(40 * GiB, 1), (20 * GiB, 1)]


@pytest.mark.parametrize(
    ("sizes", "stands"),
    [
        ("20000 2", 1),
        ("20000 1000", 1),
        ("20000 2 10000", 1),
        ("20000 18000 2", 1),
        ("20000 5000", 0),
    ],
)
def test_only_the_next_request_for_a_fair_part_is_a_retry(run, sizes, stands):
    assert len(check_everywhere(run, run(JOB, "goes_on", sizes))) == stands


def test_another_threads_request_is_no_retry(run):
    assert len(ooms(run(JOB, "another_thread_asks_for_less"))) == 1
