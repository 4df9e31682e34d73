"""Lets a job wait for memtrack to sample the simulated NVML."""

import ctypes
import time

import torch


class Log(ctypes.Structure):
    _fields_ = (("listings", ctypes.c_uint64), ("last_resident", ctypes.c_uint64))


def read_log():
    read = ctypes.CDLL("libnvidia-ml.so.1").sim_nvml_read_log
    read.restype = Log
    return read()


def await_listings(count):
    """The first may be of a sample that had begun already, and the last is of an unfinished one."""
    goal = read_log().listings + count
    while read_log().listings < goal:
        torch.empty(1, device="cuda")
        time.sleep(0.1)


def settle():
    """Waits until the simulated NVML has answered a sample that began in the present state."""
    available, total = torch.cuda.mem_get_info()
    while read_log().last_resident != total - available:
        time.sleep(0.01)
    await_listings(2)
