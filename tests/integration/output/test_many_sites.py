"""However many sites there are, the JSON lists 2,000 and the rest, within the bound on memory."""

import signal

import pytest
from support.harness import BUILD, KiB, MiB, device
from support.traces import check_traces_match_reports, read

pytestmark = pytest.mark.simulator

HOST = BUILD / "integration" / "output" / "sites"
LISTED, SHALLOW, DEEP = 2000, 22, 120


def sizes(count):
    return sorted((512 * (1 + number % 4096) for number in range(count)), reverse=True)


def keep(run, kind, count, depth=SHALLOW, end="exit", env=None, **options):
    """Returns the job, and the most memory that it held."""
    env = {"SIM_CAPACITY": 1 << 40, **(env or {})}
    job = run(HOST, kind, count, depth, end, env=env, **options)
    status, kibibytes = map(int, job.stdout.split())
    assert status == (signal.SIGTERM if end == "signal" else 0)
    return job, kibibytes * KiB


@pytest.mark.parametrize("count", [LISTED, LISTED + 1, 3000])
@pytest.mark.parametrize(("kind", "key"), [("blocks", "sites"), ("tensors", "tensor_sites")])
def test_the_largest_are_listed_and_the_rest_adds_up(run, kind, key, count):
    job, _ = keep(run, kind, count)
    row = device(job.reports[0])
    listed, rest = row[key][:LISTED], row[key][LISTED:]
    assert [site["current"] for site in listed] == sizes(count)[:LISTED]
    assert all(site["frames"] and "merged" not in site for site in listed)
    left, bytes_left = count - LISTED, sum(sizes(count)[LISTED:])
    keys = ("merged", "count", "blocks", "current", "at_peak", "frames")
    assert [[site[key] for key in keys] for site in rest] == (
        [[left, left, left, bytes_left, bytes_left, []]] if left else []
    )
    if kind == "tensors":
        places = [tensor["tensor_site"] for tensor in row["blocks_at_peak"]]
        assert places == [min(place, LISTED) for place in range(count)]
    check_traces_match_reports(job)


@pytest.mark.slow
@pytest.mark.parametrize("bound", [None, "1MiB"], ids=["events", "summary"])
@pytest.mark.parametrize("end", ["exit", "signal"])
@pytest.mark.parametrize("depth", [SHALLOW, DEEP])
def test_200_000_live_stacks_stay_within_the_bound(run, depth, end, bound):
    count = 200_000
    _, bare = keep(run, "blocks", count, depth, end, preload=())
    job, held = keep(run, "blocks", count, depth, end, env={"MEMTRACK_TRACE_MAX": bound})
    print(f"{(held - bare) / MiB:.1f} MiB added")
    assert held - bare <= 160 * MiB
    assert "peak reserved" in job.stderr
    (trace,) = job.output.glob("*.mtrace")
    # A loaded machine may not finish the JSON in the two seconds that a signal waits.
    assert job.reports or (end == "signal" and "Timed out" in job.stderr)
    for report in [read(trace), *job.reports]:
        sites = device(report)["sites"]
        assert report["process"]["end"] == end
        assert len(sites) <= LISTED + 1
        assert sum(site["current"] for site in sites) == sum(sizes(count))
