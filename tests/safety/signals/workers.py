"""A job whose workers use a device, and are ended by SIGTERM. The arguments are WAY and METHOD."""

import ctypes
import multiprocessing
import os
import signal
import subprocess
import sys

PR_SET_PDEATHSIG = 1


def allocate(mebibytes):
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert driver.cuInit(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    size = ctypes.c_size_t(mebibytes << 20)
    assert driver.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), size) == 0


def allocate_and_linger(mebibytes):
    """An idle worker races the pool's signal to its exit. This one always loses."""
    allocate(mebibytes)
    multiprocessing.util.Finalize(None, signal.pause, exitpriority=0)


def pool(context, task=allocate):
    with context.Pool(2) as workers:
        workers.map(task, [24, 24])


def slow_pool(context):
    pool(context, allocate_and_linger)


def begin(_):
    """Starts a trace, and gets no further: it makes a memory pool, and takes nothing from it."""
    driver, properties = ctypes.CDLL("libcuda.so.1"), (ctypes.c_int * 32)(1, 0, 1, 0)
    assert driver.cuInit(0) == 0
    assert driver.cuMemPoolCreate(ctypes.byref(ctypes.c_void_p()), properties) == 0
    multiprocessing.util.Finalize(None, signal.pause, exitpriority=0)


def starting_pool(context):
    pool(context, begin)
    allocate(24)


def work(ready, is_rank):
    if is_rank:  # as torch.multiprocessing.spawn does
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGINT)
    allocate(24)
    ready.set()
    signal.pause()


def initializing_pool(context):
    ready = context.Event()
    with context.Pool(1, work, (ready, False)):
        ready.wait()


def start_worker(context, is_rank):
    ready = context.Event()
    worker = context.Process(target=work, args=(ready, is_rank))
    worker.start()
    ready.wait()
    return worker


def spawned_rank(context):
    start_worker(context, is_rank=True).terminate()


def busy_process(context):
    start_worker(context, is_rank=False).terminate()


def busy_pool(context):
    with context.Manager() as manager, context.Pool(1) as workers:
        ready = manager.Event()
        workers.apply_async(work, (ready, False))
        ready.wait()


def pool_busy_in_c(context):
    """The task has no Python frame, and ends only when its input does."""
    with context.Pool(1) as workers:
        workers.apply(allocate, (24,))
        os.mkfifo("ready")
        workers.apply_async(os.system, ("exec cat ready",))
        ready = os.open("ready", os.O_WRONLY)
    os.close(ready)


def plain_fork(context):
    ready = context.Event()
    if not (child := os.fork()):
        work(ready, is_rank=False)
    ready.wait()
    os.kill(child, signal.SIGTERM)
    os.wait()


def stranger(context):
    worker = start_worker(context, is_rank=False)
    subprocess.run(["sh", "-c", f"kill {worker.pid}"], check=True)
    worker.join()


def launcher(_):
    """As torchrun does, from the same interpreter."""
    command = [sys.executable, __file__, "rank", "fork"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()


def rank(_):
    allocate(24)
    os.write(1, b"ready\n")
    signal.pause()


if __name__ == "__main__":
    globals()[sys.argv[1]](multiprocessing.get_context(sys.argv[2]))
