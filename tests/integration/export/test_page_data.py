"""The data in `--format html`, held against arithmetic and the JSON report."""

import random
import re
import signal
import subprocess
from collections import Counter

import pytest
from integration.export import viewers
from integration.export.page_data import (
    MOST_BYTES,
    NOT_KEPT,
    OTHERS,
    by_name,
    by_role,
    check_device,
    data_of,
    live_at_peak,
    replay,
    roles_at,
    totals,
)
from integration.export.viewers import export, record, report_of
from support.harness import BUILD, GiB, MiB, named
from support.pytorch import counters, run_pytorch
from support.traces import is_summary, trace_of


class Script:
    """A made-up job, with an event every 10 µs. Blocks are known by their addresses."""

    def __init__(self, devices=1):
        self.lines, self.time, self.blocks, self.address = [], 0, {}, GiB
        for device in range(devices):
            self.add("device", device=device, size=1 << 50)

    def add(self, what, device=0, address=0, size=0, site="f", owner="app", scope="-", after=10):
        self.time += after
        self.lines.append(f"{what} {self.time} {device} {address} {size} {site} {owner} {scope}\n")

    def take(self, size, what="alloc", **facts):
        address, self.address = self.address, self.address + size
        self.add(what, address=address, size=size, **facts)
        self.blocks[address] = facts.get("device", 0)
        return address

    def free(self, address, **facts):
        self.add("free", device=self.blocks.pop(address), address=address, **facts)

    def churn(self, times, **facts):
        for turn in range(times):
            self.free(self.take((1 + turn % 7) * 4096, **facts))

    def write(self, folder, rank=0):
        path = folder / f"{rank}.mtrace"
        command = [BUILD / "integration/export/scripted", path, str(rank)]
        subprocess.run(command, input="".join(self.lines), text=True, check=True, timeout=60)
        return path

    def expected(self, device, moments):
        """Yields each moment's {site: (bytes, blocks)} and {owner: bytes}, for plain blocks."""
        live, lines = {}, [line.split() for line in reversed(self.lines)]
        for moment in moments:
            while lines and int(lines[-1][1]) <= round(moment["time"] * 1e6):
                what, _, on, address, size, site, owner, _ = lines.pop()
                if what == "alloc" and int(on) == device:
                    live[address] = site, owner, int(size)
                elif what == "free":
                    live.pop(address, None)
            sizes, blocks, owners = Counter(), Counter(), Counter()
            for site, owner, size in live.values():
                sizes[site] += size
                blocks[site] += 1
                owners[owner] += size
            yield {site: (sizes[site], blocks[site]) for site in sizes}, owners


def page_of(run, *words):
    path, said = export(run, "html", *words)
    assert said == "" and path.stat().st_size < MOST_BYTES
    return data_of(path)


def only_device(data):
    (process,) = data["processes"]
    (device,) = process["devices"]
    return device


def bands_at(device, moment):
    parts = zip(device["bands"], moment["bands"])
    return {(band["owner"], band["part"]): size for band, size in parts if size}


def gist(finding):
    """Without its places, to which the page adds native lines."""
    return finding["kind"], finding["bytes"], re.sub(r" \([^)]*\)", "", finding["message"])


def check_process(process, report):
    for key in ("pid", "rank", "host", "end"):
        assert process[key] == report["process"][key]
    assert (process["exact"], process["notes"]) == (report["exact"], report["notes"])
    assert list(map(gist, process["findings"])) == list(map(gist, report["findings"]))
    for device, row in zip(process["devices"], report["devices"], strict=True):
        reserved, allocated = row["reserved"], row["allocated"]
        levels = check_device(device, reserved["peak"], allocated["peak"])
        assert levels[-1] == (reserved["current"], allocated["current"])
        assert device["id"] == f"{row['backend']}:{row['index']}"
        assert device["peakTime"] == allocated["time"]
        for key, moment in (("at_peak", device["peakMoment"]), ("current", -1)):
            roles = {name: size for name, size in named(row["roles"], key).items() if size}
            if device["roles"]:
                assert roles_at(device, device["moments"][moment]) == roles
            else:
                assert process["isSummary"] or roles.keys() <= {"unknown"}
        whole, *parts = device["breakdown"]
        assert whole["bytes"] == sum(part["bytes"] for part in parts if part["depth"] == 1)


