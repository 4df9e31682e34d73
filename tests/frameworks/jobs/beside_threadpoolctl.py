"""Loads tensors onto the device beside a thread that keeps listing the loaded libraries.

threadpoolctl's callback takes the GIL inside dl_iterate_phdr, which holds the loader's lock.
"""

import contextlib
import copy
import io
import threading
import time

import threadpoolctl
import torch
from train import print_counters

OPERATORS = [torch.clone, torch.sum, torch.neg, torch.zeros_like, torch.exp, copy.deepcopy]


@contextlib.contextmanager
def looping_threadpoolctl():
    has_begun, is_done = threading.Event(), threading.Event()

    def loop():
        while not is_done.is_set():
            threadpoolctl.threadpool_info()
            has_begun.set()

    thread = threading.Thread(target=loop)
    thread.start()
    has_begun.wait()
    try:
        yield
    finally:
        is_done.set()
        thread.join()


def main():
    saved = io.BytesIO()
    torch.save([torch.zeros(size << 14) for size in range(1, 40)], saved)
    # It opens the driver and NVML with the GIL held, which can deadlock with no memtrack at all.
    torch.cuda.init()
    with looping_threadpoolctl():
        loaded = [torch.load(io.BytesIO(saved.getvalue()), map_location="cuda") for _ in range(3)]
        # Each new place that allocates is another chance to meet the lock.
        for tensor, operator in zip(loaded[0], OPERATORS):
            time.sleep(0.002)
            operator(tensor)
    print_counters([0], tensors=sum(map(len, loaded)))


if __name__ == "__main__":
    main()
