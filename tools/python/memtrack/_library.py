"""The library's functions. Until it is in the process, each does nothing and gives -1."""

from __future__ import annotations

import ctypes
import json
import types
from typing import Any

Receiver = ctypes.CFUNCTYPE(None, ctypes.c_char_p)

_TEXT, _INT, _POINTER, _SIZE = ctypes.c_char_p, ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t
# The result, and then the parameters.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "scope_push": (None, _TEXT),
    "scope_pop": (None,),
    "step": (None,),
    "report": (None,),
    "stats": (_INT, _TEXT, _INT, _POINTER),
    "reset_peak": (None, _TEXT, _INT),
    "holders": (None, Receiver),
    "measure": (_POINTER,),
    "live": (None, _POINTER, Receiver),
    "position": (ctypes.c_uint64,),
    "kept": (None, ctypes.c_uint64, Receiver),
    "watch_peaks": (ctypes.c_bool, ctypes.c_uint64, ctypes.c_uint64),
    "watch_end": (_INT, _TEXT, _SIZE),
    "parse_size": (ctypes.c_int64, _TEXT),
    "name_file": (None, _TEXT, _TEXT),
    "hold_alerts": (None, _INT),
    "verdict": (None, Receiver),
    "report_to": (None, Receiver),
    "relax": (None, _INT),
    "adoption_failed": (None, _TEXT),
}

process = ctypes.CDLL(None)


library: Any = types.SimpleNamespace()


def _absent(*arguments: object) -> int:
    return -1


def bind() -> None:
    """All at once, since a look-up would run the job's audit hooks."""
    for name, (result, *parameters) in _SIGNATURES.items():
        function: Any = getattr(process, f"memtrack_{name}", _absent)
        if function is not _absent:
            function.restype, function.argtypes = result, parameters
        setattr(library, name, function)


bind()


def has(name: str) -> bool:
    return getattr(library, name) is not _absent


def active() -> bool:
    """Whether memtrack is tracking this process."""
    return has("stats")


def encode(name: str) -> bytes:
    """Spells out what a C string in UTF-8 cannot hold."""
    return name.replace("\0", "\\x00").encode("utf-8", "backslashreplace")


def ask_for_text(function: Any, *arguments: object) -> str:
    answers: list[bytes] = []
    function(*arguments, Receiver(answers.append))
    return answers[0].decode(errors="replace") if answers else ""


def ask(function: Any, *arguments: object) -> Any:
    """None if it has no answer."""
    return json.loads(ask_for_text(function, *arguments) or "null")
