"""Runs a PyTorch module once, and follows what it does with its input."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import torch
from torch import Tensor, nn

from ._errors import UsageError
from ._torch_calls import CALLS
from ._torch_chain import Chain, Layer, Unsupported

# PyTorch's functions by name, without any underscores at either end. `get` reads an attribute.
_MOVES = {"view", "reshape", "flatten", "unflatten", "squeeze", "unsqueeze", "getitem", "get"}
_MOVES |= {"permute", "transpose", "swapaxes", "movedim", "select", "narrow", "cat", "concat"}
_COPIES = {"contiguous", "clone", "detach", "to", "type_as", "float", "double", "cpu", "cuda"}
_IGNORE_VALUES = {"size", "dim", "len", "numel", "stride", "repr", "new_zeros", "zeros_like"}
_IGNORE_VALUES |= {"is_floating_point", "is_complex", "is_contiguous"}


def refuse(where: str, reason: object) -> NoReturn:
    raise UsageError(f"cannot import {where}: {reason}") from None


def describe(name: str, module: nn.Module) -> str:
    return f"the {type(module).__name__} at {name!r}" if name else f"this {type(module).__name__}"


class _Traced(Tensor):
    """A tensor that follows from the input. PyTorch hands every call on it to its trace."""

    trace: "Trace"
    plain: Tensor
    ids: Tensor

    @classmethod
    def __torch_function__(
        cls,
        function: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        return next(_traced_in([args, *kwargs.values()])).trace.call(function, args, kwargs)


def _traced_in(value: Any) -> Iterator[_Traced]:
    if isinstance(value, _Traced):
        yield value
    elif isinstance(value, list | tuple):
        for one in value:
            yield from _traced_in(one)


def _plain(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return value.plain if isinstance(value, _Traced) else value


def _ids(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_ids(one) for one in value]
    if not isinstance(value, _Traced):
        raise Unsupported("it works on values that do not come from the module's input")
    return value.ids.contiguous()


class Trace:
    """Adds to a chain each layer that the input goes through."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._running: list[str] = []

    def run(self, module: nn.Module, steps: Sequence[nn.Module], x: Tensor, ids: Tensor) -> Layer:
        """Takes `x` through `steps`, which stand for `module`. Returns the output layer."""
        self._running = [describe("", module)]
        x = self._follow(x, ids)
        with self._watching(module), torch.no_grad():
            for step in steps:
                x = step(x)
        if not isinstance(x, _Traced):
            refuse(self._running[0], "it must return one tensor that follows from its input")
        try:
            return self._chain.close(x.ids)
        except Unsupported as reason:
            refuse(f"the output of {self._running[0]}", reason)

    def call(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        try:
            return self._call(function, args, kwargs)
        except Unsupported as reason:
            refuse(self._running[-1], reason)

    def _call(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        name = function.__name__.strip("_")
        if not any(name in known for known in (CALLS, _MOVES, _COPIES, _IGNORE_VALUES)):
            remedy = "; use amax, which gives the values alone" if name == "max" else ""
            raise Unsupported(f"it calls {name}, for which shoal has no layer{remedy}")
        named = {key: _plain(value) for key, value in kwargs.items() if key != "input"}
        first, rest = (args[0], _plain(args[1:])) if args else (kwargs["input"], ())
        result = function(_plain(first), *rest, **named)
        is_attribute = name == "get" and not isinstance(result, Tensor)
        is_constant = name in _COPIES and not isinstance(first, _Traced)
        if name in _IGNORE_VALUES or is_attribute or is_constant:
            return result
        if name in CALLS:
            if any(True for _ in _traced_in([args[1:], [kwargs[key] for key in named]])):
                raise Unsupported("its weights or its first state depend on the input")
            ids = CALLS[name](self._chain, _ids(first), result, *rest, **named)
        elif isinstance(result, Tensor) and result.is_floating_point():
            ids = _ids(first) if name in _COPIES else function(_ids(first), *rest, **named)
        else:
            raise Unsupported(f"it calls {name} to get other values than floats in a tensor")
        if name in CALLS and result is first.plain:  # It worked in place.
            first.ids = ids
        if isinstance(result, Tensor):
            return self._follow(result, ids)
        return tuple(map(self._follow, result, ids))

    def _follow(self, plain: Tensor, ids: Tensor) -> Tensor:
        traced = plain.as_subclass(_Traced)
        traced.trace, traced.plain, traced.ids = self, plain, ids
        return traced

    @contextlib.contextmanager
    def _watching(self, module: nn.Module) -> Iterator[None]:
        """Keeps the module in evaluation mode, and notes which of its parts is running."""

        def leave(*_: object) -> None:
            self._running.pop()

        with contextlib.ExitStack() as undo:
            for name, part in module.named_modules():
                where = describe(name, part)
                enter = part.register_forward_pre_hook(lambda *_, w=where: self._running.append(w))
                undo.callback(enter.remove)
                undo.callback(part.register_forward_hook(leave).remove)
                undo.callback(setattr, part, "training", part.training)
                part.training = False
            yield
