"""PyTorch jobs. Each shows PyTorch's own counters when its work is done."""

import statistics
import sys
import time
import traceback

import moments
import torch
from moments import RAN_OUT, MiB, main, need
from torch import distributed, nn
from train import BATCH, LENGTH, VOCABULARY, LanguageModel


def show(**more):
    torch.cuda.synchronize()
    names = "memory_reserved", "max_memory_reserved", "memory_allocated", "max_memory_allocated"
    moments.show(**{name: getattr(torch.cuda, name)() for name in names}, **more)


def need_kernels():
    need(torch.full((4,), 3, device="cuda").sum().item() == 12, "kernels compute nothing here")


def stepper(model, inputs, targets):
    optimizer = torch.optim.AdamW(model.parameters())

    def step():
        nn.functional.cross_entropy(model(inputs).flatten(0, -2), targets.flatten()).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def transformer_step(wrap=lambda model: model):
    tokens = torch.randint(VOCABULARY, (BATCH, LENGTH), device="cuda")
    return stepper(wrap(LanguageModel([0])), tokens, tokens)


def repeat(step):
    for _ in range(12):
        step()
    show()


def transformer():
    repeat(transformer_step())


def convolution():
    need_kernels()
    torch.backends.cudnn.benchmark = True  # tries algorithms, and their workspaces
    layers = [nn.Conv2d(3, 64, 7, 2)]
    for width in 64, 128, 256:
        layers += [nn.BatchNorm2d(width), nn.ReLU(), nn.Conv2d(width, 2 * width, 3, 2)]
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 10))
    images = torch.randn(32, 3, 224, 224, device="cuda")
    repeat(stepper(model.cuda(), images, torch.randint(10, (32,), device="cuda")))


def compiled():
    need_kernels()
    layers = nn.Linear(512, 2048), nn.GELU(), nn.LayerNorm(2048), nn.Linear(2048, 512)
    model = torch.compile(nn.Sequential(*layers).cuda())
    inputs = torch.randn(4096, 512, device="cuda")
    repeat(stepper(model, inputs, torch.randint(512, (4096,), device="cuda")))


@torch.no_grad()
def graph():
    model = nn.Sequential(nn.Linear(1024, 4096), nn.GELU(), nn.Linear(4096, 1024)).cuda()
    inputs, captured = torch.randn(2048, 1024, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        model(inputs)
    with torch.cuda.graph(captured, stream=stream):
        model(inputs)
    repeat(captured.replay)


def nccl():
    """One rank, which is all that one card allows."""
    need_kernels()
    distributed.init_process_group("nccl", store=distributed.HashStore(), rank=0, world_size=1)
    repeat(transformer_step(nn.parallel.DistributedDataParallel))
    distributed.destroy_process_group()


def generate():
    need_kernels()
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 512, "intermediate_size": 1536, "num_attention_heads": 8}
    model = LlamaForCausalLM(LlamaConfig(**sizes, num_hidden_layers=4)).cuda()
    prompts = torch.randint(3, 1000, (8, 64), device="cuda")
    model.generate(prompts, min_new_tokens=64, max_new_tokens=64, pad_token_id=0)
    show()


def ask_for_more_than_the_card():
    size = 2 * torch.cuda.mem_get_info()[1] // MiB * MiB
    print(f'{{"asked": {size}}}', flush=True)
    torch.empty(size, dtype=torch.uint8, device="cuda")


def caught():
    step = transformer_step()
    step()
    try:
        ask_for_more_than_the_card()
    except torch.OutOfMemoryError:
        repeat(step)


def keep(mebibytes):
    kept = []
    try:
        for _ in range(int(mebibytes) // 256):
            kept.append(torch.empty(256 * MiB, dtype=torch.uint8, device="cuda"))
    finally:
        show()


def one_tensor():
    torch.ones(1, device="cuda")
    show()


def timed():
    step, times = transformer_step(), []
    for _ in range(25):
        began = time.perf_counter()
        for _ in range(10):
            step()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - began) / 10)
    print(f'{{"step": {statistics.median(times[5:])}}}')


if __name__ == "__main__":
    try:
        main(
            *(transformer, convolution, compiled, graph, nccl, generate),
            *(caught, keep, one_tensor, timed),
        )
    except RuntimeError as error:  # a status of its own, apart from other errors'
        traceback.print_exc()
        sys.exit(RAN_OUT if "out of memory" in str(error) else 1)
