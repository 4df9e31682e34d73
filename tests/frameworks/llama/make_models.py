"""Writes GGUF files: DistilGPT2, an adapter for it, and a small recurrent model of zeros.

usage: make_models.py DISTILGPT2 FOLDER
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from safetensors.numpy import load_file


def add_vocabulary(writer, source):
    ids = json.loads((source / "vocab.json").read_text())
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_merges((source / "merges.txt").read_text().splitlines()[1:])
    writer.add_eos_token_id(len(ids) - 1)
    return len(ids)


def add_shape(writer, layers, width, hidden, heads):
    writer.add_context_length(1024)
    writer.add_block_count(layers)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(hidden)
    writer.add_head_count(heads)


def gpt2(writer, source):
    add_vocabulary(writer, source)
    add_shape(writer, 6, 768, 3072, 12)
    writer.add_layer_norm_eps(1e-5)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, 6)
    for key, values in load_file(source / "model.safetensors").items():
        name = names.get_name(key, try_suffixes=(".weight", ".bias"))
        if name and values.ndim == 2 and "pos_embd" not in name:
            # GPT-2 keeps its layers' matrices transposed.
            matrix = values.T if name.startswith("blk.") else values
            writer.add_tensor(name, np.ascontiguousarray(matrix, np.float16))
        elif name:
            writer.add_tensor(name, values)


def adapter(writer, _):
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    writer.add_tensor("blk.0.ffn_up.weight.lora_a", np.zeros((64, 768), np.float32))
    writer.add_tensor("blk.0.ffn_up.weight.lora_b", np.zeros((3072, 64), np.float32))


def mamba(writer, source):
    width, inner, state, rank, kernel = 64, 128, 16, 4, 4
    tokens = add_vocabulary(writer, source)
    add_shape(writer, 1, width, 0, 0)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_ssm_conv_kernel(kernel)
    writer.add_ssm_inner_size(inner)
    writer.add_ssm_state_size(state)
    writer.add_ssm_time_step_rank(rank)
    shapes = {
        "token_embd.weight": (tokens, width),
        "output_norm.weight": width,
        "blk.0.attn_norm.weight": width,
        "blk.0.ssm_in.weight": (2 * inner, width),
        "blk.0.ssm_conv1d.weight": (inner, kernel),
        "blk.0.ssm_conv1d.bias": inner,
        "blk.0.ssm_x.weight": (rank + 2 * state, inner),
        "blk.0.ssm_dt.weight": (inner, rank),
        "blk.0.ssm_dt.bias": inner,
        "blk.0.ssm_a": (inner, state),
        "blk.0.ssm_d": inner,
        "blk.0.ssm_out.weight": (width, inner),
    }
    for name, shape in shapes.items():
        writer.add_tensor(name, np.zeros(shape, np.float32))


def main(source, folder):
    for fill, architecture in (gpt2, "gpt2"), (adapter, "gpt2"), (mamba, "mamba"):
        writer = gguf.GGUFWriter(Path(folder) / f"{fill.__name__}.gguf", architecture)
        fill(writer, Path(source))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
