"""Holds memory while a child, which knows the GPU by another ordinal, runs out of it."""

import os
import subprocess
import sys
from pathlib import Path

import torch
from train import print_counters

spike = torch.empty(900 << 20, dtype=torch.uint8, device=1)
del spike
torch.cuda.empty_cache()
kept = torch.empty(301 << 20, dtype=torch.uint8, device=1)
print_counters([1])
child = [sys.executable, Path(__file__).with_name("ask_too_much.py")]
subprocess.run(child, env={**os.environ, "CUDA_VISIBLE_DEVICES": "1"}, check=True)
later = torch.empty(700 << 20, dtype=torch.uint8, device=1)
