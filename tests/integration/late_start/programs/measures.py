"""`measures.py CASE` prints what the module returned: as data, as text and as HTML."""

import json
import os
import pickle
import sys
import threading
import time
from ctypes import byref, c_size_t, c_uint64

import memtrack
from driver import allocate, driver, free, use_device


def show(*results):
    for result in results:
        assert pickle.loads(pickle.dumps(result)) == result
    print(json.dumps([{"data": r, "text": str(r), "html": r._repr_html_()} for r in results]))


def weights():
    return allocate(64)


def live():
    free(allocate(500))
    weights()
    allocate(5, device=1)
    show(memtrack.live())
    memtrack.report()


def nested():
    earlier = weights()
    free(allocate(500))
    with memtrack.measure() as outer:
        free(allocate(100))
        with memtrack.measure() as inner:
            free(allocate(10))
            thread = threading.Thread(target=allocate, args=[2])
            thread.start()
            thread.join()
        free(earlier)
        weights()
    assert (outer.peak, outer.kept) == (outer["peak"], outer["kept"])
    assert memtrack.stats().allocated_peak == 564 << 20
    show(outer, inner)


def on_another_device():
    weights()
    with memtrack.measure() as measured:
        free(allocate(8, device=1))
    show(measured)


def in_time():
    with memtrack.measure() as measured:
        block = allocate(8)
        time.sleep(0.05)
        free(block)
        time.sleep(0.05)
        allocate(4)
        time.sleep(0.05)
    print(json.dumps(measured.kept.state["devices"][0]["allocated"]["timeline"]))


def raising():
    try:
        with memtrack.measure() as measured:
            allocate(3)
            raise KeyError
    except KeyError:
        show(measured)


def forking():
    with memtrack.measure() as measured:
        if child := os.fork():
            os.wait()
        allocate(1 if child else 2)
    show(measured)
    sys.stdout.flush()


def many_lines():
    """Line N of a file with the given name takes N MiB."""
    use_device(0)
    names = {"call": driver().cuMemAlloc_v2, "at": byref(c_uint64()), "size": c_size_t}
    lines = "".join(f"call(at, size({line} << 20))\n" for line in range(1, 51))
    exec(compile(lines, sys.argv[2], "exec"), names)
    show(memtrack.live())


def untracked():
    with memtrack.measure() as measured:
        allocate(1)
    show(memtrack.live(), memtrack.holders(), measured)


if sys.argv[1] != "untracked":
    memtrack.start()
globals()[sys.argv[1]]()
