"""What Perfetto makes of an export, and how that is held against a report."""

from collections import defaultdict

from integration.export.viewers import export, reported


class Process:
    def __init__(self, name):
        self.name = name
        self.counters, self.slices = defaultdict(list), defaultdict(list)

    def levels(self, counter):
        values = self.counters.get(counter, [0])
        return {"current": values[-1], "peak": max(values)}


ARGUMENTS = """(select json_group_object(substr(key, 6), coalesce(int_value, string_value))
    from args where args.arg_set_id = slice.arg_set_id and key like 'args.%')"""


def read_back(processor, run, *words):
    path, said = export(run, "perfetto", *words)
    processor.load(path)
    processes = {
        upid: Process(name) for upid, name in processor.rows("upid, name", "process where pid")
    }
    source = (
        "counter join process_counter_track track on track.id = track_id order by ts, counter.id"
    )
    for upid, name, value in processor.rows("upid, name, cast(value as int)", source):
        processes[upid].counters[name].append(value)
    source = "slice join process_track track on track.id = track_id order by ts, slice.id"
    for upid, name, duration, values in processor.rows(
        f"upid, slice.name, dur, {ARGUMENTS}", source
    ):
        assert duration >= 0, "a slice has no end"
        processes[upid].slices[name].append(values)
    return list(processes.values()), said


def check_counters(process, report):
    assert process.levels("host pinned") == reported(report, "pinned")
    for row in report["devices"]:
        for measure in ("reserved", "allocated"):
            found = process.levels(f"{row['backend']}:{row['index']} {measure}")
            assert found == reported(row, measure)


def check_trace(read, trace, report):
    (process,), said = read(trace)
    check_counters(process, report)
    for row in report["devices"]:
        name = f"cuda:{row['index']}"
        kept = [block["bytes"] for block in process.slices[f"{name} blocks"] if not block["freed"]]
        assert sum(kept) == row["allocated"]["current"]
        assert process.levels(f"{name} used")["peak"] == (row["used"]["peak"] or 0)
        for owner in row["owners"]:
            found = process.levels(f"{name} reserved by {owner['name']}")
            assert found == {"current": owner["current"], "peak": owner["peak"]}
    steps = [mark["number"] for mark in process.slices["step"]]
    assert steps == list(range(1, (report["process"]["steps"] or 0) + 1))
    assert said == ""
