"""Stands in for torchrun, srun or mpirun, as its first argument says: starts two ranks."""

import os
import subprocess
import sys

RANK = {"torchrun": "RANK", "srun": "SLURM_PROCID", "mpirun": "OMPI_COMM_WORLD_RANK"}

name, *words = sys.argv[1:]
variables = dict(os.environ)
while words[0].startswith("-"):
    option, value, *words = words
    assert option in {"torchrun": ["--nproc-per-node"], "mpirun": ["-np", "-x"]}[name], option
    if option == "-x":
        variables.update([value.split("=", 1)])
if name == "torchrun":
    words.insert(0, "python")
ranks = [subprocess.Popen(words, env={**variables, RANK[name]: rank}) for rank in "01"]
sys.exit(any([rank.wait() for rank in ranks]))
