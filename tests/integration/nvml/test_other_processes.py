"""What other processes hold of a device. container.c explains the scenes. Sizes are in MiB."""

import json

import pytest
from integration.nvml.test_container import STARTS, play, random_scene
from integration.nvml.test_nvml import NEIGHBOUR, sampled
from support.harness import BUILD, GiB, MiB, device

pytestmark = pytest.mark.simulator


def others(report):
    held = device(report)["other_processes"]
    return held and held / MiB


def mentions(text):
    return [line.strip() for line in text.splitlines() if "Other processes" in line]


@pytest.mark.parametrize("variable", ["SIM_NEIGHBOUR", "SIM_OCCUPIED"])
def test_a_large_neighbour_takes_one_line_and_is_no_finding(run, variable):
    job = sampled(run, "steady", env={"SIM_NEIGHBOUR": None, variable: 12 * GiB})
    assert mentions(job.stderr) == ["Other processes held up to 12.0 GiB of this device (75%)."]
    assert mentions(job.full_text) == mentions(job.stderr)
    replay = run(BUILD / "memtrack", "report", "--json", job.output, preload=())
    assert others(job.report) == others(json.loads(replay.stdout)["processes"][0]) == 12 * 1024
    assert {finding["kind"] for finding in job.report["findings"]} <= {"leak"}


@pytest.mark.parametrize("size", [0, GiB])
def test_a_small_one_is_only_in_the_json(run, size):
    job = sampled(run, "steady wait", env={"SIM_NEIGHBOUR": size})
    assert (device(job.report)["other_processes"], mentions(job.stderr)) == (size, [])


@pytest.mark.parametrize("nvml", ["host-pids", "unlisted", "one-pid", "pid-zero", "zero"])
def test_one_that_was_there_first_is_seen_however_it_is_listed(run, nvml):
    assert device(sampled(run, "steady wait", nvml).report)["other_processes"] == NEIGHBOUR


@pytest.mark.parametrize("nvml", ["host-pids", "unlisted", "one-pid", "pid-zero", "zero"])
@pytest.mark.parametrize("start", STARTS)
def test_we_are_not_our_own_neighbour(run, nvml, start):
    job = play(run, f"{start} @0 . +8000 . !900 . - . x .", nvml, cost=3000)
    assert not others(job.report)


@pytest.mark.parametrize("env", [{"SIM_NVML": "mute"}, {"MEMTRACK_NVML": "off"}])
def test_unknown_without_nvml(run, env):
    job = sampled(run, "steady", env=env)
    assert (others(job.report), mentions(job.stderr)) == (None, [])


@pytest.mark.parametrize("nvml", [None, "host-pids"])
@pytest.mark.parametrize(
    ("scene", "most"),
    [
        ("@0 . +64 . a=5000 b=700 . a=0 .", 5700),
        ("a=5000 @0 . a=0 +64 .", 5000),
        ("late a=3000 @0 . +64 .", 3000),
    ],
)
def test_the_most_that_they_held_together(run, scene, most, nvml):
    assert others(play(run, scene, nvml).report) == most


def test_a_withdrawn_choice_takes_back_what_it_said_of_us(run):
    assert others(play(run, "late a=twin+900 @0 !64 . +64 !0 . a=1264 +8 . +8 .").report) is None


@pytest.mark.parametrize("start", STARTS)
def test_random_scenes_never_count_more_than_the_neighbours_held(run, start):
    for scene, _ in map(random_scene, range(15)):
        held, sums = {}, []
        for word in scene.split():
            if "=" in word:
                held[word[0]] = int(word[2:])
            elif word == ".":
                sums.append(sum(held.values()))
        assert others(play(run, f"{start} {scene}").report) in [None, *sums], scene
