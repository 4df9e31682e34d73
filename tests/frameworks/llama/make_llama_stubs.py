"""Builds a stand-in for each CUDA toolkit library that ggml's back end imports from.

usage: make_llama_stubs.py BACK_END FOLDER RUNTIME_OBJECT...
"""

import sys
from collections import defaultdict
from pathlib import Path

from make_stubs import NOT_SUPPORTED, RUNTIME_EXPORTS, build, symbols


def main(back_end, folder, *runtime):
    imported = defaultdict(dict)
    for name, version in symbols(back_end, "--undefined-only").items():
        if ".so." in version:
            imported[version][name] = version
    for soname, functions in imported.items():
        how = (NOT_SUPPORTED, runtime, RUNTIME_EXPORTS) if "cudart" in soname else (0, [], [])
        build(Path(folder) / soname, functions, *how)


if __name__ == "__main__":
    main(*sys.argv[1:])
