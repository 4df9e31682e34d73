"""Trains a model, and labels the tensors at the peak by asking PyTorch's own objects.

PyTorch's memory history gives each block's life. An object that is seen to hold an address at some
time labels the block that was there then; a block that no object claims is a temporary.
"""

import argparse
import bisect
import json
import os
import tempfile
import time
from collections import defaultdict

import torch
from torch import distributed, nn
from train import BATCH, LENGTH, VOCABULARY, LanguageModel

RANKING = ["temporaries", "unknown", "kv_cache", "activations", "optimizer", "gradients", "weights"]
sightings = []


def see(role, *tensors):
    for tensor in tensors:
        tensor = getattr(tensor, "_local_tensor", tensor)
        if isinstance(tensor, torch.Tensor) and tensor.is_cuda:
            sightings.append((time.time_ns() // 1000, tensor.untyped_storage().data_ptr(), role))


def see_state(model, optimizer):
    see("weights", *model.parameters(), *model.buffers())
    see("gradients", *(weight.grad for weight in model.parameters()))
    see("optimizer", *(value for state in optimizer.state.values() for value in state.values()))


def saving():
    """Sees what the graph saves, and what checkpointing saves when it recomputes."""

    def pack(tensor):
        see("activations", tensor)
        return tensor.detach()

    return torch.autograd.graph.saved_tensors_hooks(pack, lambda tensor: tensor)


def watch_recomputation():
    from torch.utils.checkpoint import _recomputation_hook

    start = _recomputation_hook.__init__

    def watched(self, *arguments):
        start(self, *arguments)
        pack = self.pack_hook
        self.pack_hook = lambda tensor: (see("activations", tensor), pack(tensor))[1]

    _recomputation_hook.__init__ = watched


def blocks_at_peak(device):
    lives, live, total, peak = defaultdict(list), {}, 0, (0, {})
    for event in torch.cuda.memory._snapshot()["device_traces"][device]:
        if event["action"] == "alloc":
            life = {"born": event["time_us"], "size": event["size"], "role": "temporaries"}
            lives[event["addr"]].append(life)
            live[event["addr"]] = life
            total += event["size"]
            peak = (total, dict(live)) if total > peak[0] else peak
        elif event["action"] == "free_requested":
            total -= live.pop(event["addr"])["size"]
    for when, address, role in sightings:
        index = bisect.bisect_right([life["born"] for life in lives[address]], when) - 1
        if index >= 0:
            life = lives[address][index]
            life["role"] = max(life["role"], role, key=RANKING.index)
    return {hex(address): life["role"] for address, life in peak[1].items()}


def loop(model, options):
    optimizer = torch.optim.AdamW(model.parameters(), fused=options.fused)
    for _ in range(options.steps):
        for _ in range(options.accumulate):
            tokens = torch.randint(VOCABULARY, (options.batch, LENGTH)).cuda()
            with saving():
                loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
            loss.backward()
        optimizer.step()
        see_state(model, optimizer)
        optimizer.zero_grad()


def plain(options):
    loop(LanguageModel([0]), options)


def ddp(options):
    from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import allreduce_hook

    def reduce(group, bucket):
        see("gradients", bucket.buffer())
        return allreduce_hook(group, bucket)

    distributed.init_process_group("gloo", rank=0, world_size=1, store=distributed.HashStore())
    model = nn.parallel.DistributedDataParallel(
        LanguageModel([0]), gradient_as_bucket_view=options.views
    )
    model.register_comm_hook(None, reduce)
    loop(model, options)


def fsdp2(options):
    from torch.distributed.fsdp import fully_shard
    from torch.testing._internal.distributed.fake_pg import FakeStore

    distributed.init_process_group("fake", rank=0, world_size=2, store=FakeStore())
    mesh = distributed.init_device_mesh("cuda", (2,))
    model = LanguageModel([0])
    for part in (*model.layers, model):
        fully_shard(part, mesh=mesh)

    def see_gathered(module, *_):
        see("weights", *module.parameters(recurse=False))
        for weight in module.parameters(recurse=False):
            if weight.requires_grad and not weight._post_accumulate_grad_hooks:
                weight.register_post_accumulate_grad_hook(lambda it: see("gradients", it.grad))

    def see_again(module, *_):
        see("weights", *module.parameters())

    for module in model.modules():
        if list(module.parameters(recurse=False)):
            module.register_forward_pre_hook(see_gathered)
    for layer in model.layers:
        layer.linear2.weight.register_hook(lambda _, layer=layer: see_again(layer))
    loop(model, options)


def trainer(options):
    import transformers

    class Watcher(transformers.TrainerCallback):
        def on_optimizer_step(self, *_, model, optimizer, **__):
            see_state(model, optimizer)

    class Trainer(transformers.Trainer):
        def compute_loss(self, *arguments, **named):
            with saving():
                return super().compute_loss(*arguments, **named)

    watch_recomputation()
    sizes = {"hidden_size": 512, "intermediate_size": 1536, "num_attention_heads": 8}
    config = transformers.LlamaConfig(vocab_size=4096, num_hidden_layers=4, **sizes)
    tokens = list(range(512))
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            max_steps=options.steps,
            per_device_train_batch_size=options.batch,
            gradient_accumulation_steps=options.accumulate,
            gradient_checkpointing=options.checkpoint,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        text = [{"input_ids": tokens, "labels": tokens}] * 1024
        model = transformers.LlamaForCausalLM(config)
        Trainer(model, arguments, train_dataset=text, callbacks=[Watcher()]).train()


def main():
    jobs = {job.__name__: job for job in (plain, ddp, fsdp2, trainer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--batch", type=int, default=BATCH)
    parser.add_argument("--accumulate", type=int, default=1)
    for switch in ("--fused", "--views", "--checkpoint"):
        parser.add_argument(switch, action="store_true")
    options = parser.parse_args()

    torch.cuda.memory._record_memory_history(context=None)
    jobs[options.job](options)
    print(json.dumps({"pid": os.getpid(), "labels": blocks_at_peak(0)}), flush=True)
    if distributed.is_initialized():
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
