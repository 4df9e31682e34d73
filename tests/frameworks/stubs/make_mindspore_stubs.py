"""Builds a stand-in for the CUDA 11.6 toolkit, which MindSpore's GPU back end looks for.

usage: make_mindspore_stubs.py ENVIRONMENT FOLDER RUNTIME_OBJECT...
"""

import sys
from collections import defaultdict
from pathlib import Path

from make_stubs import NOT_SUPPORTED, RUNTIME_EXPORTS, build, symbols


def main(environment, folder, *runtime):
    (plugins,) = Path(environment).glob("lib/python*/site-packages/mindspore/lib/plugin")
    lib, nvcc = Path(folder) / "lib", Path(folder) / "bin" / "nvcc"
    for path in lib, nvcc.parent:
        path.mkdir(exist_ok=True)
    imported = defaultdict(dict)
    for library in "libmindspore_gpu.so.11.6", "gpu/libcuda_ops.so.11":
        for name, version in symbols(plugins / library, "--undefined-only").items():
            soname = version or "libcufft.so.10"  # any library may answer for these
            if version or name.startswith(("cublas", "cufft", "cuModuleLoadDataEx")):
                imported[soname][name] = soname
    for soname, functions in imported.items():
        if soname.startswith("libcudart."):
            build(lib / soname, functions, NOT_SUPPORTED, runtime, RUNTIME_EXPORTS)
        else:
            build(lib / soname, functions, 0, [], [])
    # It learns the release from these two.
    (lib / "libcudart.so.11.6.0").touch()
    nvcc.write_text("#!/bin/sh\necho 'Cuda compilation tools, release 11.6, V11.6.0'\n")
    nvcc.chmod(0o755)


if __name__ == "__main__":
    main(*sys.argv[1:])
