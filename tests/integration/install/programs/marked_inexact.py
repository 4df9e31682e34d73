"""A test for test_pytest_marker.py, which allocates through a function that has no wrapper."""

import ctypes

from marked import Address, MiB, driver, limit, use_device


@limit("1GiB")
def test_unseen():
    use_device(0)
    driver.sim_offer_unknown_variant(b"cuMemAlloc", 12010)
    unknown = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(Address), ctypes.c_size_t)()
    assert driver.cuGetProcAddress(b"cuMemAlloc", ctypes.byref(unknown), 12010, Address(0)) == 0
    assert unknown(Address(), 2048 * MiB) == 0
