"""Leaves PyTorch's cache in the state that the first argument names, and prints its snapshot."""

import contextlib
import gc
import json
import sys
import threading

import torch

MiB = 1 << 20
printed = {}


def block(mebibytes):
    return torch.empty(mebibytes * MiB, dtype=torch.uint8, device=0)


def note_segments(key="segments"):
    printed[key] = [
        {
            "size": segment["total_size"],
            "stream": segment["stream"],
            "is_private": any(segment["segment_pool_id"]),
            "blocks": [(piece["state"], piece["size"]) for piece in segment["blocks"]],
        }
        for segment in torch.cuda.memory_snapshot()
    ]


def fail():
    with contextlib.suppress(torch.OutOfMemoryError):
        block(7168)  # line: request
    note_segments()


def leave_piece():
    """10 GiB in one segment, of which the tensor that is returned pins 2."""
    block(10240)  # line: segment
    return block(2048)


def idle():
    held = block(100)
    first = [block(400) for _ in range(3)]  # line: first
    second = block(600)  # line: second
    del first, second
    last = block(2000)  # line: last
    note_segments("at_peak")
    del last
    note_segments()
    return held


def stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        held = leave_piece()
    fail()
    return held


def graph():
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        held = leave_piece()
    fail()
    return held, captured


def two_graphs():
    first, second = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(first):
        held = leave_piece()
    with torch.cuda.graph(second):
        fail()
    return held, first


def capture():
    held = leave_piece()
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        fail()
    return held


def pool():
    private = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(private):
        held = leave_piece()
    fail()
    return held, private


def free_after_record_stream(side):
    block(10240).record_stream(side)  # line: recorded


def pending():
    side = torch.cuda.Stream()
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        free_after_record_stream(side)
        fail()


def pending_outside_a_capture():
    free_after_record_stream(torch.cuda.Stream())
    fail()


def pinned_pages():
    pieces = [block(8) for _ in range(1900)]
    del pieces[::2]
    fail()
    return pieces


class Cycle:
    def __init__(self, content):
        self.content, self.itself = content, self


def collect():
    before = torch.cuda.memory_allocated()
    gc.collect()
    printed.setdefault("collected", []).append(before - torch.cuda.memory_allocated())


def cycles():
    gc.disable()
    for count in (3, 5, 2):
        for _ in range(count):
            Cycle(block(64))  # line: cycle
            block(128)
        collect()


def long_run():
    held = stream()
    cycles()
    for _ in range(100000):
        block(1)
    return held


def frees_beside_a_collection():
    """Twice, another thread's collection is under way while this one frees a tensor."""
    began, freed = threading.Semaphore(0), threading.Semaphore(0)

    class Slow(Cycle):
        def __del__(self):
            began.release()
            freed.acquire()

    gc.disable()
    for step in range(40):
        tensor = block(64)
        if step % 20:
            del tensor
            continue
        Slow(None)
        collector = threading.Thread(target=gc.collect)
        collector.start()
        began.acquire()
        del tensor
        freed.release()
        collector.join()


if __name__ == "__main__":
    torch.cuda.init()
    kept = globals()[sys.argv[1]]()
    print(json.dumps({"case": sys.argv[1], **printed}))
