import json

import pytest
from support.cases import PROGRAMS, Holds, check_report, check_silent, headlines, run_case
from support.harness import BUILD, device


def test_only_want_of_memory_makes_released_handles_a_probe(run):
    job = run_case(run, "corners invalid_handle_request")
    check_report(job, Holds((0, 8), calls=(1, 1, 1), kinds={"vmm": (0, 8)}))


def test_contexts_that_come_and_go_during_exit_do_not_add_up(run):
    Holds((0, 6)).check(device(run_case(run, "corners contexts_during_exit").report))


def test_a_report_to_redirected_standard_output_is_not_overwritten(run):
    command = f"{PROGRAMS / 'corners'} prints_and_allocates >log"
    job = run("sh", "-c", command, env={"MEMTRACK_REPORT": "/dev/stdout"})
    text = (job.folder / "log").read_text()
    assert len(headlines(text)) == 1
    assert text.endswith("\nthe job's own line\n")


def test_an_unrelated_look_up_does_not_wait_for_a_walk_of_the_loaded_objects(run):
    check_silent(run_case(run, "corners look_up_during_a_walk", timeout=20))


@pytest.mark.simulator
@pytest.mark.parametrize("depth", [None, 1024])
def test_a_thread_with_the_smallest_stack_allocates_and_exits(run, depth):
    check_report(
        run_case(run, "corners smallest_stack", env={"MEMTRACK_DEPTH": depth}), Holds((2, 2))
    )


def test_announced_blocks_never_count_twice(run):
    row = device(run_case(run, "corners nested_allocators").report)
    Holds((100, 100), allocated=(80, 80)).check(row)
    assert row["name"] and row["capacity"]  # though memtrack_alloc named the device first


@pytest.mark.simulator
def test_the_process_ends_with_the_hosts_last_thread(run):
    job = run_case(run, "corners main_thread_leaves", timeout=30)
    assert job.stdout == "the last thread\n"
    check_report(job, Holds((4, 4)))


def test_the_trace_goes_on_after_the_main_thread(run):
    job = run(PROGRAMS / "corners", "main_thread_leaves", "killed", status=-9)
    (trace,) = job.output.glob("*.mtrace")
    report = json.loads(run(BUILD / "memtrack", "report", "--json", trace, preload=()).stdout)
    Holds((4, 4), calls=(1, 0, 1)).check(device(report))


@pytest.mark.simulator
def test_our_threads_leave_the_environment_alone_and_the_rank_is_kept(run):
    env = {"RANK": 5, "MEMTRACK_INTERVAL": "100ms", "MEMTRACK_NVML": "off"}
    assert run_case(run, "corners environment_in_flux", env=env).report["process"]["rank"] == 5
