"""The C interface, shoal.h, through ctypes, which releases the GIL for each call."""

import ctypes
import os
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_int32, c_int64, c_void_p
from typing import Any, NoReturn, TypeVar

from . import _files
from ._errors import DeviceError, Error, UsageError

# The arguments of each function that returns a status: p is a pointer, i has 32 bits and l has 64.
SIGNATURES = {
    "set_language": "p",
    "table_create": "p",
    "table_open": "pp",
    "table_open_all": "plp",
    "table_view": "ipplp",
    "table_from_arrow": "pp",
    "table_add_numbers": "ppipl",
    "table_add_text": "ppplpl",
    "table_add_classes": "ppplpl",
    "table_add_times": "ppplpl",
    "table_rows": "pp",
    "table_names": "pp",
    "table_holds_text": "ppp",
    "table_numbers": "pppl",
    "table_text": "ppppl",
    "table_to_arrow": "pp",
    "report_text": "pp",
    "report_json": "pp",
    "report_warnings": "pp",
    "train": "ppppppp",
    "backtest": "pppppp",
    "model_load": "pp",
    "model_from_bytes": "plp",
    "model_save": "pp",
    "model_to_bytes": "ppp",
    "model_from_weights": "pplp",
    "model_weights": "ppppp",
    "model_with_weights": "ppplp",
    "model_predict": "ppppp",
    "model_forecast": "pppppp",
    "model_explain": "pppppp",
    "model_forecasts": "pp",
    "model_align": "ppppp",
    "model_evaluate": "pppp",
    "model_info": "ppp",
    "model_page": "ppp",
    "model_page_with_data": "pppp",
    "model_page_with_future": "ppppp",
    "convert": "pppp",
    "devices": "p",
    "merge": "plppp",
    "part_roles": "pppp",
    "part_ids": "pppp",
    "part_place": "pplpl",
    "part_plan": "pplpppp",
    "part_train": "pplppp",
    "part_join": "plpp",
    "stream_create": "ppp",
    "stream_inputs": "pp",
    "stream_outputs": "pp",
    "stream_step": "ppplpl",
    "stream_state": "ppp",
    "stream_restore": "ppl",
    "stream_reset": "p",
    "stream_warnings": "pp",
    "search_create": "llpip",
    "search_load": "ppp",
    "search_from_bytes": "plpp",
    "search_save": "pp",
    "search_to_bytes": "ppp",
    "search_sizes": "pppp",
    "search_ask": "pp",
    "search_weights": "ppp",
    "search_step": "pplpl",
    "search_reset": "ppl",
    "search_forward": "pplpl",
    "search_forward_each": "pplpl",
    "search_tell": "ppl",
    "search_generations": "pp",
    "search_best_loss": "pp",
    "search_best_model": "pp",
    "ctc_loss": "pppp",
    "ctc_loss_cuda": "pppplpp",
    "ctc_workspace_bytes": "pp",
    "ctc_greedy": "pppp",
    "ctc_align": "pppp",
    "ctc_beam_search": "pppp",
}
TYPES = {"float64": 0, "float32": 1, "int64": 2, "uint8": 3}
BOOLEANS = 4
INTERRUPTED = 5
_ERRORS: dict[int, type[Exception]] = {2: UsageError, 3: DeviceError, 4: MemoryError}

try:
    _library = ctypes.CDLL(str(_files.library()))
except OSError as error:
    raise ImportError(
        f"cannot load shoal's library: {error}. Install the package with pip, or name the "
        "libshoal.so of a build in SHOAL_LIBRARY"
    ) from error


def _function(name: str, signature: str, result: Any) -> Callable[..., Any]:
    function = _library[f"shoal_{name}"]
    kinds: dict[str, Any] = {"p": c_void_p, "i": c_int32, "l": c_int64}
    function.argtypes = [kinds[letter] for letter in signature]
    function.restype = result
    return function


FUNCTIONS = {name: _function(name, signature, c_int32) for name, signature in SIGNATURES.items()}
_FREES = {
    kind: _function(f"{kind}_free", "p", None)
    for kind in ("table", "model", "report", "stream", "search")
}
free = _function("free", "p", None)
_message = _function("message", "", c_char_p)
__version__: str = _function("version", "", c_char_p)().decode()


def check(status: int) -> None:
    if status != 0:
        raise _ERRORS.get(status, Error)(_message().decode(errors="replace"))


def call(name: str, *arguments: object) -> None:
    check(FUNCTIONS[name](*arguments))


call("set_language", b"python")


class Handle:
    """Owns one of the library's objects, once a call has filled in `out`."""

    def __init__(self, kind: str) -> None:
        self._free = _FREES[kind]
        self._as_parameter_ = c_void_p()
        self.out = byref(self._as_parameter_)

    def __bool__(self) -> bool:
        return bool(self._as_parameter_)

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "this object cannot be copied or pickled; a model, or a stream's state, can"
        )

    def __del__(self) -> None:
        self._free(self._as_parameter_)


def pointers(handles: "list[Handle]") -> tuple[object, int]:
    """An array of the handles, which must outlive it, and their count."""
    return (c_void_p * len(handles))(*(one._as_parameter_ for one in handles)), len(handles)


def get_handle(kind: str, name: str, *arguments: object) -> Handle:
    """Like the other get_ functions, it takes the result from the call's last argument."""
    handle = Handle(kind)
    call(name, *arguments, handle.out)
    return handle


_Number = TypeVar("_Number", int, float)


def get_number(
    kind: "type[ctypes._SimpleCData[_Number]]", name: str, *arguments: object
) -> _Number:
    number = kind()
    call(name, *arguments, byref(number))
    return number.value


def get_text(name: str, *arguments: object) -> str:
    text = c_char_p()
    call(name, *arguments, byref(text))
    try:
        return (text.value or b"").decode(errors="replace")
    finally:
        free(text)


def get_list(name: str, *arguments: object, then: tuple[object, ...] = ()) -> list[str]:
    """`then` are any arguments after the list."""
    texts = POINTER(c_char_p)()
    call(name, *arguments, byref(texts), *then)
    try:
        found: list[str] = []
        while (text := texts[len(found)]) is not None:
            found.append(text.decode(errors="replace"))
        return found
    finally:
        free(texts)


def get_bytes(name: str, *arguments: object, unit: int = 1) -> bytes:
    """From the last two arguments: the memory, and its count of values of `unit` bytes."""
    memory, count = c_void_p(), c_int64()
    call(name, *arguments, byref(memory), byref(count))
    try:
        return bytes((ctypes.c_char * (count.value * unit)).from_address(memory.value or 0))
    finally:
        free(memory)


def c_text(text: str | bytes) -> bytes:
    encoded = text.encode() if isinstance(text, str) else text
    if 0 in encoded:
        raise Error(f"the text {text!r} holds a NUL; remove it")
    return encoded


def c_path(path: "str | os.PathLike[str]") -> bytes:
    return c_text(os.fsencode(path))
