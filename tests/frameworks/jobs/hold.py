"""Under torchrun: trains a little, holds an amount that depends on the rank, and waits."""

import argparse
import os
import signal

import torch
import train
from torch import distributed, nn

rank = int(os.environ["RANK"])
index = rank % torch.cuda.device_count()
torch.cuda.set_device(index)
distributed.init_process_group("gloo")
model = nn.parallel.DistributedDataParallel(train.LanguageModel([index]))
train.train(model, index, argparse.Namespace(steps=2, workers=0))


def spike():
    return torch.empty((600 + 100 * rank) << 20, dtype=torch.uint8, device=index)


def keep():
    return torch.empty((200 + 100 * rank) << 20, dtype=torch.uint8, device=index)


spike()
kept = keep()
train.print_counters([index], rank=rank)
signal.pause()
