"""`memtrack whatif` on made-up snapshots, whose answers are plain arithmetic."""

import json
import pickle
import subprocess

import pytest
from support.harness import GiB, MiB
from support.second_runs import whatif
from support.snapshots import IN_LAYER, TORCH, busy, entry, frame, free, growing_history, segment
from support.traces import COMMAND, JOB, trace_of

EXPANDABLE = "expandable_segments:True"
CONTEXT = 768 * MiB  # the most that an unknown one is taken to be


def command(*arguments):
    return subprocess.run([COMMAND, "whatif", *map(str, arguments)], capture_output=True, text=True)


def saved(tmp_path, history, segments, name="run.pickle", **more):
    path = tmp_path / name
    path.write_bytes(pickle.dumps({"segments": segments, "device_traces": [history], **more}))
    return path


@pytest.fixture
def growing(tmp_path):
    return saved(tmp_path, *growing_history())


def asked(*arguments):
    row = whatif(*arguments)["scenarios"][-1]
    return row["reserved"] / MiB, row["allocated"] / MiB, row["fits"]


def test_the_shape_of_the_json(growing):
    answer = json.loads(command("--json", "--allocator", EXPANDABLE, growing).stdout)
    (device,) = answer["devices"]
    assert (answer["schema"], device["backend"], device["index"]) == (1, "cuda", 0)
    rows = [
        [row[key] for key in ("name", "reserved", "allocated", "fits", "method")]
        for row in device["scenarios"]
    ]
    assert rows == [
        ["as recorded", 600 * MiB, 300 * MiB, True, "recorded"],
        [EXPANDABLE, 300 * MiB, 300 * MiB, None, "replay"],
    ]
    assert device["unchanged"] == {"reserved": 600 * MiB, "blocks": 3, "placed": 3}


@pytest.mark.parametrize(
    "settings, reserved",
    [
        ("default", 600),
        ("", 600),
        (" 'Expandable_Segments : true' ", 300),
        (f'PYTORCH_CUDA_ALLOC_CONF="{EXPANDABLE}"', 300),
        ("expandable_segments=True,pinned_use_cuda_host_register:True,", 300),
        (f"{EXPANDABLE},large_segment_size_mb:128", 384),
        ("roundup_power2_divisions:2", 128 + 256 + 384),
        ("roundup_power2_divisions:[64:4, 128:1, >:2]", 112 + 200 + 384),
    ],
)
def test_settings_as_people_type_them(growing, settings, reserved):
    assert asked("--allocator", settings, growing)[0] == reserved


def test_a_smaller_card_empties_the_cache_before_it_fails(growing):
    assert asked("--capacity", "80GiB", growing) == (600, 300, True)
    assert asked("--capacity", CONTEXT + 310 * MiB, growing)[2] is True
    assert asked("--capacity", CONTEXT + 302 * MiB, growing)[2] is None
    assert asked("--capacity", "400M", growing) == (300, 300, None)
    assert asked("--capacity", "298M", growing) == (600, 300, None)
    assert asked("--capacity", "290M", growing) == (600, 300, False)


def test_remedies_are_best_first_and_not_those_in_use(growing, tmp_path):
    rows = whatif("--capacity", "2G", "--remedies", growing)["scenarios"]
    assert [row["name"] for row in rows] == ["as recorded", EXPANDABLE, "capacity 2.0 GiB"]

    history = [entry("segment_map", 0, 20 * MiB), entry("alloc", 0, 20 * MiB)]
    answer = whatif(saved(tmp_path, history, [segment(0, 20 * MiB, is_expandable=True)]))
    assert [row["name"] for row in answer["scenarios"]] == ["as recorded"]
    assert answer["left_out"][0]["reason"] == "the one in use is the best"


def test_a_block_that_another_stream_uses_is_not_used_again(tmp_path):
    size = 30 * MiB
    history = [entry("segment_alloc", 0, size), entry("alloc", 0, size)]
    history += entry("free_requested", 0, size), entry("segment_alloc", GiB, size)
    history += entry("alloc", GiB, size), entry("free_completed", 0, size), entry("alloc", 0, size)
    path = saved(tmp_path, history[:-1], [segment(0, -size), segment(GiB, size)])
    assert asked("--allocator", EXPANDABLE, path)[:2] == (60, 30)
    path = saved(tmp_path, history, [segment(0, size), segment(GiB, size)])
    assert asked("--allocator", EXPANDABLE, path)[:2] == (60, 60)


def test_a_recording_that_begins_mid_run_starts_from_its_layout(tmp_path):
    blocks = 40 * MiB, -40 * MiB, 4 * MiB, 6 * MiB, -10 * MiB
    path = saved(tmp_path, [entry("alloc", 84 * MiB, 6 * MiB)], [segment(0, *blocks)])
    assert whatif(path)["unchanged"] == {"reserved": 100 * MiB, "blocks": 1, "placed": 1}
    row = whatif("--allocator", EXPANDABLE, path)["scenarios"][-1]
    # Placed anew by default, the three would take 40 + 20 MiB: 40% less than was reserved.
    assert (row["reserved"], row["error_percent"]) == (60 * MiB, 10 + 40)


