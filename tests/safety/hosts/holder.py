"""Real programs know nothing of devices, so a small library allocates inside them."""

import shutil

from support.harness import BUILD, LIBRARY, MiB, device, require

PROGRAMS = BUILD / "safety" / "hosts"
HOLDER = PROGRAMS / "libholder.so"


def installed(name):
    return require(shutil.which(name) or name, "hosts")


def check_tracked(report):
    assert device(report)["reserved"]["current"] == 6 * MiB
    assert report["exact"], report["notes"]


# The holder's constructor runs after ours, and before the program's own code.
TRACKING = (HOLDER, LIBRARY)
