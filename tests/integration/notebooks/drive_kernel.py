"""Runs the cells in a JSON file on a real kernel, and prints each one's outputs as JSON."""

import json
import sys
from pathlib import Path

from jupyter_client.manager import start_new_kernel

KINDS = {"stream", "display_data", "execute_result", "error"}

manager, client = start_new_kernel(kernel_name="test", startup_timeout=120)
results = []
try:
    for cell in json.loads(Path(sys.argv[1]).read_text()):
        messages = []
        reply = client.execute_interactive(
            cell, output_hook=messages.append, timeout=200, stop_on_error=False
        )
        outputs = [
            {"kind": m["msg_type"], **m["content"]} for m in messages if m["msg_type"] in KINDS
        ]
        results.append({**reply["content"], "outputs": outputs})
finally:
    client.stop_channels()
    manager.shutdown_kernel()
print(json.dumps(results))
