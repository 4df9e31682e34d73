"""What the driver's pages take beyond the blocks in them."""

import json
import re

import pytest
from support.harness import BUILD, KiB, MiB, device

pytestmark = pytest.mark.simulator

JOB = BUILD / "integration" / "driver_memory" / "odd_blocks"
CONTEXT, ODD = 400 * MiB, MiB + 1
SPARE = 2 * MiB - ODD


def memtrack(run, *words):
    return run(BUILD / "memtrack", *words, preload=()).stdout


def rows(text):
    """The first breakdown's total and parts, as [(name, size)]."""
    breakdown = re.split(r"(?:When most was in use|Live at).*\n", text)[1].split("\n\n")[0]
    return [(name, size) for size, name in re.findall(r"([\d.]+ \w+) {2,}(\w+)", breakdown)]


# The first seven are what the colibri project measured on an RTX 3090.
@pytest.mark.parametrize(
    ("size", "count", "pages"),
    [
        (768 * KiB, 100, 50),
        (MiB, 100, 50),
        (ODD, 100, 100),
        (1536 * KiB, 100, 100),
        (2 * MiB, 100, 100),
        (2 * MiB + 1, 100, 200),
        (6 * MiB, 100, 300),
        (1, 4096, 1),
        (513, 4096, 2),
    ],
)
def test_blocks_take_whole_pages(run, size, count, pages):
    job = run.unharmed(JOB, "script", f"{size}x{count}")
    assert int(job.stdout) == pages * 2 * MiB
    spare = pages * 2 * MiB - size * count
    assert device(job.report)["rounding"] == {"current": spare, "at_peak": spare}
    assert device(job.report)["reserved"]["peak"] == size * count


@pytest.mark.parametrize(
    ("steps", "pages"),
    [
        (f"{ODD}x1 512x1 {512 * KiB}x1", 1),
        (f"512x1 {ODD}x1", 1),
        (f"{ODD}x1 {MiB - 512}x1", 1),
        (f"{ODD}x1 {MiB - 511}x1", 2),
        (f"{ODD}x1 512x1 -0", 1),
        (f"{2 * MiB + 1}x1 512x1", 3),
        # Both fit only if the first takes the smaller hole.
        (f"{MiB}x1 {256 * KiB}x1 {512 * KiB}x1 {256 * KiB}x1 -0 -2 {512 * KiB}x1 {MiB}x1", 1),
    ],
)
def test_blocks_of_up_to_a_page_share_one(run, steps, pages):
    job = run(JOB, "script", steps)
    row = device(job.report)
    assert int(job.stdout) == pages * 2 * MiB
    assert row["reserved"]["current"] + row["rounding"]["current"] == pages * 2 * MiB


def test_a_card_is_full_when_its_pages_are(run):
    job = run(JOB, "fill", ODD, env={"SIM_CAPACITY": CONTEXT + 101 * MiB}, preload=())
    assert int(job.stdout) == 50


@pytest.mark.parametrize("nvml", ["on", "off"])
def test_a_failure_shows_it_and_does_not_blame_other_processes(run, nvml):
    job = run(JOB, "fill", ODD, env={"SIM_CAPACITY": CONTEXT + 8192 * MiB, "MEMTRACK_NVML": nvml})
    (failure,) = (found for found in job.report["findings"] if found["kind"] == "oom")
    assert failure["other_processes"] is None
    assert "4.0 GiB    rounding" in job.full_text.rsplit("When most was in use", 1)[0]
    assert "4.0 GiB    rounding" in job.stderr


@pytest.mark.parametrize(("frees", "spare"), [("-0", 2 * MiB - 1000), ("-0 -1", 0)])
def test_a_shared_page_goes_with_its_last_block(run, frees, spare):
    job = run(JOB, "script", f"1000x2 {frees}")
    assert device(job.report)["rounding"] == {"current": spare, "at_peak": 2 * MiB - 2000}


def test_only_plain_blocks_are_rounded(run):
    assert device(run(JOB, "other_kinds").report)["rounding"] == {"current": 0, "at_peak": 0}


@pytest.mark.parametrize("seed", range(5))
def test_it_equals_the_books(run, seed):
    job = run(JOB, "at_random", seed)
    for index in (0, 1):
        books = job.books()["devices"][index]["rounding"]
        assert device(job.report, index)["rounding"] == books and books["current"]


def test_it_is_a_part_of_the_overhead_and_no_cause(run):
    job = run(JOB, "script", f"sample {ODD}x200 sample")
    row = device(job.report)
    assert row["used"]["current"] == CONTEXT + 400 * MiB
    assert row["overhead"]["current"] == row["used"]["current"] - row["reserved"]["current"]
    assert [(c["cause"], c["bytes"]) for c in row["overhead_causes"]] == [("context", CONTEXT)]


@pytest.mark.parametrize("bound", [None, "64K"], ids=["events", "summary"])
def test_the_rows_add_up_to_used_in_the_text_the_replay_and_the_page(run, tmp_path, bound):
    """The only sample after the peak sees less rounding than the peak had."""
    frees = " ".join(f"-{block}" for block in range(100))
    steps = f"spin {ODD}x300 {frees} sample"
    job = run(JOB, "script", steps, env={"MEMTRACK_TRACE_MAX": bound})
    expected = [("used", "1000.0 MiB"), ("context", "400.0 MiB"), ("rounding", "300.0 MiB")]
    expected.append(("odd_blocks", "300.0 MiB"))
    assert rows(job.full_text) == expected
    assert rows(job.stderr) == [expected[0], *reversed(expected[1:])]
    assert rows(memtrack(run, "report", job.output)) == rows(job.stderr)
    (replayed,) = json.loads(memtrack(run, "report", "--json", job.output))["processes"]
    assert device(replayed)["rounding"] == {"current": 200 * SPARE, "at_peak": 300 * SPARE}
    memtrack(run, "export", "--format", "html", "-o", tmp_path / "page.html", job.output)
    data = json.loads(re.search(r'id="data">([^<]*)', (tmp_path / "page.html").read_text())[1])
    sizes = [row["bytes"] for row in data["processes"][0]["devices"][0]["breakdown"]]
    assert sizes == [CONTEXT + 600 * MiB, CONTEXT, 300 * SPARE, 300 * ODD]


def test_it_is_shown_without_a_sample(run):
    job = run(JOB, "script", f"{1536 * KiB}x100", env={"MEMTRACK_NVML": "off"})
    expected = [("reserved", "200.0 MiB"), ("odd_blocks", "150.0 MiB"), ("rounding", "50.0 MiB")]
    assert rows(job.stderr) == expected
    assert "reserved and rounding;" in job.stderr
