"""Caches 400 MiB, then needs 700 MiB without that cache, and at last 1,300 MiB."""

import torch


def mebibytes(count):
    return torch.empty(count << 20, dtype=torch.uint8, device="cuda")


print(torch.cuda.mem_get_info()[1], torch.cuda.get_device_properties(0).total_memory)
weights = mebibytes(200)
mebibytes(400)
activations = mebibytes(500)
print("recovered", flush=True)
logits = torch.empty(600 << 20, dtype=torch.uint8, device="cuda")  # planted
