"""Builds a stand-in for each CUDA toolkit library that a CuPy wheel imports from.

usage: make_cupy_stubs.py ENVIRONMENT FOLDER RUNTIME_OBJECT...

The wheel brings none of them, but each symbol's version is its library's soname.
"""

import sys
from collections import defaultdict
from pathlib import Path

from make_stubs import NOT_SUPPORTED, RUNTIME_EXPORTS, build, symbols


def main(environment, folder, *runtime):
    imported = defaultdict(dict)
    for module in Path(environment).glob("lib/python*/site-packages/cupy*/**/*.so"):
        for name, version in symbols(module, "--undefined-only").items():
            if ".so." in version:
                imported[version][name] = version
    for soname, functions in imported.items():
        linked = (runtime, RUNTIME_EXPORTS) if soname.startswith("libcudart.") else ([], [])
        build(Path(folder) / soname, functions, NOT_SUPPORTED, *linked)


if __name__ == "__main__":
    main(*sys.argv[1:])
