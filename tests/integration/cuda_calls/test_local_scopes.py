"""A library that was loaded as a plug-in's dependency, beside another copy of its runtime."""

import sys

from support.cases import PROGRAMS, Holds, check_report
from support.harness import MiB

LOAD = f"""
import ctypes as c
other_copy = c.CDLL("libcudart-b.so.12")
outer = c.CDLL({str(PROGRAMS / "libouter.so")!r})
outer.inner_allocate.argtypes = [c.c_size_t]
"""


def test_its_call_reaches_its_own_copy_and_leaves_dlerror_pending(run):
    script = """
libc = c.CDLL(None)
allocate, dlopen, dlerror = outer.inner_allocate, libc.dlopen, libc.dlerror
dlerror.restype = c.c_char_p
assert allocate(1 << 20) == 0
dlopen(b"no-such-library.so", 2)
print(allocate(1 << 44), b"no-such-library" in dlerror(), other_copy.cudaGetLastError())
"""
    assert run.unharmed(sys.executable, "-c", LOAD + script).stdout == "2 True 0\n"


def test_its_default_look_up_finds_the_plugins_driver_wrapped(run):
    script = f"""
outer.inner_allocate({MiB})
outer.inner_look_up(b"cuMemAlloc_v2")
found = c.c_void_p.in_dll(outer, "inner_found").value
allocate = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_size_t)(found)
print(allocate(c.byref(c.c_uint64()), {8 * MiB}))
"""
    check_report(run.unharmed(sys.executable, "-c", LOAD + script), Holds((9, 9)))
