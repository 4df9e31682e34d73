"""`starts.py CASE [ARGUMENT...]` starts tracking in one way or another."""

import _ctypes
import ctypes
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import memtrack
from driver import MiB, allocate, use_device


def plainly():
    before = memtrack.active()
    memtrack.start()
    allocate(3)
    memtrack.start()
    allocate(4)
    print(
        json.dumps([before, memtrack.active(), memtrack.stats().reserved, os.environ["LD_PRELOAD"]])
    )


def after_the_plugin():
    from memtrack._start import start_tracking

    start_tracking(children=False)
    assert not os.environ["LD_PRELOAD"]
    with_children()


def on_many_threads():
    threads = [threading.Thread(target=memtrack.start) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    allocate(7)


def before_loading(path, mode):
    memtrack.start()
    ctypes.CDLL(path, int(mode)).work()


def after_loading(path, mode):
    library = ctypes.CDLL(path, int(mode))
    memtrack.start()
    library.work()


def after_looking_up():
    library, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint64()
    library.cuMemAlloc_v2.argtypes = ctypes.c_void_p, ctypes.c_size_t
    by_itself = ctypes.CDLL("libcuda.so.1")["cuMemAlloc_v2"]
    memtrack.start()
    use_device(0)
    assert library.cuMemAlloc_v2(ctypes.byref(address), MiB) == 0
    assert by_itself(ctypes.byref(address), ctypes.c_size_t(2 * MiB)) == 0


def after_renaming():
    allocator = ctypes.CDLL("libcuda.so.1").cuMemAlloc_v2
    other = ctypes.CDLL(None).getpid
    allocator.__name__, other.__name__ = "cuMemFree_v2", "getppid"
    memtrack.start()
    use_device(0)
    assert other() == os.getpid()
    assert allocator(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(3 * MiB)) == 0


def after_closing(path):
    library = ctypes.CDLL(path)
    assert library.work
    _ctypes.dlclose(library._handle)
    memtrack.start()
    allocate(3)


def after_the_runtime_began(path):
    runtime, address = ctypes.CDLL(path), ctypes.c_void_p()
    assert runtime.cudaGetDeviceCount(ctypes.byref(ctypes.c_int())) == 0
    managed = runtime.cudaMallocManaged  # which memtrack does not hook
    memtrack.start()
    assert managed(ctypes.byref(address), ctypes.c_size_t(6 * MiB), 1) == 0


def beside_saved_pointers(path):
    """Prints how often the runtime's data has the address of cuMemAlloc, before and after."""

    def count():
        with open("/proc/self/maps") as maps:
            rows = [line.split() for line in maps]
        last = max(at for at, row in enumerate(rows) if row[-1] == os.path.realpath(path))
        spans = [[int(end, 16) for end in row[0].split("-")] for row in rows[last : last + 2]]
        return sum(ctypes.string_at(start, end - start).count(wanted) for start, end in spans)

    wanted = bytes(ctypes.cast(ctypes.CDLL("libcuda.so.1").cuMemAlloc_v2, ctypes.c_void_p))
    ctypes.CDLL(path).cudaGetDeviceCount(ctypes.byref(ctypes.c_int()))
    before = count()
    memtrack.start()
    print(json.dumps([before, count()]))


def then_end(how):
    memtrack.start()
    allocate(5)
    if how == "signal":
        os.kill(os.getpid(), signal.SIGTERM)
    if how == "exec":
        os.execv("/bin/true", ["true"])
    if how == "default_again":
        signal.signal(signal.SIGTERM, print)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGTERM)
    os._exit(3)


def with_children():
    memtrack.start()
    for size, method in (1, "fork"), (2, "spawn"), (3, "forkserver"):
        child = multiprocessing.get_context(method).Process(target=allocate, args=[size])
        child.start()
        child.join()
    subprocess.run([sys.executable, "-c", "import driver; driver.allocate(4)"], check=True)


def in_vain(*libraries):
    """Prints the error, and whether anything has changed."""

    def state():
        return dict(os.environ), len(os.listdir("/proc/self/task")), memtrack.active()

    for path in libraries:
        try:
            ctypes.CDLL(path)
        except OSError:
            continue
    before = state()
    try:
        memtrack.start()
    except memtrack.StartError as error:
        allocate(1)
        print(json.dumps([str(error), state() == before, memtrack.live()]))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
