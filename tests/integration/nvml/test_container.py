"""Telling our entry from the neighbours', where NVML lists the host's pids. container.c explains
the scenes. Sizes are in MiB, and a context takes 300."""

import json
import random

import pytest
from support.harness import BUILD, MiB, device

pytestmark = pytest.mark.simulator


def play(run, scene, nvml="host-pids", cost=300):
    env = {"SIM_NVML": nvml, "SIM_CONTEXT_COST": cost * MiB}
    return run(BUILD / "integration" / "nvml" / "container", *scene.split(), env=env)


def figures(row):
    """Used, its peak and the overhead; None unless they are given as the process's."""
    if row["used"]["source"] == "device":
        assert (row["overhead"]["current"], row["overhead_causes"]) == (None, [])
        return None
    found = row["used"]["current"], row["used"]["peak"], row["overhead"]["current"]
    return tuple(size // MiB for size in found)


# With or without a list from before our context.
RECOGNISED = {
    "alone and still": ("@0 +64 .", (364, 364, 300)),
    "alone with only a context": ("@0 .", (300, 300, 300)),
    "the others are too small": ("a=500 b=900 @0 +1000 .", (1300, 1300, 300)),
    "it rises": ("a=3000 b=300 @0 . +64 .", (364, 364, 300)),
    "it falls, and keeps its earlier peak": ("a=364 @0 +64 . - .", (300, 364, 300)),
    "small moves add up": ("a=300 @0 . +2 . +2 . +2 .", (306, 306, 300)),
    "blocks are rounded": ("a=twin @0 . s8 . - - - - - - . a=304 +8 .", (312, 316, 301)),
    "it goes with our context": ("a=364 @0 +64 . x .", (0, 364, 0)),
    "it comes with our context": ("a=twin @0 . x . a=400 . @0 .", (300, 300, 300)),
    "a twin stays behind": ("a=twin @0 . +64 . a=364 +32 .", (396, 396, 300)),
    "one move is matched by chance": ("a=900 @0 . +64 a=964 . +32 .", (396, 396, 300)),
    "only the neighbour's move is exact": ("a=900 @0 . +64 !8 a=964 . +32 .", (404, 404, 308)),
    "a neighbour is always moving": (
        "a=900 @0 . +64 a=1200 . +64 a=1000 . +64 a=1400 .",
        (492, 492, 300),
    ),
    "a neighbour comes as we rise": ("a=900 @0 . +512 b=512 .", (812, 812, 300)),
    "a neighbour goes as we fall": ("a=812 @0 +512 . - a=0 .", (300, 812, 300)),
    "a pid is used again": ("a=twin b=900 @0 . a=0 . a=twin . +64 .", (364, 364, 300)),
    "a twin comes later": ("@0 . a=twin . +64 .", (364, 364, 300)),
    "a neighbour has our pid": ("a=3000 a:ours @0 . +64 .", (364, 364, 300)),
    "managed memory is not resident": ("a=3000 @0 m2000 . +64 . - - .", (300, 364, 300)),
    "the driver gives some back unseen": ("a=900 @0 !80 . +64 . !0 .", (364, 444, 300)),
    "it gives some back as we rise": ("@0 !8 . +8000 . +64 !4 . .", (8368, 8368, 304)),
    "it gives back all that we rise by": ("@0 !64 . +4000 . +64 !0 . .", (4364, 4364, 300)),
    "NVML is behind for a while": ("@0 . +4000 . +64 !-64 . !0 . .", (4364, 4364, 300)),
    "a peak outlasts a withdrawal": ("@0 +1000 . - . !-300 . !0 . +8 .", (308, 1300, 300)),
    "one wrong step after many right": (
        "a=900 @0 !64 . +8 . +8 . +8 . +8 . +64 !0 .",
        (396, 396, 300),
    ),
    "we give back unseen beside a twin": (
        "a=twin+900 @0 !50 . +64 . !0 . a=1264 +8 .",
        (372, 414, 300),
    ),
    "a wrong choice is withdrawn": (
        "a=twin+900 @0 !64 . +64 !0 . a=1264 +8 . +8 . +8 .",
        (388, 388, 300),
    ),
}

# Only that list tells these.
BY_ARRIVAL = {
    "still, beside one that is large enough": ("a=3000 @0 +64 .", (364, 364, 300)),
    "still, beside a small one too": ("a=3000 b=10 @0 .", (300, 300, 300)),
    "kernels load as it rises": ("a=300 @0 . +64 !40 .", (404, 404, 340)),
    "a twin frees": ("a=twin+100 @0 . +64 . a=twin .", (364, 364, 300)),
    "a move that is matched by chance": ("a=900 @0 . +64 a=964 .", (364, 364, 300)),
    "only the neighbour's move is exact": ("a=900 @0 . +64 !8 a=964 .", (372, 372, 308)),
    "only the neighbour moves": ("a=900 @0 +64 . a=964 .", (364, 364, 300)),
    "a neighbour has our pid": ("a=400 a:ours @0 +64 .", (364, 364, 300)),
    "we give back unseen": ("a=400 @0 !50 . !0 .", (300, 350, 300)),
    "and a neighbour rises more": ("a=3000 @0 !8 . !0 . +64 a=5000 .", (364, 364, 300)),
    "and a neighbour fits better": ("a=3000 @0 !8 . !0 +64 a=3064 .", (364, 364, 300)),
    "and it hides our rise": ("a=3000 @0 !64 . !0 +64 a=5000 .", (364, 364, 300)),
}

UNKNOWN = {
    "twins": "a=twin @0 . +64 . +128 . - . +32 .",
    "twins, and only we load kernels": "a=twin @0 . +64 . !20 . +64 !40 . +64 !60 . +64 !80 .",
    "twins, and only we give back": "a=twin @0 !8 . !0 . +64 . +64 . +64 . +64 .",
    "twins, and kernels hide our fall": "a=twin @0 . +8 . - !8 .",
    "twins that end together": "a=twin @0 +64 . x .",
}
STARTS = ["", "late"]


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("name", RECOGNISED)
def test_recognised(run, name, start):
    scene, expected = RECOGNISED[name]
    assert figures(device(play(run, f"{start} {scene}").report)) == expected


@pytest.mark.parametrize("name", BY_ARRIVAL)
def test_recognised_by_coming_with_our_context(run, name):
    scene, expected = BY_ARRIVAL[name]
    assert figures(device(play(run, scene).report)) == expected
    assert figures(device(play(run, f"late {scene}").report)) is None


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("name", UNKNOWN)
def test_unknown(run, name, start):
    assert figures(device(play(run, f"{start} {UNKNOWN[name]}").report)) is None


def test_a_withdrawn_choice_leaves_no_figure(run):
    scene = "late a=twin+900 @0 !64 . +64 !0 . a=1264 +8 . +8 ."
    assert figures(device(play(run, scene).report)) is None


@pytest.mark.parametrize("start", STARTS)
def test_our_own_pid_is_kept_while_it_follows(run, start):
    scene = f"{start} a=900 @0 !8 . !0 . +64 a=5000 ."
    assert figures(device(play(run, scene, None).report)) == (364, 364, 300)


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize(
    "scene",
    [
        "a=364 @0 +64 .",
        "@0 a=300 .",
        "a=900 @0 . +64 a=964 .",
        "a=twin @0 . +64 . +8 . - . +32 . +16 . - .",
    ],
)
def test_the_only_entry_is_not_ours_if_we_are_left_out(run, scene, start):
    assert figures(device(play(run, f"{start} {scene}", "unlisted").report)) is None


@pytest.mark.parametrize("nvml", ["one-pid", "pid-zero"])
def test_entries_that_share_a_pid(run, nvml):
    assert figures(device(play(run, "a=900 @0 . +64 . +64 .", nvml).report)) is None
    assert figures(device(play(run, "a=900 @0 . a=0 +64 .", nvml).report)) == (364, 364, 300)


@pytest.mark.parametrize("nvml", ["one-pid", "pid-zero"])
def test_one_that_comes_under_our_pid_after_we_have_gone_is_not_us(run, nvml):
    assert figures(device(play(run, "@0 +64 . x . a=8000 . .", nvml).report)) == (0, 364, 0)


def test_a_neighbour_with_our_pid_is_given_up_when_it_does_not_follow(run):
    """With so large a context, the neighbour looks more like us than we do."""
    row = device(play(run, "late a=5000 a:ours @0 . +64 .", cost=3000).report)
    assert figures(row) == (3064, 3064, 3000)
    assert [context["bytes"] for context in row["contexts"]] == [3000 * MiB]


def test_what_one_device_shows_holds_for_the_others(run):
    report = play(run, "late a=900 @0 @1 . +64 .").report
    assert [figures(device(report, i)) for i in (0, 1)] == [(300, 300, 300), (364, 364, 300)]


def test_a_forked_child_finds_its_own_entry(run):
    (report,) = play(run, "a=900 fork @0 . +64 .").reports
    assert figures(device(report)) == (364, 364, 300)


@pytest.mark.parametrize("scene", ["@0 +64 . +64 .", "@0 +64 . x ."])
def test_the_report_is_as_outside_a_container(run, scene):
    def gap(job):
        return [
            line for line in job.stderr.rpartition("memtrack:")[2].splitlines() if "smi" in line
        ]

    inside, outside = play(run, f"a=900 {scene}"), play(run, f"a=900 a:1 {scene}", None)
    assert gap(inside) == gap(outside) != []
    for key in ("used", "overhead"):
        assert device(inside.report)[key] == device(outside.report)[key]


@pytest.mark.parametrize("name", ["a wrong choice is withdrawn", "it goes with our context"])
def test_the_trace_replays_it(run, name):
    job = play(run, f"late {RECOGNISED[name][0]}")
    replay = run(BUILD / "memtrack", "report", "--json", job.output, preload=())
    assert figures(device(json.loads(replay.stdout)["processes"][0])) == RECOGNISED[name][1]


def random_scene(seed):
    """Everybody moves by the same few amounts. Also gives our figures."""
    chance = random.Random(seed)
    others = {name: chance.choice([0, 300, 364, 3000]) for name in "abc"}
    words = [*(f"{name}={size}" for name, size in others.items()), "@0", "."]
    blocks, unseen, peak = [], 0, 300
    for _ in range(chance.randint(1, 5)):
        move = -blocks.pop() if blocks and chance.random() < 0.4 else chance.choice([8, 64])
        blocks += [move] * (move > 0)
        unseen += chance.choice([0, 0, 8, 40])
        words += [f"+{move}" if move > 0 else "-", f"!{unseen}"]
        for name, size in others.items():
            others[name] = max(0, size + chance.choice([move, move, move, 0, 64, -8, 300, -size]))
            words.append(f"{name}={others[name]}")
        words.append(".")
        peak = max(peak, 300 + unseen + sum(blocks))
    return " ".join(words), (300 + unseen + sum(blocks), peak, 300 + unseen)


@pytest.mark.parametrize("start", STARTS)
def test_random_scenes_give_our_figures_or_none(run, start):
    scenes = {f"{start} {scene}": ours for scene, ours in map(random_scene, range(40))}
    found = {scene: figures(device(play(run, scene).report)) for scene in scenes}
    known = {scene: found[scene] for scene in scenes if found[scene]}
    assert known == {scene: scenes[scene] for scene in known}
    assert len(known) >= (10 if start else 30)
    assert not any(figures(device(play(run, s, "unlisted").report)) for s in scenes)


def test_our_own_pid_counts_beside_one_that_is_hidden(run):
    assert figures(device(play(run, "late a=400 a:0 @0 +64 .", None).report)) == (364, 364, 300)
