"""A CUDA job whose arguments are its steps, such as `weights=64 say=ready wait=go`."""

import ctypes
import mmap
import os
import signal
import sys
import time

driver = ctypes.CDLL("libcuda.so.1")
blocks = []


def device(index):
    context = ctypes.c_void_p()
    assert driver.cuInit(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), int(index)) == 0
    assert driver.cuCtxSetCurrent(context) == 0


def request(mebibytes):
    blocks.append(ctypes.c_uint64())
    return ctypes.byref(blocks[-1]), ctypes.c_size_t(int(mebibytes) << 20)


def weights(mebibytes):
    assert driver.cuMemAlloc_v2(*request(mebibytes)) == 0


def activations(mebibytes):
    assert driver.cuMemAlloc_v2(*request(mebibytes)) == 0


def refused(_):
    assert driver.cuMemAlloc_v2(*request(1 << 24)) != 0
    blocks.pop()


def free(_):
    assert driver.cuMemFree_v2(blocks.pop()) == 0


def churn(count):
    for _ in range(int(count)):
        activations(1)
        free(None)


def foreign(backend):
    memtrack = ctypes.CDLL(None)
    memtrack.memtrack_alloc(os.fsencode(backend), 0, ctypes.c_void_p(4096), ctypes.c_size_t(512))


def map_file(path):
    with open(path, "r+b") as file:
        blocks.append(mmap.mmap(file.fileno(), 0))


def fork(_):
    if not os.fork():
        wait("go")
        os._exit(0)


def pid(name):
    say(f"{name} is {os.getpid()}.")


def say(text):
    os.write(1, text.encode() + b"\n")


def wait(path):
    while not os.path.exists(path):
        time.sleep(0.01)


def catch(name):
    signal.signal(signal.Signals["SIG" + name], lambda *_: say("caught " + name))


def save_at(name):
    """Saves at the first signal, which takes a while, and dies at a second."""

    def save(number, _):
        signal.signal(number, signal.SIG_DFL)
        time.sleep(0.6)
        open("saved", "x").close()

    signal.signal(signal.Signals["SIG" + name], save)


def die(name):
    os.kill(os.getpid(), signal.Signals["SIG" + name])


for word in sys.argv[1:]:
    step, _, argument = word.partition("=")
    globals()[step](argument)