def test_a_failed_run_is_never_said_to_fit(tmp_path):
    history, segments = growing_history()
    history.append({"action": "oom", "size": GiB, "device_free": 8 * MiB, "stream": 0})
    path = saved(tmp_path, history, segments)
    assert asked("--capacity", "80G", path) == (600 + 1024, 1024, None)
    assert asked("--allocator", EXPANDABLE, path)[2] is False
    text = command("--capacity", "80G", path).stdout
    assert "peaks, at least" in text and "gets past the failure" in text


def test_a_failure_cuts_every_device_short(tmp_path):
    history, segments = growing_history()
    failure = {"action": "oom", "size": GiB, "device_free": 8 * MiB, "stream": 0}
    path = tmp_path / "two.pickle"
    path.write_bytes(pickle.dumps({"segments": segments, "device_traces": [history, [failure]]}))
    devices = json.loads(command("--json", "--capacity", "80G", path).stdout)["devices"]
    assert [(row["partial"], row["scenarios"][-1]["fits"]) for row in devices] == [(True, None)] * 2


def test_a_snapshot_that_shows_too_little_is_never_said_to_fit(tmp_path):
    engine = [frame("torch::autograd::Engine::evaluate_function()", "??", 0)]
    one_pass = saved(tmp_path, *growing_history(frames=engine), "one.pickle")
    wrapped = saved(tmp_path, [entry("alloc", 0, 40 * MiB)], [segment(0, 40 * MiB, -2 * GiB)])
    for path in one_pass, wrapped:
        assert whatif(path)["partial"] and asked("--capacity", "80G", path)[2] is None
    assert "no history to replay" in command(saved(tmp_path, [], [segment(0, 2 * MiB)])).stderr


def test_what_is_older_than_the_recording_is_not_estimated(tmp_path):
    update = [
        frame("at::native::foreach_unary_op<float, at::native::Sqrt>()", "??", 0),
        frame("_multi_tensor_adam", f"{TORCH}/optim/adam.py"),
    ]
    history, segments = growing_history(frames=IN_LAYER)
    history += entry("alloc", GiB, 100 * MiB, frames=update), *free(GiB, 100 * MiB)
    answer = whatif(saved(tmp_path, history, [segment(0, 200 * MiB), *segments]))
    reasons = {row["name"]: row["reason"] for row in answer["left_out"]}
    assert "no state" in reasons["8-bit optimizer"] and "begins after" in reasons["sharding"]


@pytest.mark.parametrize("factor", ["0.5", ".5", "1/2", "50%", "0.5x", " x0.5 "])
def test_a_batch_as_people_type_it(tmp_path, factor):
    path = saved(tmp_path, *growing_history(frames=IN_LAYER))
    row = whatif("--batch", factor, path)["scenarios"][-1]
    assert (row["name"], row["method"], row["reserved"]) == ("batch x0.5", "estimate", 300 * MiB)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--allocator", "expandable_segment:True"], "expandable_segment is not a setting"),
        (["--allocator", "expandable_segments"], "needs True or False"),
        (["--allocator", "max_split_size_mb:8"], "at least 20"),
        (["--allocator", "roundup_power2_divisions:3"], "a power of two"),
        (["--allocator", "roundup_power2_divisions:[4:2"], "a power of two"),
        (["--allocator", "backend:cudaMallocAsync"], "only the native one"),
        *(
            (["--batch", each], "not a factor")
            for each in ("0", "-1", "nan", "1/0", "0,5", "big", "")
        ),
        *((["--capacity", each], "not a card's size") for each in ("24", "0", "large")),
        (["--batch", "2", "--remedies"], "--remedies goes with --capacity alone"),
        (["--batch", "2"], "its stacks show no model"),
    ],
)
def test_what_cannot_be_answered_is_refused(growing, arguments, message):
    done = command("--json", *arguments, growing)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr, done.stderr


@pytest.mark.simulator
def test_a_trace_with_no_tensors_is_refused_and_the_others_are_answered(run, growing):
    done = command("--json", trace_of(run(JOB, "paced", 0, status=-9)), growing)
    assert done.returncode == 2 and "no tensor of PyTorch's caching allocator" in done.stderr
    assert len(json.loads(done.stdout)["devices"]) == 1


def test_the_text_fits_a_terminal_and_names_stay_text(tmp_path):
    path = tmp_path / "\x1b[2Jbusy.pickle"
    path.write_bytes(pickle.dumps(busy()))
    for arguments in [], ["--allocator", f"{EXPANDABLE},pinned_\x1b[2J{'x' * 150}:1"]:
        text = command(*arguments, path).stdout
        assert "as recorded" in text and "\x1b" not in text
        assert max(map(len, text.splitlines())) <= 100
