"""Tests that test_pytest_marker.py has a pytest of their own run. They share one process."""

import ctypes
import os
import threading
import unittest

import memtrack
import pytest

MiB = 1 << 20
limit = pytest.mark.memtrack_limit
driver = ctypes.CDLL("libcuda.so.1")
Address, cuMemAlloc = ctypes.c_uint64, driver.cuMemAlloc_v2
cuMemAlloc.argtypes = ctypes.POINTER(Address), ctypes.c_size_t


def use_device(index):
    context = ctypes.c_void_p()
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), index) == 0
    assert driver.cuCtxSetCurrent(context) == 0


def allocate(mebibytes):
    assert cuMemAlloc(address := Address(), mebibytes * MiB) == 0
    return address


def free(*addresses):
    assert not any(map(driver.cuMemFree_v2, addresses))


@limit("1GiB")
def test_no_device():
    pass


def test_unmarked():
    use_device(0)
    free(allocate(1000))


@limit("100MiB")
def test_at_the_limit():
    free(allocate(100))


@limit(" 100 m ")
def test_over():
    free(allocate(110))  # an earlier and lower peak
    cuMemAlloc(first := Address(), 80 * MiB)  # first
    cuMemAlloc(second := Address(), 40 * MiB)  # second
    free(first, second)
    memtrack.reset_peak()
    free(allocate(104))  # a later one


@pytest.fixture
def weights():
    cuMemAlloc(address := Address(), 64 * MiB)  # weights
    yield
    free(address)


@limit("32MiB")
def test_with_a_fixture(weights):
    pass


@limit("8MiB")
def test_second_device():
    use_device(1)
    free(allocate(16))
    use_device(0)


@limit("8MiB", reserved="32MiB")
def test_reserved():
    segment, library = allocate(64), ctypes.CDLL(None)
    library.memtrack_alloc(b"cuda", 0, segment, ctypes.c_size_t(2 * MiB))
    library.memtrack_free(b"cuda", 0, segment)
    free(segment)


@limit("8MiB")
def test_threads():
    def work():
        use_device(0)
        for _ in range(500):
            free(allocate(1))
        cuMemAlloc(address := Address(), 3 * MiB)  # each thread
        all_hold.wait()
        free(address)

    all_hold = threading.Barrier(4)
    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@limit("8MiB")
def test_forks():
    """The child has books of its own, and may start a watch of its own."""
    library, text = ctypes.CDLL(None), ctypes.create_string_buffer(1000)
    free(allocate(16))
    if not os.fork():
        library.memtrack_watch_peaks(ctypes.c_uint64(-1), ctypes.c_uint64(MiB))
        library.memtrack_alloc(b"npu", 0, ctypes.c_void_p(MiB), ctypes.c_size_t(2 * MiB))
        library.memtrack_watch_end(text, ctypes.c_size_t(len(text)))
        os._exit(0 if text.value.startswith(b"npu:0 peak allocated 2.0 MiB") else 1)
    assert os.wait()[1] == 0


@limit("8MiB")
def test_runs_another():
    free(allocate(16))
    options = ["-p", "memtrack.pytest_plugin", "--noconftest"]
    pytest.main([*options, f"{__file__}::test_at_the_limit"])


@limit("8MiB")
def test_fails_by_itself():
    free(allocate(16))
    raise KeyError("its own fault")


@limit("8MiB")
@pytest.mark.xfail(strict=True)
def test_known_to_be_over():
    free(allocate(16))


@limit("8MiB")
class TestCase(unittest.TestCase):
    def test_inherits(self):
        free(allocate(16))

    @limit("16MiB")
    def test_overrides(self):
        free(allocate(16))


@limit(reserved="8MiB")
@limit("1GiB")
def test_stacked():
    free(allocate(16))


@pytest.mark.parametrize(
    "size", [pytest.param(s, marks=limit(s)) for s in ("1.5m", "2MB", "3 KiB", 1000, 1.5 * MiB)]
)
def test_size(size):
    free(allocate(2))


BAD = {
    "word": limit("lots"),
    "comma": limit("1GiB", reserved="1,5G"),
    "negative": limit(-1),
    "nothing": limit,
    "two": limit("1G", "2G"),
    "keyword": limit(reserve="1G"),
}


@pytest.mark.parametrize("name", [pytest.param(name, marks=BAD[name]) for name in BAD])
def test_bad(name):
    pass
