"""Drives libllama through ctypes, loaded locally as llama-cpp-python does.

usage: drive_llama.py LIBRARY MODEL JOB NUMBER

It prints llama.cpp's own figures, and ends with whatever it has made still there.
"""

import ctypes
import json
import os
import statistics
import sys
import timeit
from ctypes import c_char_p, c_int32, c_size_t, c_uint32, c_void_p
from functools import partial

TOKENS = (c_int32 * 32)()


class ModelParameters(ctypes.Structure):
    _fields_ = (("rest", c_void_p * 9),)


class ContextParameters(ctypes.Structure):
    _fields_ = (("n_ctx", c_uint32), ("n_batch", c_uint32), ("rest", c_void_p * 16))


class GgmlParameters(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("buffer", c_void_p), ("no_alloc", ctypes.c_bool))


class Batch(ctypes.Structure):
    _fields_ = (("rest", c_void_p * 7),)


llama = ctypes.CDLL(sys.argv[1], ctypes.RTLD_LOCAL)


def function(name, result, *parameters):
    return ctypes.CFUNCTYPE(result, *parameters)((name, llama))


load_model = function("llama_model_load_from_file", c_void_p, c_char_p, ModelParameters)
new_context = function("llama_init_from_model", c_void_p, c_void_p, ContextParameters)
free_context = function("llama_free", None, c_void_p)
batch_of = function("llama_batch_get_one", Batch, c_void_p, c_int32)
decode = function("llama_decode", c_int32, c_void_p, Batch)
name_of = function("ggml_backend_buft_name", c_char_p, c_size_t)


def own_figures(context):
    """{device: bytes by use}, from the std::map behind llama.cpp's "memory breakdown" table."""
    tree, figures = (c_size_t * 6)(), {}
    function("_ZNK13llama_context16memory_breakdownEv", None, c_void_p, c_void_p)(tree, context)
    node = tree[3]
    for _ in range(tree[5]):
        kind, *sizes = (c_size_t * 8).from_address(node)[4:]
        figures[name_of(kind).decode()] = dict(zip(("model", "context", "compute"), sizes))
        node = function("_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base", c_size_t, c_size_t)(node)
    return figures


def open_context(model, length=1024):
    parameters = function("llama_context_default_params", ContextParameters)()
    parameters.n_ctx = length
    return new_context(model, parameters)  # the context is made


def generate(context, steps):
    for count in [len(TOKENS)] + [1] * steps:
        assert decode(context, batch_of(TOKENS, count)) == 0


def serve(model, requests, keeps=False):
    for _ in range(requests):
        context = open_context(model)
        generate(context, 2)
        figures = own_figures(context)
        if not keeps:
            free_context(context)
    return figures


def leak(model, requests):
    return serve(model, requests, keeps=True)


def talk(model, steps):
    context = open_context(model)
    generate(context, 8)
    step = partial(decode, context, batch_of(TOKENS, 1))
    times = timeit.repeat(step, number=1, repeat=steps)
    return {**own_figures(context), "step_us": statistics.median(times) * 1e6}


def overreach(model, length):
    if not open_context(model, length):
        sys.exit(1)


def borrow(_, size):
    """As another program of ggml's might, for something that only it knows."""
    kind = function("ggml_backend_cuda_buffer_type", c_void_p, c_int32)(0)
    assert function("ggml_backend_buft_alloc_buffer", c_void_p, c_void_p, c_size_t)(kind, size)


def name_a_tensor(model, size):
    function("llama_model_free", None, c_void_p)(model)
    context = function("ggml_init", c_void_p, GgmlParameters)(GgmlParameters(1 << 20, None, True))
    floats = function("ggml_new_tensor_1d", c_void_p, c_void_p, c_int32, c_size_t)
    name = os.environb[b"TENSOR_NAME"]
    function("ggml_set_name", None, c_void_p, c_char_p)(floats(context, 0, size // 4), name)
    backend = function("ggml_backend_cuda_init", c_void_p, c_int32)(0)
    assert function("ggml_backend_alloc_ctx_tensors", c_void_p, c_void_p, c_void_p)(
        context, backend
    )


def main(path, job, number):
    model = load_model(path.encode(), function("llama_model_default_params", ModelParameters)())
    print(json.dumps(globals()[job](model, int(number))))


main(*sys.argv[2:])
