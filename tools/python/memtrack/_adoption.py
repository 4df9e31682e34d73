"""Tells the library of the memory that PyTorch had before tracking began."""

from __future__ import annotations

import array
import contextlib
import ctypes
import gc
import itertools
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from memtrack._library import encode, library

# As in shim/frameworks/pytorch/adoption.c.
SEGMENT, PAGE, TENSOR, POOL_TENSOR, REST_OF_POOL = range(5)
Row = tuple[int, int, int, int, int, int, int]  # sort, device, address, size, stream, graph, small

SMALL_PAGE, LARGE_PAGE = 2 << 20, 20 << 20
SECONDS_FOR_QUIET = 2


def _rows_of_cache(torch: Any) -> Iterator[Row]:
    snapshot = torch.cuda.memory_snapshot
    # Any size of page is a multiple of the small one.
    settings = os.getenv("PYTORCH_CUDA_ALLOC_CONF", "") + os.getenv("PYTORCH_ALLOC_CONF", "")
    large_page = SMALL_PAGE if "large_segment_size" in settings else LARGE_PAGE
    # A recorded history takes seconds to copy.
    can_skip_history = "include_traces" in snapshot.__code__.co_varnames
    for segment in snapshot(include_traces=False) if can_skip_history else snapshot():
        device, address, size = segment["device"], segment["address"], segment["total_size"]
        is_small = segment["segment_type"] == "small"
        place = segment["stream"], segment.get("segment_pool_id", (0, 0))[0], is_small
        if segment.get("is_expandable"):
            page = SMALL_PAGE if is_small or size % large_page else large_page
            yield from (
                (PAGE, device, at, page, *place) for at in range(address, address + size, page)
            )
        else:
            yield SEGMENT, device, address, size, *place
        for block in segment["blocks"]:
            if block["state"] == "active_allocated":
                yield TENSOR, device, address, block["size"], 0, 0, 0
            address += block["size"]


def _with_gradients(tensors: list[Any]) -> Iterator[Any]:
    for tensor in tensors:
        yield tensor
        if tensor.is_leaf and tensor.grad is not None:
            yield tensor.grad


def _rows_of_pools(torch: Any, tensors: list[Any]) -> Iterator[Row]:
    """cudaMallocAsync lists nothing, so Python's own tensors are all that is known singly."""
    sizes = {}
    with torch._C.DisableTorchFunction():
        for tensor in _with_gradients(tensors):
            # A sparse tensor has no storage, and another library's memory cannot be resized.
            with contextlib.suppress(RuntimeError):
                if (
                    tensor.is_cuda
                    and (storage := tensor.untyped_storage()).resizable()
                    and storage.nbytes()
                ):
                    sizes[tensor.device.index, storage.data_ptr()] = storage.nbytes()
    yield from ((POOL_TENSOR, *block, size, 0, 0, 0) for block, size in sizes.items())
    for device in range(torch.cuda.device_count()):
        if torch.cuda.memory_reserved(device):
            yield REST_OF_POOL, device, 0, 0, 0, 0, 0


def _counters(torch: Any) -> list[Any]:
    return [torch.cuda.memory_stats_as_nested_dict(i) for i in range(torch.cuda.device_count())]


def _adopt_when_quiet(torch: Any, list_rows: Callable[[], Iterator[Row]]) -> None:
    """Other threads may allocate meanwhile. They stop at the GIL, which these calls keep."""
    send = ctypes.PyDLL(None).memtrack_adopt
    send.restype, send.argtypes = None, (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)
    deadline = time.monotonic() + SECONDS_FOR_QUIET
    rows: list[Row] = []
    while time.monotonic() < deadline:
        counters, earlier = _counters(torch), set(rows)
        rows = list(list_rows())
        gone = sorted(earlier.difference(rows), reverse=True)
        words = array.array("Q", itertools.chain(*gone, *rows))
        send(words.buffer_info()[0], len(gone), len(gone) + len(rows))
        if _counters(torch) == counters:
            return
    raise RuntimeError("other threads kept allocating")


def _torch_if_started() -> Any:
    is_started = getattr(sys.modules.get("torch.cuda"), "_initialized", False)
    return sys.modules.get("torch") if is_started else None


def classes_to_find() -> list[type]:
    """Those whose instances `adopt` needs."""
    torch = _torch_if_started()
    if torch and torch.cuda.get_allocator_backend() == "cudaMallocAsync":
        return [torch.Tensor, torch.nn.Parameter]
    return []


def adopt(tensors: list[Any]) -> None:
    """What goes wrong becomes a note in the report."""
    if not (torch := _torch_if_started()):
        return
    interval, collects = sys.getswitchinterval(), gc.isenabled()
    gc.disable()  # a collection would take longer than all the rest
    library.relax(True)
    sys.setswitchinterval(SECONDS_FOR_QUIET)
    try:
        backend = "ROCm" if torch.version.hip else torch.cuda.get_allocator_backend()
        if backend == "native":
            _adopt_when_quiet(torch, lambda: _rows_of_cache(torch))
        elif backend == "cudaMallocAsync":
            _adopt_when_quiet(torch, lambda: _rows_of_pools(torch, tensors))
        else:
            raise RuntimeError(f"its allocator ({backend}) cannot be adopted")
    except Exception as error:
        library.adoption_failed(encode(str(error)))
    finally:
        library.relax(False)
        sys.setswitchinterval(interval)
        if collects:
            gc.enable()
