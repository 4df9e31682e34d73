"""Lets a job wait for memtrack to sample the simulated NVML."""

import ctypes
import time

import torch


class Log(ctypes.Structure):
    _fields_ = (("listings", ctypes.c_uint64), ("last_resident", ctypes.c_uint64))


def settle():
    """Waits until the simulated NVML has answered a sample that began in the present state."""
    read_log = ctypes.CDLL("libnvidia-ml.so.1").sim_nvml_read_log
    read_log.restype = Log
    available, total = torch.cuda.mem_get_info()
    while read_log().last_resident != total - available:
        time.sleep(0.01)
    listings = read_log().listings
    while read_log().listings < listings + 2:  # the first has ended once the second begins
        torch.empty(1, device="cuda")
        time.sleep(0.1)
