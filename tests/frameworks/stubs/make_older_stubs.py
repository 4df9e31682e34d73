"""Builds stand-ins for the NVIDIA libraries that PyTorch's wheels need, without the real ones.

usage: make_older_stubs.py 'ENVIRONMENT...' FOLDER ANSWERS RUNTIME_OBJECT...

A symbol belongs to the library that its version names, or else to one that it is named after.
"""

import re
import sys
from pathlib import Path

from make_stubs import NOT_SUPPORTED, RUNTIME_EXPORTS, build, needed_by, symbols

UNVERSIONED = ("nccl", "nvshmem", "cufile", "cusparselt")


def belongs(name, version, soname):
    return version == soname or any(
        name.lower().startswith(stem) and soname.lower().startswith(f"lib{stem}")
        for stem in UNVERSIONED
    )


def main(environments, folder, answers, *runtime):
    imported, needed = {}, set()
    for environment in environments.split():
        for library in Path(environment).glob("lib/python*/site-packages/torch/lib/lib*.so"):
            imported.update(symbols(library, "--undefined-only"))
            needed |= needed_by(library)
    for soname in filter(re.compile(r"lib(cu(?!da\.)|nv|nccl)").match, needed):
        functions = {n: v or "ANY" for n, v in imported.items() if belongs(n, v, soname)}
        if soname.startswith("libcudart."):
            build(Path(folder) / soname, functions, NOT_SUPPORTED, runtime, RUNTIME_EXPORTS)
        else:
            build(Path(folder) / soname, functions, 0, [answers], [])


if __name__ == "__main__":
    main(*sys.argv[1:])
