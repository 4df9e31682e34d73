"""usage: plugin_host.py FUNCTION PATH[:deep]...

Opens each plug-in locally, as Python opens extensions, and allocates through its FUNCTION.
Each plug-in in turn keeps 2 MiB, frees 8 MiB and fails one request. After each failure the last
error of every plug-in's runtime is printed, which shows the runtime that the call reached.
"""

import ctypes
import os
import sys

INSUFFICIENT_DRIVER = 35
MiB = 1 << 20


def load(argument):
    path, _, deep = argument.partition(":")
    plugin = ctypes.CDLL(path, os.RTLD_LOCAL | (os.RTLD_DEEPBIND if deep else 0))
    plugin.allocate = plugin[sys.argv[1]]
    plugin.allocate.argtypes = [ctypes.c_size_t]
    return plugin


plugins = [load(argument) for argument in sys.argv[2:]]
for plugin in plugins:
    code = plugin.allocate(2 * MiB)
    if code == INSUFFICIENT_DRIVER:
        print("the driver is older than this runtime")
        sys.exit(77)
    assert (code, plugin.allocate(8 * MiB), plugin.plugin_free()) == (0, 0, 0)
    print(plugin.allocate(1 << 44), [each.plugin_last_error() for each in plugins])
