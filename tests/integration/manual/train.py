"""Stands for the manual's train.py. STORY holds its steps, which are those of launch/job.py."""

import os
import runpy
import sys

ranks = (os.environ.get(name) for name in ("RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"))
rank = int(next(filter(None, ranks), 0))
steps = os.environ["STORY"].format(rank=rank, batch=32 + 96 * rank).split()
if steps[0].startswith("/"):  # a program of its own
    os.execv(steps[0], steps)
sys.argv[1:] = steps
runpy.run_path(os.path.join(os.path.dirname(os.path.realpath(__file__)), "../run_command/job.py"))
