"""The functions of cephtrace.h that the module calls. They pass only numbers, text and a handle."""

import ctypes
import os
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any, Callable, Optional

SONAME = "libcephtrace.so.1"
EVENTS, FOLLOW, PAUSES, HOST_SAMPLES, BACKGROUND = 1, 2, 4, 8, 16
FAILED, END, ROW, PAUSE = -1, 0, 1, 2

Handle = Optional[int]


def _load() -> ctypes.CDLL:
    """`make install` puts a link to the library in this folder."""
    beside = os.path.join(os.path.dirname(os.path.abspath(__file__)), SONAME)
    try:
        return ctypes.CDLL(beside if os.path.exists(beside) else SONAME)
    except OSError as error:
        raise ImportError(f"the module cephtrace needs libcephtrace: {error}") from None


_library = _load()


def _function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *parameters)((f"cephtrace_{name}", _library))


version: Callable[[], bytes] = _function("version", c_char_p)
open: Callable[["ctypes.Array[c_char_p]", int, int], Handle] = _function(
    "open", c_void_p, POINTER(c_char_p), c_size_t, c_uint)
close: Callable[[Handle], None] = _function("close", None, c_void_p)
error: Callable[[Handle], Optional[bytes]] = _function("error", c_char_p, c_void_p)
seek: Callable[[Handle, int, int], bool] = _function("seek", c_bool, c_void_p, c_uint64, c_uint64)
next: Callable[[Handle], int] = _function("next", c_int, c_void_p)
row_json: Callable[[Handle], Optional[bytes]] = _function("row_json", c_char_p, c_void_p)
problems: Callable[[Handle], int] = _function("problems", c_uint, c_void_p)
lost: Callable[[Handle], int] = _function("lost", c_uint64, c_void_p)
warnings: Callable[[Handle], bytes] = _function("warnings", c_char_p, c_void_p)
