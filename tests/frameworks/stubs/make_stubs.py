"""Builds a stand-in for each NVIDIA library that PyTorch or an extension of it imports from.

usage: make_stubs.py ENVIRONMENT FOLDER ANSWERS RUNTIME_OBJECT...

A stand-in has the real library's name and symbol versions, and a stub for each symbol that
they import. The functions in ANSWERS and in the simulated runtime replace their stubs.
"""

import os
import shlex
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

PREFIXES = ("cu", "__cuda", "nccl", "nv")
RUNTIME_EXPORTS = ["cuda*", "__cuda*"]
NOT_SUPPORTED = 801  # cudaErrorNotSupported: what the simulator lacks must not seem to work


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def symbols(library, which):
    """Returns {name: version}, where the version may be empty."""
    lines = output_of("nm", "-D", "--with-symbol-versions", which, library).splitlines()
    parts = (line.split()[-1].partition("@") for line in lines)
    return {name: version.lstrip("@") for name, _, version in parts if name.startswith(PREFIXES)}


def needed_by(library):
    lines = output_of("objdump", "-p", library).splitlines()
    return {line.split()[1] for line in lines if line.split()[:1] == ["NEEDED"]}


def build(target, functions, result, objects, also_exported):
    by_version = defaultdict(list)
    for name, version in functions.items():
        by_version[version] += [name]
    script = target.with_name(f"{target.name}.map")
    script.write_text(
        "".join(
            f"{version} {{ global: {'; '.join(names + also_exported)}; local: *; }};\n"
            for version, names in by_version.items()
        )
        or "{ local: *; };\n"
    )
    source = "".join(
        f"__attribute__((weak)) long {name}(void) {{ return {result}; }}\n" for name in functions
    )
    link = f"-Wl,-Bsymbolic,-soname,{target.name},--version-script,{script}"
    command = [*shlex.split(os.environ.get("CC", "cc")), "-shared", "-fPIC", link, "-o", target]
    subprocess.run([*command, *objects, "-xc", "-", "-ldl"], input=source, text=True, check=True)
    script.unlink()


def main(environment, folder, answers, *runtime):
    (packages,) = Path(environment).glob("lib/python*/site-packages")
    imported, needed = set(), set()
    extensions = [path for path in packages.rglob("*.so") if "libtorch_cuda.so" in needed_by(path)]
    for library in {*packages.glob("torch/lib/lib*.so"), *extensions}:
        imported |= set(symbols(library, "--undefined-only"))
        needed |= needed_by(library)
    for real in packages.glob("nvidia/*/lib/lib*.so*"):
        if real.name not in needed:
            continue
        exported = symbols(real, "--defined-only")
        functions = {name: version for name, version in exported.items() if name in imported}
        target = Path(folder) / real.name
        if real.name.startswith("libcudart."):
            build(target, functions, NOT_SUPPORTED, runtime, RUNTIME_EXPORTS)
        else:
            build(target, functions, 0, [answers], [])


if __name__ == "__main__":
    main(*sys.argv[1:])
