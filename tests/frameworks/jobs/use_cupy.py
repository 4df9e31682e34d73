"""Makes and drops CuPy arrays, and prints its pool's figures. It ends with the arrays alive."""

import json
import os
import sys

# CuPy also imports driver functions that the simulator lacks, and calls none of them here.
sys.setdlopenflags(os.RTLD_LAZY)

import cupy  # noqa: E402

pool = cupy.get_default_memory_pool()
kept, line = cupy.empty((1000, 1000)), sys._getframe().f_lineno
passing = [cupy.empty(100_003 * size) for size in range(1, 20)]
peak = pool.total_bytes()
del passing[::2]
pool.free_all_blocks()
del passing[::2]
figures = {"peak": peak, "total": pool.total_bytes(), "used": pool.used_bytes(), "line": line}
print(json.dumps(figures), flush=True)
os._exit(0)
