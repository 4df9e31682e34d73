"""Uses all of `import memtrack`, and prints what it was told."""

import ctypes
import json
import sys

import memtrack

MiB = 1 << 20
driver = ctypes.CDLL("libcuda.so.1")
seen = {"active": memtrack.active(), "before": memtrack.stats()}


def allocate(mebibytes):
    address = ctypes.c_uint64()
    assert driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(mebibytes * MiB)) == 0
    return address


@memtrack.scope("layer")
def layer(depth):
    allocate(2)
    return layer(depth - 1) if depth else "result"


ctypes.CDLL(sys.argv[1]).helper_allocate(ctypes.c_size_t(MiB))
assert (layer(1), layer.__name__) == ("result", "layer")
again = memtrack.scope("again")
try:
    with again, again:
        allocate(4)
        raise KeyError
except KeyError:
    seen["raised"] = True
with memtrack.scope("nul\0 lone\ud800 é"):
    allocate(8)
assert driver.cuMemFree_v2(allocate(16)) == 0
for _ in range(3):
    memtrack.step()

stats = memtrack.stats()
seen["stats"] = stats and stats._asdict()
memtrack.reset_peak(1 << 32)
memtrack.reset_peak(backend="cuda\0\udc80")
seen["unchanged"] = memtrack.stats(device=0, backend="cuda") == stats
memtrack.reset_peak()
seen["peak_after_reset"] = stats and memtrack.stats().reserved_peak
seen["absent"] = [memtrack.stats(99), memtrack.stats(1 << 32), memtrack.stats(0, "cuda\0\udc80")]
memtrack.report()
print(json.dumps(seen))
