"""`start_late.py TENSORS` prints how long it takes to import and start memtrack, in a process that
has Transformers loaded and so many tensors; with -1, before anything else."""

import json
import sys
import time

count = int(sys.argv[1])
if count >= 0:
    import torch
    from transformers import AutoModelForCausalLM, Trainer  # noqa: F401

    if torch.cuda.is_available():
        tensors = [
            torch.empty(4 << 20 if i % 10 == 0 else 1024, dtype=torch.uint8, device="cuda")
            for i in range(count)
        ]

began = time.perf_counter()
import memtrack  # noqa: E402

memtrack.start()
taken = time.perf_counter() - began
if count > 0:
    assert memtrack.stats().allocated == torch.cuda.memory_allocated() > 0
print(json.dumps({"ms": taken * 1000}))
