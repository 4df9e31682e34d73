"""Pages made from made-up data, for shapes that no small job has."""

import json

from support.harness import ROOT

MiB = 1 << 20
SOURCE = ROOT / "tools" / "html"

FRAMES = [
    ["main", "/job/train.py", 9, None, False],
    ["_call_impl", "/lib/torch/module.py", 1700, None, True],
    ["forward", "/job/model.py", 21, None, False],
    ["load", "/job/model.py", 5, None, False],
    ["connect", None, None, "libnccl.so", False],
]
SITES = [
    {"what": "load", "place": "model.py:5", "owner": "pytorch", "frames": [3, 0]},
    {"what": "forward", "place": "model.py:21", "owner": "pytorch", "frames": [2, 1, 0]},
    {"what": "connect", "place": "libnccl.so", "owner": "nccl", "frames": [4, 0]},
]
ROLE_SITES = [
    {**SITES[0], "role": "weights"},
    {**SITES[1], "role": "activations"},
    SITES[2],
    {**SITES[1], "role": "temporaries"},
    {**SITES[1], "role": "unknown"},
]
WEIGHTS, NCCL, RESERVED = 200 * MiB, 100 * MiB, 1000 * MiB


def process(levels=((10, 0), (40, 500), (50, 50), (70, 0)), **changes):
    """A job of 100 s. Each level is a time, and the MiB that `forward` holds from then on."""
    moments = [
        {
            "time": time,
            "bands": [WEIGHTS + held * MiB, RESERVED - NCCL - WEIGHTS - held * MiB, NCCL],
            "changes": [1, held * MiB, 7 if held else 0],
        }
        for time, held in levels
    ]
    moments[0]["changes"] += [0, WEIGHTS, 30, 2, NCCL, 1]
    peak = max(range(len(levels)), key=lambda index: levels[index][1])
    tensors, cached, _ = moments[peak]["bands"]
    rows = [("reserved", RESERVED), ("pytorch, tensors", tensors), ("pytorch, cached", cached)]
    device = {
        "id": "cuda:0",
        "name": "A GPU",
        "capacity": 4 * RESERVED,
        "limit": None,
        "reservedPeak": RESERVED,
        "allocatedPeak": tensors + NCCL,
        "peakTime": levels[peak][0],
        "peakStep": 2,
        "breakdown": [
            {"depth": min(index, 1), "label": label, "bytes": size, "role": None}
            for index, (label, size) in enumerate([*rows, ("nccl", NCCL)])
        ],
        "remedy": "Try smaller batches.",
        "bands": [
            {"owner": "pytorch", "part": "tensors"},
            {"owner": "pytorch", "part": "cached"},
            {"owner": "nccl", "part": "blocks"},
        ],
        "moments": moments,
        "peakMoment": peak,
    }
    return {
        **{"pid": 7, "rank": None, "host": "n1", "command": "python train.py", "duration": 100},
        **{"end": "exit", "exact": True, "notes": [], "isSummary": False, "findings": []},
        "hasTimes": True,
        **{"steps": 2, "stepWord": "step", "stepMarks": [[30, 1], [60, 2]], "failures": []},
        "scopes": [{"name": "evaluate", "start": 80, "end": 95, "depth": 0}],
        "devices": [device],
        **changes,
    }


def process_with_roles(**changes):
    """For ROLE_SITES. A tenth of what `forward` holds is temporary, and a tenth is unknown."""
    job = process(**changes)
    (device,) = job["devices"]
    device["roles"] = ["weights", "unknown", "activations", "temporaries"]
    for moment in device["moments"]:
        tenth = moment["changes"][1] // 10
        moment["roles"] = [WEIGHTS, tenth, 8 * tenth, tenth]
        moment["changes"] += [1, 8 * tenth, 5, 3, tenth, 1, 4, tenth, 1]
    return job


def write_page(path, processes, frames=FRAMES, sites=SITES):
    data = {"version": "0", "frames": frames, "sites": sites, "processes": processes}
    text = (SOURCE / "page.html").read_text()
    for mark, pattern in (("/*STYLE*/", "*.css"), ("/*SCRIPT*/", "*.js")):
        text = text.replace(mark, "".join(f.read_text() for f in sorted(SOURCE.glob(pattern))))
    encoded = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    path.write_text(text.replace("/*DATA*/", encoded))
    return path
