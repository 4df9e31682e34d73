"""Runs models without training them, and labels the tensors at the peak as label.py does.

What has none of the roles, such as a dataset, is labelled unknown. Each job lets go of everything
before it ends.
"""

import copy
import io
import json
import sys
import tempfile
import threading

import torch
from label import blocks_at_peak, see
from torch import nn

WIDTH, LAYERS = 1024, 4


def rows(count, *shape):
    return torch.empty(count, *shape, WIDTH, device="cuda")


def stack(**where):
    parts = ((nn.Linear(WIDTH, WIDTH, **where), nn.ReLU()) for _ in range(LAYERS))
    return nn.Sequential(*(layer for part in parts for layer in part))


def see_weights(*models):
    for model in models:
        see("weights", *model.parameters())


def generates(kind):
    import transformers

    sizes = {"hidden_size": 512, "intermediate_size": 1024, "num_attention_heads": 8}
    config = transformers.LlamaConfig(vocab_size=1024, num_hidden_layers=LAYERS, **sizes)
    with tempfile.TemporaryDirectory() as folder:
        transformers.LlamaForCausalLM(config).save_pretrained(folder)
        model = transformers.LlamaForCausalLM.from_pretrained(
            folder, device_map="cuda", use_kernels=False
        )
    see_weights(model)
    if kind == "static":
        cache = transformers.StaticCache(config=config, max_cache_len=512)
    else:
        cache = transformers.DynamicCache(config=config)

    def see_cache(*_):
        see("kv_cache", *(tensor for it in cache.layers for tensor in (it.keys, it.values)))

    model.register_forward_hook(see_cache)
    prompts = torch.randint(3, 1024, (16, 200)).cuda()
    model.generate(prompts, past_key_values=cache, max_new_tokens=12, disable_compile=True)
    return {"kv_cache": sum(it.keys.nbytes + it.values.nbytes for it in cache.layers)}


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.keys, self.values, self.out = (nn.Linear(WIDTH, WIDTH) for _ in range(3))

    def forward(self, x, past):
        keys, values = self.keys(x), self.values(x)
        if past:
            keys, values = torch.cat((past[0], keys), 1), torch.cat((past[1], values), 1)
        see("kv_cache", keys, values)
        return x + self.out((x @ keys.mT).softmax(-1) @ values), (keys, values)


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(WIDTH, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))

    def forward(self, tokens, pasts):
        x, presents = self.embed(tokens), []
        for block, past in zip(self.blocks, pasts):
            x, present = block(x, past)
            presents.append(present)
        return x, presents


def decodes(prompt):
    """No name says that there is a cache. With a long prompt, the peak has the prompt's own."""
    model = Decoder().cuda()
    see_weights(model)
    tokens, pasts = torch.zeros(64, int(prompt), dtype=torch.long).cuda(), [None] * LAYERS
    for _ in range(30):
        scores, pasts = model(tokens, pasts)
        tokens = scores[:, -1:].argmax(-1)


def decodes_afresh():
    """Its results grow with each call, but nothing is kept."""
    model = stack(device="cuda")
    see_weights(model)
    for length in range(1, 20):
        scores = model(rows(512 * length))
    return {"rows": len(scores)}


class Residual(nn.Module):
    def __init__(self, meet):
        super().__init__()
        self.layers, self.meet = stack(device="cuda"), meet

    def forward(self, x):
        for layer in self.layers:
            x = x + layer(x)
            self.meet()
        return x


def serves_on_threads():
    """The threads wait for each other, so that their calls always overlap."""
    model = Residual(threading.Barrier(4).wait)
    see_weights(model)

    @torch.no_grad()
    def serve():
        for _ in range(10):
            model(rows(4096)).softmax(-1)

    threads = [threading.Thread(target=serve) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


class Handmade(nn.Module):
    def __init__(self):
        super().__init__()
        self.parts = nn.ParameterList([nn.Parameter(torch.empty(WIDTH, WIDTH, device="cuda"))])

    def forward(self, x):
        return x @ self.parts[0]


class KVCache(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("keys", torch.zeros(2048, WIDTH))


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.cache_k = torch.zeros(2048, WIDTH).cuda()
        self.cache_v = torch.zeros(2048, WIDTH).cuda()


class MHATokenToKVPool:
    def _create_buffers(self):
        return [torch.zeros(2048, WIDTH, device="cuda") for _ in range(LAYERS)]


class Agent:
    def __init__(self):
        self.temperature = nn.Parameter(torch.zeros(1))
        self.replay = torch.zeros(4096, WIDTH, device="cuda")


def allocate_kv_caches():
    return [rows(2048) for _ in range(LAYERS)]


def evaluate_with_kv_cache(model):
    data = torch.empty(16384, WIDTH, device="cuda")
    see("unknown", data)
    return data, [model(part) for part in data.split(2048)]


def owns_all_sorts():
    teacher = stack(device="cuda")
    models = [Handmade(), copy.deepcopy(teacher), stack(device="meta").to_empty(device="cuda")]
    halved = stack(device="cuda").half()
    see_weights(teacher, halved, *models)

    with torch.device("cuda"):
        buffers = KVCache()
    attention, pools = Attention(), MHATokenToKVPool()._create_buffers() + allocate_kv_caches()
    see("kv_cache", buffers.keys, attention.cache_k, attention.cache_v, *pools)

    file = io.BytesIO()
    torch.save(teacher.state_dict(), file)
    file.seek(0)
    checkpoint, agent = torch.load(file, map_location="cuda"), Agent()
    data, predictions = evaluate_with_kv_cache(teacher)
    see("unknown", agent.replay, *checkpoint.values(), *predictions)
    for model in models * 3:
        batch = {name: rows(4096) for name in "abcd"}
        model(batch["a"]).softmax(-1)
    return {"rows": len(data)}


def collects():
    """Hooks concatenate what each layer gives, and the loop its results, beside a leak."""
    model, seen, leaked = stack(device="cuda"), {}, []

    def collect(layer, _, output):
        seen[layer] = torch.cat((seen.get(layer, output[:0]), output))
        see("unknown", seen[layer])

    for layer in model[1::2]:
        layer.register_forward_hook(collect)
    see_weights(model)
    results = rows(0)
    for _ in range(12):
        leaked.append(rows(1024))
        results = torch.cat((results, model(rows(1024))))
        see("unknown", results, leaked[-1])


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    torch.cuda.memory._record_memory_history(context=None)
    facts = globals()[sys.argv[1]](*sys.argv[2:]) or {}
    print(json.dumps({"labels": blocks_at_peak(0), **facts}))
