"""Builds stand-ins for the NVIDIA libraries that JAX, TensorFlow and ONNX Runtime use.

usage: make_xla_stubs.py 'ENVIRONMENT...' FOLDER 'ANSWERS...' 'RUNTIME_12...' 'RUNTIME_13...'

They get most functions with dlsym, so the names are taken from the strings in their binaries.
"""

import re
import sys
from pathlib import Path

from make_stubs import NOT_SUPPORTED, RUNTIME_EXPORTS, build, output_of

USERS = (
    "jax_plugins/*/xla_cuda_plugin.so",
    "tensorflow/libtensorflow_framework.so.2",
    "onnxruntime/capi/libonnxruntime_providers_cuda.so",
)
# What a library's functions begin with, and its versions in CUDA 12 and 13.
LIBRARIES = {
    "cudart": ("(__)?cuda", [12, 13]),
    "cublas": ("cublas(?!Lt)", [12, 13]),
    "cublasLt": ("cublasLt", [12, 13]),
    "cudnn": ("cudnn", [9]),
    "cufft": ("cufft", [11]),
    "curand": ("curand", [10]),
    "cusolver": ("cusolver", [11]),
    "cusparse": ("cusparse", [12]),
    "nccl": ("nccl", [2]),
}


def main(environments, folder, answers, runtime_12, runtime_13):
    binaries = [
        binary
        for environment in environments.split()
        for user in USERS
        for binary in Path(environment).glob(f"lib/python*/site-packages/{user}")
    ]
    search = ["env", "LC_ALL=C", "grep", "-ahzxE", r"(__cuda|cu|nccl)\w+", *binaries]
    names = sorted(set(output_of(*search).split("\0")))
    runtimes = {12: runtime_12.split(), 13: runtime_13.split()}
    for library, (prefix, versions) in LIBRARIES.items():
        for version in versions:
            target = Path(folder) / f"lib{library}.so.{version}"
            functions = {name: target.name for name in names if re.match(f"{prefix}[A-Z]", name)}
            if library == "cudart":
                build(target, functions, NOT_SUPPORTED, runtimes[version], RUNTIME_EXPORTS)
            else:
                build(target, functions, 0, answers.split(), [])


if __name__ == "__main__":
    main(*sys.argv[1:])
