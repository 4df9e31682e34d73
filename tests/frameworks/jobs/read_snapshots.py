"""Gives each snapshot to PyTorch's own reader, and prints what that makes of them as JSON."""

import json
import pickle
import sys
from pathlib import Path

from torch.cuda import _memory_viz as viz

results = []
for path in sys.argv[1:]:
    snapshot = pickle.loads(Path(path).read_bytes())
    results.append(
        {
            "stats": viz.segsum(snapshot),
            "folded": viz.memory(snapshot, format_flamegraph=str),
            "trace": viz.trace(snapshot),
            "pages": [len(viz.trace_plot(snapshot)), len(viz.segment_plot(snapshot))],
        }
    )
print(json.dumps(results))