def checked_page(run, trace):
    data = page_of(run, trace)
    (process,) = data["processes"]
    check_process(process, report_of(run, trace))
    return data


@pytest.mark.simulator
@pytest.mark.parametrize(("program", "case"), viewers.CASES)
def test_every_kind_of_memory_adds_up_to_the_report(run, program, case):
    job = run(BUILD / "integration" / "cuda_calls" / program, case)
    check_process(page_of(run, trace_of(job))["processes"][0], job.report)


def wander(seed, events, sites, devices):
    chance, script = random.Random(seed), Script(devices)
    for _ in range(events):
        if chance.random() < len(script.blocks) / 200:
            script.free(chance.choice(list(script.blocks)), after=chance.choice([1, 9, 500]))
        else:
            site, device = chance.randrange(sites), chance.randrange(devices)
            size = chance.randrange(1, 1 << chance.randrange(1, 30))
            script.take(size, device=device, site=f"f{site}", owner=f"lib{site % 4}")
    return script


@pytest.mark.parametrize(("events", "sites", "devices"), [(300, 9, 1), (60_000, 40, 2)])
def test_each_moment_shows_what_was_live(run, tmp_path, events, sites, devices):
    script = wander(events, events, sites, devices)
    data = checked_page(run, script.write(tmp_path))
    for index, device in enumerate(data["processes"][0]["devices"]):
        assert len(device["moments"]) >= 300
        expected = script.expected(index, device["moments"])
        for (moment, live), (lines, owners) in zip(replay(device), expected):
            assert by_name(data, live) == lines
            assert bands_at(device, moment) == {(name, "blocks"): n for name, n in owners.items()}


