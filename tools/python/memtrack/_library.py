"""The library's functions. Until it is in the process, each does nothing and gives -1."""

from __future__ import annotations

import ctypes
import json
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


class _Functions:
    def __getattr__(self, name: str) -> Any:
        if name not in _SIGNATURES:
            raise AttributeError(name)
        function = getattr(process, f"memtrack_{name}", None)
        if function is None:
            function = lambda *arguments: -1  # noqa: E731
        else:
            function.restype, *function.argtypes = _SIGNATURES[name]
        setattr(self, name, function)
        return function


library = _Functions()


def bind_again() -> None:
    vars(library).clear()


def has(name: str) -> bool:
    return hasattr(process, f"memtrack_{name}")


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
