"""`used`, the overhead and contexts, on an NVML that behaves and on one that does not."""

import pytest
from support.harness import BUILD, SIM, GiB, MiB, device

pytestmark = pytest.mark.simulator

COST, BLOCK, NEIGHBOUR = 300 * MiB, 64 * MiB, 3 * GiB


def sampled(run, words, nvml=None, env=None, **options):
    variables = {"SIM_CONTEXT_COST": COST, "SIM_NEIGHBOUR": NEIGHBOUR, "SIM_NVML": nvml}
    command = [BUILD / "integration" / "nvml" / "sampled", *words.split()]
    return run(*command, env={**variables, **(env or {})}, **{"timeout": 30, **options})


def used(row):
    return row["used"]["current"], row["used"]["peak"], row["used"]["source"]


def check_unknown(job):
    row = device(job.report)
    assert (*used(row)[:2], row["overhead"]["current"]) == (None, None, None)
    assert row["reserved"]["current"] == BLOCK
    assert job.report["exact"]


def test_a_context_takes_from_the_device_but_is_not_reserved(run):
    job = sampled(run, "steady", preload=())
    assert int(job.stdout) == COST + BLOCK
    assert job.books()["devices"][0]["reserved"]["peak"] == BLOCK


def test_a_context_that_does_not_fit_is_refused(run):
    job = sampled(run, "steady", env={"SIM_CAPACITY": COST - 1}, preload=(), status=1)
    assert "cuDevicePrimaryCtxRetain(&context, ordinal) gave 2" in job.stderr


@pytest.mark.parametrize("visible", [None, "2,0", "MIG-b1b1b1b1"])
def test_used_is_this_process_on_this_device(run, visible):
    row = device(sampled(run, "steady wait", env={"CUDA_VISIBLE_DEVICES": visible}).report)
    assert used(row) == (COST + BLOCK, COST + BLOCK, "process")
    assert row["overhead"]["current"] == COST


def test_used_keeps_its_peak(run):
    row = device(sampled(run, "shrinking wait").report)
    assert used(row) == (COST + 8 * MiB, COST + BLOCK, "process")
    assert row["overhead"]["current"] == COST


@pytest.mark.parametrize("nvml", ["unlisted", "one-pid", "pid-zero", "zero", "not-available"])
def test_the_whole_device_stands_in_and_says_so(run, nvml):
    whole = COST + BLOCK + NEIGHBOUR
    assert used(device(sampled(run, "steady wait", nvml).report)) == (whole, whole, "device")


def test_a_job_that_loads_once_is_found_beside_a_larger_neighbour(run):
    row = device(sampled(run, "steady wait", "host-pids").report)
    assert used(row) == (COST + BLOCK, COST + BLOCK, "process")


def test_so_is_one_that_is_never_still(run):
    row = device(sampled(run, "never_still", "host-pids", {"SIM_NVML_DELAY": 20}).report)
    assert used(row) == (COST + 2 * MiB, COST + 2 * MiB, "process")


def test_a_process_that_makes_no_context_gets_no_thread(run):
    job = sampled(run, "makes_no_context")
    assert (job.stdout, job.stderr) == ("1\n", "")


@pytest.mark.parametrize("ending", ["returns", "main_thread_ends"])
def test_one_whose_context_is_refused_leaves_no_file_and_no_output(run, ending):
    env = {"SIM_FAIL": "cuDevicePrimaryCtxRetain=46"}
    job = sampled(run, f"is_refused_a_context {ending}", env=env)
    assert (job.stderr, job.output.exists()) == ("", False)


@pytest.mark.parametrize(
    ("words", "nvml"),
    [
        ("steady", "absent"),
        ("steady wait", "mute"),
        ("steady", "hang-init"),
    ],
)
def test_without_an_answer_used_is_unknown_and_the_job_ends(run, words, nvml):
    check_unknown(sampled(run, words, nvml))


def test_a_machine_without_the_library(run, tmp_path):
    (tmp_path / "libcuda.so.1").symlink_to(SIM / "libcuda.so.1")
    check_unknown(sampled(run, "steady", env={"LD_LIBRARY_PATH": tmp_path}))


def test_switched_off_it_is_not_even_loaded(run):
    job = sampled(run, "is_nvml_loaded", env={"MEMTRACK_NVML": "off"})
    assert job.stdout.splitlines()[-1] == "not loaded"
    check_unknown(job)


@pytest.mark.parametrize(("case", "overhead"), [("managed_live", None), ("managed_freed", COST)])
def test_the_overhead_is_unknown_while_managed_memory_is_live(run, case, overhead):
    row = device(sampled(run, f"{case} wait").report)
    assert row["used"]["current"] >= COST + BLOCK
    assert row["overhead"]["current"] == overhead


def test_a_stray_context_names_its_function_and_has_a_cost(run):
    row = device(sampled(run, "stray_context wait").report)
    (context,) = row["contexts"]
    assert context["frames"][0]["function"].startswith("make_stray_context")
    assert (row["reserved"]["peak"], row["used"]["current"]) == (0, COST)


def test_the_sampler_does_not_outlive_the_host(run):
    assert device(sampled(run, "main_thread_ends wait").report)["used"]["peak"] == COST + BLOCK


def test_at_most_one_sample_a_second(run):
    samples, seconds = map(int, sampled(run, "busy").stdout.split())
    assert samples <= seconds + 2  # the context's sample reads the list twice
