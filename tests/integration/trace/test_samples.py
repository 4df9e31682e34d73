"""Stored traces stand for users' own: never write one again, and never delete one.

Those of format 1, and each .json, were written by commit 866e4f4: the traces by programs/sample.c
over that commit's tracker, and the reports by its command.
"""

import io
import json
import re
import subprocess

import pytest
from support.cases import level
from support.harness import LIBRARY, ROOT, MiB, device
from support.traces import (
    COMMAND,
    DEVICES_TAG,
    EVENTS,
    JOB,
    SAMPLES,
    SUMMARY,
    VIEWS_TAG,
    fields_of,
    payloads,
    read,
    take_number,
)

STORED = sorted(SAMPLES.glob("*.mtrace"))
FROM_FORMAT_1 = [
    path for path in STORED if path.stem.split("-")[1] in ("small", "all", "signalled")
]
ADVICE = "add a scene to programs/sample.c, and store its two traces"


def check_holds(actual, expected, where="report"):
    """Later releases may add keys and notes, and word labels differently."""
    if isinstance(expected, dict):
        for key in expected.keys() - {"label", "notes"}:
            check_holds(actual[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for index, pair in enumerate(zip(actual, expected)):
            check_holds(*pair, f"{where}[{index}]")
    else:
        assert actual == expected, where


@pytest.mark.parametrize("path", FROM_FORMAT_1, ids=lambda path: path.stem)
def test_a_stored_trace_opens_whole(path):
    """A summary of format 1 lacks a failure's idle segments, so one has a report of its own."""
    own, shared = path.with_suffix(".json"), SAMPLES / f"{path.stem.split('-')[1]}.json"
    expected, report = json.loads((own if own.exists() else shared).read_text()), read(path)
    for each in (report, expected):
        each["findings"].sort(key=lambda finding: finding["kind"])
        for finding in each["findings"]:
            # A replay judges a failure's cause and a rise's rate anew.
            if path.stem.endswith("events") and finding["kind"] in ("oom", "growth"):
                message = re.sub(r"[\d.]+ (MiB more|s\b)", "", finding["message"])
                finding["message"] = ". ".join(message.split(". ")[:2])
    check_holds(report, expected)
    assert not any("newer" in note for note in report["notes"])
    assert expected["notes"][:1] == report["notes"][:1]


def test_the_stored_report_is_the_scenes_arithmetic():
    row = device(json.loads((SAMPLES / "small.json").read_text()))
    assert level(row["reserved"]) == (64 * MiB, 124 * MiB)
    assert level(row["allocated"]) == (4 * MiB, (4 + 8 + 20) * MiB + 1000)


@pytest.mark.parametrize("kind", ["events", "summary"])
def test_a_stored_hold_and_dismissal(kind):
    report = read(SAMPLES / f"v2-held-{kind}.mtrace")
    assert level(device(report)["reserved"]) == (20 * MiB, 20 * MiB) and report["exact"]
    assert [report["process"][key] for key in ("end", "signal", "dismissed")] == [
        "signal",
        15,
        True,
    ]


@pytest.mark.parametrize("kind", ["events", "summary"])
def test_stored_refusals(kind):
    pinned, context = read(SAMPLES / f"v2-refused-{kind}.mtrace")["findings"]
    assert (pinned["memory"], pinned["bytes"]) == ("pinned", 2048 * MiB)
    assert (context["memory"], context["count"]) == ("device", 1)
    assert context["other_processes"] == 1000 * MiB and "cuCtxCreate" in context["message"]


@pytest.mark.parametrize("kind", ["events", "summary"])
def test_stored_rounding(kind):
    path = SAMPLES / f"v2-rounded-{kind}.mtrace"
    (row,) = read(path)["devices"]
    assert row["rounding"] == {"current": 0, "at_peak": 3 * MiB}
    assert (row["overhead"]["current"], row["sleeps"][0]["overhead"]) == (402 * MiB, 401 * MiB)
    text = subprocess.check_output([COMMAND, "report", "--full", path], text=True)
    assert re.findall(r"(\d+)\.0 MiB +rounding", text) == ["3", "1"]
    assert set(re.findall(r"(\S+ \S+) +context and kernels", text)) == {"400.0 MiB"}


@pytest.mark.parametrize("kind", ["events", "summary"])
def test_stored_diagnoses(kind):
    inferred, idle, served = (
        read(SAMPLES / f"v2-{scene}-{kind}.mtrace") for scene in ("inferred", "idle", "served")
    )
    (graph,), (cache,) = inferred["findings"], idle["findings"]
    assert (graph["kind"], graph["bytes"]) == ("unused_graph", 160 * MiB)
    assert inferred["advice"][0]["saves"] == (160 - 40) * MiB
    assert (cache["kind"], cache["reason"], cache["bytes"]) == ("idle_cache", "stream", 400 * MiB)
    assert device(idle)["other_processes"] == 100 * MiB
    budget = device(served)["budget"]
    parts = [budget[part]["bytes"] for part in ("weights", "temporaries", "kv_cache")]
    assert parts == [100 * MiB, 60 * MiB, 200 * MiB] and budget["room"] == (2048 - 360) * MiB


@pytest.mark.parametrize("kind", ["events", "summary"])
def test_a_stored_late_start(kind):
    row = device(read(SAMPLES / f"v2-adopted-{kind}.mtrace"))
    assert row["reserved"]["current"] == (20 + 192) * MiB
    assert (row["allocated"]["current"], row["allocated"]["peak"]) == (68 * MiB, 168 * MiB)
    earlier, made = row["tensor_sites"]
    assert (earlier["current"], made["current"]) == (60 * MiB, 8 * MiB)
    assert made["label"] == "main In[7]:170"


@pytest.mark.parametrize("kind", ["events", "summary"])
def test_a_stored_pool(kind):
    report = read(SAMPLES / f"v2-pooled-{kind}.mtrace")
    row, (failure,) = device(report), report["findings"]
    assert level(row["allocated"]) == (100 * MiB, 200 * MiB) and not row["opaque_pools"]
    assert (failure["cause"], failure["room"]) == ("limit", 768 * MiB)
    assert (failure["largest_free"], failure["shortfall"]) == (668 * MiB, 32 * MiB)


@pytest.mark.parametrize("kind", ["events", "summary"])
def test_a_stored_search(kind):
    path = SAMPLES / f"v2-searched-{kind}.mtrace"
    report = read(path)
    (failure,) = report["findings"]
    assert (failure["cause"], failure["holder"]) == ("held", "error")
    assert failure["live"]["holders"] == device(report)["holders"]
    error, model, native = failure["live"]["holders"]
    assert [(row["path"], row["via"], row["bytes"]) for row in (error, model, native)] == [
        ("error", "exception", 600 * MiB),
        ("model", "object", 100 * MiB),
        (None, "native", 50 * MiB),
    ]
    assert (error["function"], error["shared_with"], model["role"]) == (
        "train",
        "log.last",
        "weights",
    )
    assert error["largest"] == {"shape": [150, MiB], "dtype": "float16", "path": "error.args[0]"}
    assert native["frames"][0]["function"] == "scratch"
    cut, graphs = report["notes"]
    assert (
        cut.endswith("3,000,000 objects; it covered 700.0 MiB of 750.0 MiB") and "graphs" in graphs
    )
    text = subprocess.check_output([COMMAND, "report", path], text=True)
    assert re.search(r"600.0 MiB +error +main", text)


def test_a_chosen_moment_has_its_own_rounding_and_not_the_last_samples():
    words = [COMMAND, "report", "--at", "0.035", SAMPLES / "v2-rounded-events.mtrace"]
    text = subprocess.check_output(words, text=True).split("Live at")[1]
    assert re.findall(r"(\d+)\.0 MiB +(?:context and|rounding)", text)[:2] == ["400", "1"]


@pytest.mark.parametrize(("kind", "spare"), [("events", 2 * MiB), ("summary", None)])
def test_older_events_give_the_rounding_and_an_older_summary_does_not(kind, spare):
    """The scene's block of 8 MiB starts one byte into a page, so it touches five."""
    assert device(read(SAMPLES / f"v1-small-{kind}.mtrace"))["rounding"]["at_peak"] == spare


@pytest.mark.parametrize("scene", sorted({path.stem.split("-")[1] for path in STORED}))
def test_what_is_written_today_reads_as_its_ledger(tmp_path, scene):
    events, summary = tmp_path / "events", tmp_path / "summary"
    printed = subprocess.check_output([JOB.with_name("sample"), scene, events, summary])
    assert read(events) == read(summary) == json.loads(printed)


def event_types(data):
    """Reads the events as docs/internals/trace-format.md says to."""
    guesses, s0, s1, n = {}, 0, 0, 0
    for payload in payloads(data, EVENTS):
        stream = io.BytesIO(payload)
        for (first,) in iter(lambda stream=stream: stream.read(1), b""):
            key = ((s0 * 1000003 + s1) * 1009 + n) * 0x9E3779B97F4A7C15 % 2**64
            event = guesses.setdefault((key >> 40) % 4096, {"stack": 0, 0: 0})
            if first >> 5 == 7:
                take_number(stream)
            if first & 3 == 1:
                stream.read(2)
            for is_there, field in (
                (first & 2, "address"),
                (first & 4, "size"),
                (first & 8, "stack"),
            ):
                if is_there:
                    event[field] = take_number(stream)
            mask = take_number(stream) if first & 16 else 0
            event.update({bit: take_number(stream) for bit in range(64) if mask >> bit & 1})
            s0, s1, n = (event["stack"], s0, 0) if event["stack"] else (s0, s1, (n + 1) % 1009)
            yield event[0]


def source(path):
    return re.sub(r"/\*.*?\*/", "", (ROOT / "tracker" / path).read_text(), flags=re.S)


def enum_with(path, constant):
    """{constant: number}, which is None where it would depend on the order."""
    bodies = re.findall(r"enum(?: \w+)? \{(.*?)\}", source(path), re.S)
    (body,) = (body for body in bodies if re.search(rf"\b{constant}\b", body))
    members = re.findall(r"(\w+)(?:\s*=\s*(\d+))?", body)
    return {name: int(number) if number else None for name, number in members}


def listed(path, prefix=None):
    """{name: number}, of lines such as X(KIND_VMM, 3, "vmm")."""
    constant = rf"{prefix}\w+,\s*" if prefix else ""
    rows = re.findall(rf'X\({constant}(\d+),\s*"?(\w+)', source(path))
    return {name: int(number) for number, name in rows}


def test_every_event_type_has_a_sample():
    types = enum_with("events/event.h", "EVENT_ALLOC")
    del types["EVENT_TYPES"]
    seen = {number for path in STORED for number in event_types(path.read_bytes())}
    assert not [name for name, number in types.items() if number not in seen], ADVICE
    in_format_1 = {
        n for path in SAMPLES.glob("v1-*.mtrace") for n in event_types(path.read_bytes())
    }
    assert in_format_1 == set(range(types["EVENT_REGISTRATION"] + 1))


def test_every_finding_and_kind_of_memory_has_a_sample():
    reports = [read(path) for path in SAMPLES.glob("v2-*-summary.mtrace")]
    findings = {finding["kind"] for report in reports for finding in report["findings"]}
    assert findings == set(listed("analysis/finding.h", "FINDING_")), ADVICE
    kinds = {kind["name"] for r in reports for row in r["devices"] for kind in row["kinds"]}
    assert kinds == set(listed("events/event.h", "KIND_")), ADVICE


def sections(records, wanted):
    return [value for data in records for tag, value in fields_of(data) if tag == wanted]


def holds_a_number(data):
    return any(isinstance(value, int) or holds_a_number(value) for _, value in fields_of(data))


def test_every_view_has_a_sample():
    reports = [p for path in SAMPLES.glob("v2-*") for p in payloads(path.read_bytes(), SUMMARY)]
    views = sections(sections(reports, DEVICES_TAG), VIEWS_TAG)
    for name, tag in listed("analysis/views/report_device.h").items():
        assert any(map(holds_a_number, sections(views, tag))), f"{name}: {ADVICE}"


# The members of each enum whose numbers traces hold, from 0. A dash is a number that is not used.
NUMBERS = {
    "events/event.h": [
        "EVENT_: LOST NOTE DEVICE CONTEXT ALLOC FAILED FREE RETAIN MAP UNMAP POOL_SIZE POOL_END "
        "GROUP_END DEFERRED USED TENSOR TENSOR_FREE STEP RESET_PEAK BAD_FREE GAVE_UP KEEP_LAUNCHES "
        "ARGUMENT LAUNCH FAULT WAITED PLACE CAUSE REGISTRATION HOLD NO_ROOM RETRIED "
        "LAUNCHED SEARCH HOLDER HELD SEARCHED",
        "ACTIVITY_: REQUEST OTHER CONTEXT MODULE KERNEL LAUNCH GRAPH GRAPH_LAUNCH POOL MAP",
        "CALLER_: PROGRAM LIBRARY FRAMEWORK ALLOCATOR",
        "CAUSE_: OTHER CONTEXT MODULE LIBRARY KERNEL GRAPH",
        "REGISTRATION_: PREPARED REFUSED GRANTED JOINED ENDED",
    ],
    "events/holders.h": [
        "SEARCH_: NONE AT_FAILURE AT_GROWTH ON_REQUEST OF_OPTIMIZERS",
        "VIA_: UNKNOWN NATIVE OBJECT GRAPH EXCEPTION CYCLE",
    ],
    "analysis/process.h": ["END_: RUNNING EXIT KILLED SIGNAL EXEC"],
    "events/catalog.h": ["CATALOG_: NAMES BINARIES FRAMES NAMINGS STACKS SCOPES"],
    "events/launch.h": [
        "LAUNCH_: KERNEL CAPTURED OPERATOR REFUSED",
        "ROLE_: PARAMETER INPUT WORKSPACE OUTPUT MEMBER",
        "BUFFER_: UNKNOWN LIVE FREED",
    ],
    "trace/format.h": ["CHUNK_: - PROCESS TICK CATALOG EVENTS SUMMARY"],
    "ledger/books/accounts.h": ["ACCOUNT_: BLOCKS POOL_CACHE TENSORS INNER_TENSORS"],
    "ledger/books/frees.h": [": FREED_TWICE INSIDE_A_BLOCK NEVER_SEEN"],
    "ledger/books/registrations.h": ["LEFTOVER_: - AFTER_END AFTER_REPEAT HALF_WAY"],
    "ledger/books/steps.h": ["STEPS_: MARKED OPTIMIZER BACKWARD"],
    "ledger/books/cache.h": ["STRANDED_: UNKNOWN BY_STREAM IN_GRAPH BY_CAPTURE BY_POOL PENDING"],
    "ledger/books/training.h": [
        "ROLE_: UNKNOWN WEIGHTS GRADIENTS OPTIMIZER ACTIVATIONS TEMPORARIES KV_CACHE"
    ],
    "events/marks.h": [
        "HINT_: NONE MODEL_SETUP FORWARD OPTIMIZER WEIGHTS GRADIENTS WORKSPACE KV_CACHE"
    ],
    "analysis/findings/bad_free/bad_free.h": ["BAD_FREE_: ADDRESS SORT COUNT"],
    "analysis/findings/churn/churn.h": ["CHURN_: CALLS VENDOR_TIME REGROWTHS"],
    "analysis/findings/gc/gc.h": ["GC_: TENSORS COLLECTIONS SAVES"],
    "analysis/findings/growth/growth.h": [
        "FACT_: SHAPE GAIN STEPS TIME BLOCKS ROOM ENDED OTHER_SITES SAVES IN_ROUNDS "
        "OTHER_HOLDERS SEARCHED",
        ": MORE_BLOCKS MORE_TENSORS LARGER_BLOCK MORE_OVERHEAD",
    ],
    "analysis/findings/use_after_free/use_after_free.h": [
        "FACT_: ADDRESS ARGUMENT COUNT IS_SURE IS_TENSOR IN_STRUCT WAS_REGISTERED"
    ],
    "analysis/findings/device_error/device_error.h": ["FACT_: RECORDER_WAS_ON"],
    "analysis/findings/leak/leak.h": ["LEAK_: BLOCKS REASON"],
    "analysis/findings/oom/oom.h": [
        "OOM_: REQUEST RESERVED CACHED LARGEST_PIECE LIMIT OTHERS COUNT HAS_FIRST_VIEW ACTIVITY "
        "IS_PINNED MAY_BE_LARGER LATER_VIEW OUTCOME POSITION CAUSE TRAITS ROOM SHORTFALL NEED "
        "BLAMED BLOCKS ROUNDS ROLE TO_COME REMEDY SAVES BATCH REASON",
        "OUTCOME_: UNKNOWN SURVIVED FATAL",
        "OOM_: UNJUDGED BY_GROWTH BY_UNUSED_GRAPH BY_CACHE BY_NEIGHBOUR BY_LIMIT BY_SIZE BY_HELD",
        "REMEDY_: NONE KEEP_LESS NO_GRAPH EXPAND LASTING_FIRST UNSTRAND EMPTY_CACHE OTHER_DEVICE "
        "RAISE_LIMIT LET_GO SMALLER_BATCH LIGHTER_OPTIMIZER FUSED_OPTIMIZER SMALLER_WEIGHTS "
        "FEWER_GRADIENTS ASK_FOR_LESS CHECKPOINT SHARE_POOL LARGEST_FIRST SMALLER_CACHE "
        "BREAK_CYCLE",
    ],
    "analysis/findings/unused_graph/unused_graph.h": ["GRAPH_: TENSORS CALLS_KEPT SAVES"],
    "analysis/findings/idle_cache/idle_cache.h": [
        "IDLE_: RESERVED CURE SAVES GRAPHS MAY_SAVE_LESS",
    ],
    "analysis/cures.h": [
        "CURE_: UNKNOWN EXPAND RELEASE ONE_STREAM ONE_STREAM_AND_EXPAND SHARE_POOL REORDER",
    ],
    "analysis/views/budget.h": [
        "BUDGET_: WEIGHTS KV_CACHE TEMPORARIES ACTIVATIONS UNKNOWN GRAPHS LIBRARIES CONTEXT"
    ],
}


@pytest.mark.parametrize("path", NUMBERS)
def test_stored_numbers_never_change_and_depend_on_no_order(path):
    for line in NUMBERS[path]:
        prefix, words = line.split(":")
        stored = {prefix + word: n for n, word in enumerate(words.split()) if word != "-"}
        members = enum_with(path, next(iter(stored)))
        assert stored.items() <= members.items()
        assert None not in members.values() and len(set(members.values())) == len(members)


def test_stored_ids_of_views_never_change():
    stored = {"roles": 1, "cache": 2, "peaks": 3, "sleeps": 4, "overhead": 5, "pinned": 6}
    stored.update(role_sites=7, budget=8, holders=9)
    ids = listed("analysis/views/report_device.h")
    assert stored.items() <= ids.items() and len(set(ids.values())) == len(ids)


def test_the_library_carries_no_reader():
    for binary, has_them in ((LIBRARY, False), (COMMAND, True)):
        assert [
            name in binary.read_bytes() for name in (b"format1_report", b"not a memtrack trace")
        ] == [has_them] * 2
