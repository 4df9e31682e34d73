"""Lets PyTorch's autograd thread finish before the interpreter does.

It takes the GIL to drop a backward pass that has just ended. If Python is finalizing by then, the
process aborts with "terminate called without an active exception", with or without memtrack.
"""

import atexit
import sys
import time


@atexit.register
def yield_to_autograd():
    if "torch" in sys.modules:
        time.sleep(0.1)
