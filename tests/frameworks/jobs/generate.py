"""Generates text with a Llama of random weights.

Arguments: a cache (dynamic or static), then any of "sample" and "eager" (which does not compile).
Prints the tokens made, and the bytes of the weights and of a full cache.
"""

import json
import sys

import torch
from transformers import AutoModelForCausalLM, LlamaConfig

BATCH, PROMPT, NEW = 16, 480, 32
LAYERS, WIDTH = 4, 2048

config = LlamaConfig(
    hidden_size=WIDTH, intermediate_size=4 * WIDTH, num_hidden_layers=LAYERS, num_attention_heads=16
)
with torch.device("cuda"):
    model = AutoModelForCausalLM.from_config(config, dtype=torch.float16).eval()
prompts = torch.randint(3, config.vocab_size, (BATCH, PROMPT)).cuda()
tokens = model.generate(
    prompts,
    attention_mask=torch.ones_like(prompts),
    max_new_tokens=NEW,
    cache_implementation=sys.argv[1],
    do_sample="sample" in sys.argv,
    disable_compile="eager" in sys.argv,
)
result = {
    "new_tokens": tokens.shape[1] - PROMPT,
    "weights": sum(weight.nbytes for weight in model.parameters()),
    # Keys and values of two bytes each. The last token is never fed to the model.
    "kv_cache": 2 * 2 * LAYERS * BATCH * (PROMPT + NEW - 1) * WIDTH,
}
print(json.dumps(result))
