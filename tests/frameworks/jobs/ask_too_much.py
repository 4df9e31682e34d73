"""Asks PyTorch for more than the device has, catches the error, and goes on."""

import torch
from train import print_counters

kept = torch.empty(100 << 20, dtype=torch.uint8, device="cuda")
before = torch.cuda.max_memory_reserved()
try:
    torch.empty(torch.cuda.mem_get_info()[1] + (1 << 20), dtype=torch.uint8, device="cuda")
except torch.OutOfMemoryError:
    print_counters([0], peak_before=before)
