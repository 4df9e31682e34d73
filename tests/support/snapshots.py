"""Makes up PyTorch memory snapshots. As a script, it writes the fuzzer's seeds into a folder."""

import pickle
import sys
from pathlib import Path

MiB = 1 << 20
BASE = 0x7F00_0000_0000
TORCH = "/env/lib/python3.11/site-packages/torch"


def frame(name, filename="/home/me/train.py", line=7):
    return {"name": name, "filename": filename, "line": line}


def entry(action, offset, size, **more):
    return {"action": action, "addr": BASE + offset, "size": size, "stream": 0, **more}


def free(offset, size, **more):
    return [entry(f"free_{step}", offset, size, **more) for step in ("requested", "completed")]


def segment(offset, *blocks, **more):
    """A block is a size, negative if it is free, or a dictionary."""
    rows, at = [], BASE + offset
    for block in blocks:
        if isinstance(block, int):
            block = {"size": abs(block), "state": "active_allocated" if block > 0 else "inactive"}
        rows.append({"address": at, **block})
        at += block["size"]
    size = at - BASE - offset
    return {"device": 0, "address": BASE + offset, "total_size": size, "blocks": rows, **more}


IN_LAYER = [frame("forward"), frame("_call_impl", f"{TORCH}/nn/modules/module.py")]


def growing_history(**more):
    """Tensors of 100, 200 and 300 MiB, one after the other: none fits in an earlier one's place."""
    history, segments = [], []
    for number in 1, 2, 3:
        at, size = number << 30, number * 100 * MiB
        history += entry("segment_alloc", at, size), entry("alloc", at, size, **more)
        history += free(at, size)
        segments.append(segment(at, -size))
    return history, segments


def busy():
    """A little of everything. It begins mid-run, and its figures are in BUSY."""
    forward = [
        frame("torch::unwind::unwind()", "??", 0),
        frame("at::native::_to_copy(at::Tensor const&)", f"{TORCH}/lib/libtorch_cpu.so", 4096),
        frame("forward", line=12),
        frame("_PyEval_EvalFrameDefault", "Python/ceval.c", 100),
        frame("_call_impl", f"{TORCH}/nn/modules/module.py"),
        frame("<module>", line=30),
    ]
    backward = [
        frame("torch::autograd::generated::MmBackward0::apply(std::vector<at::Tensor>&&)", "", 0),
        frame("torch::autograd::Engine::evaluate_function()", "??", 0),
    ]
    history = [
        entry("segment_alloc", 40 * MiB, 20 * MiB, frames=forward),
        entry("alloc", 40 * MiB, 19 * MiB + 1, frames=forward),  # takes the whole segment
        entry("segment_map", 100 * MiB, 40 * MiB, frames=backward, stream=5, pool_id=(1, 0)),
        entry("alloc", 100 * MiB, 30 * MiB - 1, frames=backward, stream=5),
        entry("free_requested", 40 * MiB, 19 * MiB + 1, frames=backward),
        *free(0, 1000, frames=forward),
        entry("free_completed", 40 * MiB, 19 * MiB + 1),
        entry("segment_free", 40 * MiB, 20 * MiB),
        entry("segment_unmap", 200 * MiB, 20 * MiB),
        {"action": "oom", "size": 900 * MiB, "device_free": 8 * MiB, "frames": forward},
        entry("snapshot", 0, 0),
    ]
    kept = {"size": 30 * MiB, "state": "active_allocated", "frames": backward}
    pending = {"size": 512, "state": "active_pending_free"}
    return {
        "segments": [
            segment(0, -1024, 512, pending, 2048 - 2 * MiB, segment_type="small"),
            segment(100 * MiB, kept, -10 * MiB, is_expandable=True, stream=5),
        ],
        "device_traces": [
            [
                {**each, "time_us": 1_700_000_000_000_000 + 1000 * i}
                for i, each in enumerate(history)
            ],
            [],
        ],
        "allocator_settings": {"PYTORCH_CUDA_ALLOC_CONF": "", "max_split_size": -1},
    }


# The peak and the end, of reserved and of allocated.
BUSY = (82 * MiB, 42 * MiB, 50 * MiB + 1536, 30 * MiB + 512)

if __name__ == "__main__":
    seeds = [busy(), busy()["segments"], {"device_traces": busy()["device_traces"]}]
    for number, seed in enumerate(seeds):
        for protocol in 2, 4:
            Path(sys.argv[1], f"{number}.{protocol}").write_bytes(pickle.dumps(seed, protocol))
