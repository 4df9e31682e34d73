"""An extension's kernel is given a tensor's address after the tensor has gone."""

import ctypes

import torch

driver = ctypes.CDLL("libcuda.so.1")
driver.sim_kernel.restype = ctypes.c_void_p
kernel = ctypes.c_void_p(driver.sim_kernel(b"fused_add", (ctypes.c_uint * 2)(8, 0), False))


def launch(address):
    pointer = ctypes.c_void_p(address)
    parameters = (ctypes.c_void_p * 1)(ctypes.addressof(pointer))
    assert not driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, parameters, None)  # launch


weights = torch.empty(1024, device="cuda")
for _ in range(10):
    reused = torch.empty(2048, device="cuda")
    launch(reused.data_ptr())
    del reused
scratch = torch.empty(4096, device="cuda")  # allocate
address = scratch.data_ptr()
del scratch  # free
launch(address)  # use