def test_moments_agree_with_the_report_at_their_times(run, tmp_path):
    trace = wander(1, 30_000, 30, 1).write(tmp_path)
    data = page_of(run, trace)
    device = only_device(data)
    for number, (moment, live) in enumerate(replay(device)):
        if number % (len(device["moments"]) // 10) == 1 or number == device["peakMoment"]:
            (row,) = report_of(run, "--at", f"{moment['time']:.6f}", trace)["devices"]
            sites = {s["frames"][0]["function"]: s["current"] for s in row["sites"] if s["current"]}
            assert {name: size for name, (size, _) in by_name(data, live).items()} == sites


def test_tensors_lie_against_their_cache(run, tmp_path):
    script, torch = Script(), {"owner": "pytorch"}
    script.take(5 * MiB, site="connect", owner="nccl")
    segment = script.take(100 * MiB, "segment", **torch)
    script.add("tensor", address=segment, size=10 * MiB, site="weights", **torch)
    script.add("tensor", address=segment + 10 * MiB, size=60 * MiB, site="forward", **torch)
    script.add("drop", address=segment + 10 * MiB)
    second = script.take(200 * MiB, "segment", **torch)
    script.add("tensor", address=second, size=MiB, site="late", **torch)
    script.add("drop", address=second)
    script.free(second)
    data = checked_page(run, script.write(tmp_path))
    device = only_device(data)
    assert (device["reservedPeak"], device["allocatedPeak"]) == (305 * MiB, 75 * MiB)
    assert bands_at(device, device["moments"][device["peakMoment"]]) == {
        ("pytorch", "tensors"): 70 * MiB,
        ("nccl", "blocks"): 5 * MiB,
        ("pytorch", "cached"): 30 * MiB,
    }
    sizes = {"connect": 5, "weights": 10, "forward": 60}
    assert live_at_peak(data, device) == {name: (size * MiB, 1) for name, size in sizes.items()}


def test_no_spike_of_one_event_is_lost(run, tmp_path):
    """Each is gone within its own microsecond, and only one of them is the peak."""
    script, spikes = Script(), [300, 900, 200, 500, 100]
    for size in spikes:
        script.churn(20_011)
        script.free(script.take(size * MiB, site="spike"), after=0)
    script.churn(20_011)
    data = checked_page(run, script.write(tmp_path))
    device = only_device(data)
    assert len(device["moments"]) < len(script.lines) / 20
    seen = [by_name(data, live).get("spike") for _, live in replay(device)]
    assert list(filter(None, seen)) == [(size * MiB, 1) for size in spikes]


def test_a_rest_shows_its_own_level(run, tmp_path):
    script = Script()
    script.churn(20_011)
    script.free(script.take(900 * MiB))
    script.take(7 * MiB)
    script.time += 3600 * 10**6
    script.churn(20_011)
    device = only_device(checked_page(run, script.write(tmp_path)))
    *_, resting = (moment for moment in device["moments"] if moment["time"] < 1800)
    assert totals(device, resting) == (7 * MiB, 7 * MiB)


def test_steps_scopes_and_failures_are_marked(run, tmp_path):
    script, steps, scopes = Script(), [], []
    for step in (1, 2, 3):
        for scope in ("forward", "backward"):
            script.churn(2, scope=scope)
            scopes.append((scope, (script.time - 30) / 1e6, (script.time - 10) / 1e6))
        script.add("step", size=1)
        steps.append([script.time / 1e6, step])
    script.add("refuse", size=9 * GiB)
    (process,) = checked_page(run, script.write(tmp_path))["processes"]
    assert (process["steps"], process["stepMarks"]) == (3, steps)
    assert [(each["name"], each["start"], each["end"]) for each in process["scopes"]] == scopes
    assert process["failures"] == [
        {"time": script.time / 1e6, "device": "cuda:0", "bytes": 9 * GiB}
    ]


def test_the_device_of_pinned_memory_is_not_taken_for_a_scope(run, tmp_path):
    script = Script()
    script.churn(2, scope="forward")
    script.churn(2, scope="backward")
    script.take(MiB, "pin")
    script.churn(2, scope="backward")
    (process,) = checked_page(run, script.write(tmp_path))["processes"]
    assert [each["name"] for each in process["scopes"]] == ["forward", "backward"]


@pytest.mark.parametrize("refusals", [1, 3])
def test_a_refusal_does_not_move_the_level_that_it_met(run, tmp_path, refusals):
    script, starts = Script(), {}
    for size in (100 * MiB, 30 * MiB):
        block = script.take(size)
        starts[size] = script.time / 1e6
        for _ in range(refusals):
            script.add("refuse", size=9 * GiB, after=2_000_000)
        script.free(block)
    device = only_device(checked_page(run, script.write(tmp_path)))
    assert {sum(each["bands"]): each["time"] for each in reversed(device["moments"])} == {
        0: 0,
        **starts,
    }
    assert device["moments"][device["peakMoment"]]["time"] == starts[100 * MiB]


def test_the_fatal_failure_is_kept_among_thousands(run, tmp_path):
    script = Script()
    script.take(5 * MiB, site="weights")
    for _ in range(2001):
        script.add("refuse", size=9 * GiB, site="probe")
        script.free(script.take(GiB))
    script.churn(2000)
    script.take(7 * MiB, site="late")
    script.add("refuse", size=8 * GiB, site="last", after=1000)
    data = checked_page(run, script.write(tmp_path))
    device, marks = only_device(data), data["processes"][0]["failures"]
    assert len(marks) < 1000
    assert marks[-1] == {"time": script.time / 1e6, "device": "cuda:0", "bytes": 8 * GiB}
    failure = device["moments"][device["failureMoment"]]
    assert failure["time"] == marks[-1]["time"]
    live = next(by_name(data, live) for moment, live in replay(device) if moment is failure)
    assert live == {"weights": (5 * MiB, 1), "late": (7 * MiB, 1)}


def test_findings_name_native_lines(run):
    (process,) = page_of(run, record(run, "device 0 refused 9000000"))["processes"]
    assert re.search(r"\(job\.c:\d+", process["findings"][0]["message"])


def test_ranks_are_in_order_and_share_their_sites(run):
    data = page_of(run, folder := viewers.record_ranks(run))
    reports = {each["process"]["rank"]: each for each in report_of(run, folder)["processes"]}
    for rank, process in enumerate(data["processes"]):
        check_process(process, reports[rank])
        assert live_at_peak(data, process["devices"][0]) == {"weights": (10 * (rank + 1) * MiB, 1)}
    assert len(data["processes"]) == 3
    assert [site["what"] for site in data["sites"]].count("weights") == 1


def test_a_process_that_took_no_memory(run):
    checked_page(run, record(run, "empty_pool 0"))


def test_a_killed_job(run):
    actions = f"device 0 weights 40 batch 9 release 0 nap 1000 signal_self {signal.SIGKILL:d}"
    job = run(viewers.JOB, *actions.split(), status=-signal.SIGKILL)
    data = checked_page(run, trace_of(job))
    assert data["processes"][0]["end"] == "killed"
    assert live_at_peak(data, only_device(data)) == {
        "weights": (40 * MiB, 1),
        "batch": (9 * MiB, 1),
    }


def test_a_trace_cut_anywhere(run, tmp_path):
    whole = wander(2, 5000, 20, 2).write(tmp_path).read_bytes()
    for fifths in range(5):
        (cut := tmp_path / "cut.mtrace").write_bytes(whole[: 100 + len(whole) * fifths // 5])
        checked_page(run, cut)


def test_a_summary_keeps_its_peak_and_says_what_it_lacks(run):
    trace = record(run, viewers.LONG + " refused 9000000", MEMTRACK_TRACE_MAX="64KiB")
    assert is_summary(trace)
    data = checked_page(run, trace)
    (process,), device = data["processes"], only_device(data)
    assert live_at_peak(data, device) == {"weights": (10 * MiB, 1), "batch": (100 * MiB, 1)}
    assert any(NOT_KEPT in by_name(data, live) for _, live in replay(device))
    assert process["isSummary"]
    (failure,) = process["failures"]
    assert failure["bytes"] == 9000000 * MiB
    assert device["peakTime"] < failure["time"] <= process["duration"]
    checked_page(run, viewers.SUMMARY)


def test_names_cannot_leave_the_data(run, tmp_path):
    names = ["</script><b>", "</ScRiPt ", "<!--<script>", '"]}\\', "/*SCRIPT*/", "a\n\r\u2028&lt;"]
    trace = tmp_path / "named.mtrace"
    subprocess.run([BUILD / "integration/export/named", trace, *names, b"caf\xe9"], check=True)
    data = checked_page(run, trace)
    names.append("caf\\xe9")
    assert {frame[0] for frame in data["frames"]} == set(names)
    assert {site["owner"] for site in data["sites"]} == {"", *names}
    assert [scope["name"] for scope in data["processes"][0]["scopes"]] == names


def test_sites_beyond_the_room_count_as_other_lines(run, tmp_path):
    """Each rank has more than the page can take, and none may crowd out another's largest."""
    count, ranks = 1500, 4
    for rank in range(ranks):
        script = Script()
        for size in range(1, count + 1):
            script.take(size, site=f"r{rank}_{size}_{'<' * 150}")
        script.write(tmp_path, rank)
    data = page_of(run, tmp_path)
    for process in data["processes"]:
        (device,) = process["devices"]
        check_device(device, *[count * (count + 1) // 2] * 2)
        live = live_at_peak(data, device)
        assert live.pop(OTHERS)[1] == count - len(live)
        assert all(
            name.split("_")[:2] == [f"r{process['rank']}", str(live[name][0])] for name in live
        )
        assert {size for size, _ in live.values()} >= set(range(count - 100, count + 1))


def test_a_crowded_start_leaves_room_for_later_sites(run, tmp_path):
    script, late = Script(), "late" + "<" * 200
    for address in [script.take(MiB, site=f"{turn}{'<' * 150}") for turn in range(2000)]:
        script.free(address)
    script.take(MiB, site=late)
    script.churn(2000)
    data = checked_page(run, script.write(tmp_path))
    assert OTHERS in live_at_peak(data, only_device(data))
    *_, (_, live) = replay(only_device(data))
    assert [data["frames"][data["sites"][site]["frames"][0]][0] for site in live] == [late]


def copies(trace, count):
    for number in range(1, count):
        trace.with_name(f"copy{number}.mtrace").hardlink_to(trace)


def test_many_ranks_fit_and_the_heaviest_keeps_its_detail(run, tmp_path):
    script = Script()
    for turn in range(400):
        script.take(GiB + turn, site=f"f{turn}", owner=f"lib{turn % 7}", scope=f"{turn}{'<' * 200}")
        script.add("step", size=1)
    copies(script.write(tmp_path), 399)
    peak = 400 * GiB + sum(range(400))
    script.take(MiB, site="extra")
    script.write(tmp_path, 1)
    data = page_of(run, tmp_path)
    *usual, heaviest = (process["devices"][0] for process in data["processes"])
    assert len(usual) == 399
    for device in usual:
        check_device(device, peak, peak)
    check_device(heaviest, peak + MiB, peak + MiB)
    assert live_at_peak(data, heaviest).keys() == {"extra", *(f"f{turn}" for turn in range(400))}


def test_a_page_that_cannot_be_small_is_whole_and_says_so(run, tmp_path):
    script = Script(8)
    for turn in range(48):
        script.take(MiB, device=turn % 8, owner=f"{turn}{'<' * 200}")
    copies(script.write(tmp_path), 100)
    path, said = export(run, "html", tmp_path)
    assert path.stat().st_size > MOST_BYTES and "name fewer" in said
    for device in data_of(path)["processes"][99]["devices"]:
        check_device(device, 6 * MiB, 6 * MiB)


def test_a_time_is_refused(run):
    path, said = export(run, "html", "--at", "0.001", viewers.SUMMARY, status=2)
    assert "opens at the peak" in said and not path.exists()


@pytest.mark.slow
def test_real_pytorch(run):
    job = run_pytorch(run, "train.py", "--steps", 5)
    (expected,) = counters(job)[0]["devices"]
    data = page_of(run, trace_of(job))
    check_process(data["processes"][0], job.report)
    device = only_device(data)
    peak = bands_at(device, device["moments"][device["peakMoment"]])
    assert peak["pytorch", "tensors"] == expected["max_memory_allocated"]
    roles = {row["role"]: row["bytes"] for row in device["breakdown"] if row["role"]}
    assert roles == named(job.report["devices"][0]["roles"], "at_peak")
    for moment, live in replay(device):
        assert by_role(data, live) == roles_at(device, moment)
    # A tensor has its role from its birth, though only a later step shows what that is.
    levels = [roles_at(device, moment) for moment in device["moments"]]
    first_pass = levels[: next(at for at, level in enumerate(levels) if "gradients" in level)]
    assert first_pass[-1]["weights"] == roles["weights"]
    assert max(level.get("activations", 0) for level in first_pass) > 0.9 * roles["activations"]
    assert (device["remedy"], data["processes"][0]["verdict"]) == (None, [])
    folded = {frame[1]: frame[4] for frame in data["frames"] if frame[1]}
    assert {is_folded for file, is_folded in folded.items() if "/torch/nn/" in file} == {True}
    assert {is_folded for file, is_folded in folded.items() if file.endswith("/train.py")} == {
        False
    }


@pytest.mark.slow
def test_a_summary_has_the_roles_of_its_lines_at_the_peak(run):
    job = run_pytorch(run, "train.py", "--steps", 100, env={"MEMTRACK_TRACE_MAX": "256KiB"})
    assert is_summary(trace_of(job))
    data = checked_page(run, trace_of(job))
    device = only_device(data)
    peak = device["moments"][device["peakMoment"]]
    roles = next(by_role(data, live) for moment, live in replay(device) if moment is peak)
    assert roles == Counter(named(job.report["devices"][0]["roles"], "at_peak"))
    assert roles["weights"] and device["roles"] == []
