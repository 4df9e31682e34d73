"""Loads the library into a running process, and hands it on to the process's children."""

from __future__ import annotations

import atexit
import ctypes
import gc
import itertools
import os
import re
import sys
import threading
from typing import Any

from memtrack import _adoption, _ctypes_functions
from memtrack._library import active, bind

LIBRARY = "libmemtrack.so"
# The loader splits LD_PRELOAD at the first two, and expands the last.
UNFIT_FOR_PRELOAD = re.compile("[ :$]")

_lock = threading.Lock()
_kept_from_children: list[str] = []  # the library, if the pytest plugin has started it


class StartError(RuntimeError):
    """Tracking could not start. The process is as it was."""

    def __str__(self) -> str:
        return f"memtrack cannot start: {self.args[0]}"


def _find() -> str:
    """Beside this file once installed, or in the build folder of a checkout."""
    package = os.path.dirname(os.path.realpath(__file__))
    folders = [package, os.path.normpath(os.path.join(package, "../../../build"))]
    for folder in folders:
        if os.path.exists(path := os.path.join(folder, LIBRARY)):
            return path
    raise StartError(
        f"{LIBRARY} is neither in {folders[0]} nor in {folders[1]}; "
        "run make in the checkout, or install it with pip"
    )


def _load(path: str, functions: list[Any]) -> None:
    try:
        handle = ctypes.CDLL(path)
    except OSError as error:
        advice = (
            "; restart, and start it before importing other libraries"
            if "static TLS" in str(error)
            else ""
        )
        raise StartError(f"{error}{advice}") from None
    if not hasattr(handle, "memtrack_start"):
        raise StartError(f"{path} is older than this module; build or install it again")
    handle.memtrack_start.restype = ctypes.c_char_p
    places = _ctypes_functions.places_of(functions)
    if cause := handle.memtrack_start(places, ctypes.c_size_t(len(places))):
        raise StartError(cause.decode())
    bind()


def _link_to(path: str) -> str:
    import shutil
    import tempfile

    owner, parent = os.getpid(), tempfile.gettempdir()

    def remove() -> None:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)

    try:
        folder = tempfile.mkdtemp(
            "", "memtrack-", "/tmp" if UNFIT_FOR_PRELOAD.search(parent) else parent
        )
        atexit.register(remove)
        os.symlink(path, link := os.path.join(folder, LIBRARY))
    except OSError as error:
        raise StartError(
            f"LD_PRELOAD cannot hold the path {path}, and no link to it could be made: {error}"
        ) from None
    return link


def _preload_for_children(path: str) -> str:
    """Ours goes last, since a sanitizer's runtime prefers to be first."""
    others = re.split("[ :]+", os.environ.get("LD_PRELOAD", ""))
    # One that was set from inside this process had no effect on it, and two would count twice.
    others = [other for other in others if other and os.path.basename(other) != LIBRARY]
    return ":".join([*others, _link_to(path) if UNFIT_FOR_PRELOAD.search(path) else path])


def _instances_of(functions: list[type], tensors: list[type]) -> list[list[Any]]:
    """Those of each list of classes, from one pass over the heap."""
    classes = *functions, *tensors
    # Twice as slow, but before PyTorch 2.10 a tensor that C++ shares hides its class.
    if tensors and sys.modules["torch"].__version__ < "2.10":
        objects = gc.get_objects()
    else:
        objects = gc.get_referrers(*classes) if classes else []
    found = list(itertools.compress(objects, map(classes.__contains__, map(type, objects))))
    return [[each for each in found if type(each) in some] for some in (functions, tensors)]


def start_tracking(*, children: bool) -> None:
    with _lock:
        if active():
            if children and _kept_from_children:
                os.environ["LD_PRELOAD"] = _preload_for_children(_kept_from_children.pop())
            return
        path = _find()
        preload = _preload_for_children(path) if children else None
        functions, tensors = _instances_of(
            _ctypes_functions.classes_in_use(), _adoption.classes_to_find()
        )
        _load(path, functions)
        if preload:
            os.environ["LD_PRELOAD"] = preload
        else:
            _kept_from_children.append(path)
        _adoption.adopt(tensors)
