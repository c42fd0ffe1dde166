"""What each of PyTorch's functions adds to a chain of shoal's layers.

Each takes the chain, the ids of the function's input, the function's result, and then its other
arguments under PyTorch's names. It returns the ids of that result.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ._torch_chain import Chain, Layer, Unsupported

_Sizes = int | Sequence[int]


def _plain(values: Tensor | None, shape: Sequence[int] = (), absent: float = 0) -> Tensor:
    if values is None:
        return torch.full(tuple(shape), absent, dtype=torch.float32)
    return values.detach().to("cpu", torch.float32)


def _each(sizes: _Sizes, axes: int) -> list[int]:
    values = [sizes] if isinstance(sizes, int) else list(sizes)
    return values * (axes // len(values))


def _text(sizes: _Sizes, axes: int) -> str:
    return "x".join(map(str, _each(sizes, axes)))


def _require(name: str, value: object, only: object) -> None:
    if value != only:
        raise Unsupported(f"it has {name}={value!r}, and shoal's layer only {name}={only!r}")


def _linear(
    chain: Chain, ids: Tensor, _: Tensor, weight: Tensor, bias: Tensor | None = None
) -> Tensor:
    return chain.dense(ids, _plain(weight), _plain(bias, weight.shape[:1]))


def _conv(
    chain: Chain,
    ids: Tensor,
    result: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: _Sizes = 1,
    padding: _Sizes | str = 0,
    dilation: _Sizes = 1,
    groups: int = 1,
) -> Tensor:
    _require("groups", groups, 1)
    axes = weight.dim() - 2
    margin = padding.replace("valid", "0") if isinstance(padding, str) else _text(padding, axes)
    text = (
        f"conv:{len(weight)}:{_text(weight.shape[2:], axes)}:stride={_text(stride, axes)}"
        f":padding={margin}:dilation={_text(dilation, axes)}"
    )
    weights = [_plain(weight), _plain(bias, weight.shape[:1])]
    return chain.window(ids, text, result.shape[-axes:], weights)


def _pool(kind: str, chain: Chain, ids: Tensor, places: Sequence[int], *window: _Sizes) -> Tensor:
    """`window` is the size, the stride and the padding."""
    axes = len(places)
    slides = zip(ids.shape[-axes:], *(_each(one, axes) for one in window), strict=True)
    if [(length + 2 * pad - taps) // step + 1 for length, taps, step, pad in slides] != [*places]:
        _require("ceil_mode", True, False)
    size, stride, padding = (_text(one, axes) for one in window)
    return chain.window(ids, f"{kind}:{size}:stride={stride}:padding={padding}", places)


def _max_pool(
    axes: int,
    chain: Chain,
    ids: Tensor,
    result: Tensor,
    kernel_size: _Sizes,
    stride: _Sizes | None = None,
    padding: _Sizes = 0,
    dilation: _Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tensor:
    _require("dilation", max(_each(dilation, axes)), 1)
    window = (kernel_size, stride or kernel_size, padding)
    return _pool("maxpool", chain, ids, result.shape[-axes:], *window)


def _avg_pool(
    axes: int,
    chain: Chain,
    ids: Tensor,
    result: Tensor,
    kernel_size: _Sizes,
    stride: _Sizes | None = None,
    padding: _Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    _require("count_include_pad", count_include_pad or not any(_each(padding, axes)), True)
    _require("divisor_override", divisor_override, None)
    window = (kernel_size, stride or kernel_size, padding)
    return _pool("avgpool", chain, ids, result.shape[-axes:], *window)


def _adaptive_pool(
    kind: str, axes: int, chain: Chain, ids: Tensor, result: Tensor, *_: Any, **__: Any
) -> Tensor:
    pairs = list(zip(ids.shape[-axes:], result.shape[-axes:], strict=True))
    if any(length % count for length, count in pairs):
        raise Unsupported("its windows differ in size; use an output size that divides the input's")
    size = [length // count for length, count in pairs]
    return _pool(kind, chain, ids, result.shape[-axes:], size, size, 0)


def _reduce(
    kind: str, chain: Chain, ids: Tensor, result: Tensor, dim: _Sizes = (), keepdim: bool = False
) -> Tensor:
    """A mean or a maximum over all steps or pixels."""
    axes = sorted(axis % ids.dim() for axis in ([dim] if isinstance(dim, int) else dim))
    if not axes:
        raise Unsupported("it mixes the rows of a batch")
    turned = ids.movedim(axes, list(range(-len(axes), 0)))
    return chain.window(turned, f"{kind}:all", [1] * len(axes)).reshape(result.shape)


def _layer_norm(
    chain: Chain,
    ids: Tensor,
    _: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    _require("eps", eps, 1e-5)
    return chain.norm(ids, _plain(weight, normalized_shape, 1), _plain(bias, normalized_shape))


def _dropout(chain: Chain, ids: Tensor, _: Tensor, p: float = 0.5, *__: Any, **___: Any) -> Tensor:
    return chain.dropout(ids, p)


def _recurrent(
    cell: str,
    chain: Chain,
    ids: Tensor,
    result: Sequence[Tensor],
    start: Tensor | Sequence[Tensor],
    weights: Sequence[Tensor],
    has_biases: bool,
    count: int,
    dropout: float,
    _: bool,
    bidirectional: bool,
    batch_first: bool,
) -> tuple[Tensor, ...]:
    """`cell` has a place for its units. Only the top layer's outputs can be used further."""
    if any(state.any() for state in ([start] if isinstance(start, Tensor) else start)):
        raise Unsupported("it starts from a state of its own, and shoal's layer from zeros")
    ways, units, each = 1 + bidirectional, weights[1].shape[1], 4 if has_biases else 2
    if len(weights) != count * ways * each:
        _require("proj_size", units, 0)
    layers = []
    for level in range(count):
        if level > 0 and dropout > 0:
            layers.append(Layer(f"dropout:{dropout}"))
        layers.append(Layer("bi" * bidirectional + cell.format(units)))
        for way in range(level * ways, (level + 1) * ways):
            own = [_plain(part) for part in weights[way * each : (way + 1) * each]]
            layers[-1].weights += own + [_plain(None, own[0].shape[:1])] * (4 - each)
    out = chain.recurrent(ids if batch_first else ids.transpose(0, 1), layers, units, ways)
    states = [torch.full(state.shape, -1) for state in result[1:]]
    states[0][-ways] = out[:, -1, :units]
    if bidirectional:
        states[0][-1] = out[:, 0, units:]
    return (out if batch_first else out.transpose(0, 1), *states)


def _activation(name: str, **only: object) -> Callable[..., Tensor]:
    """`only` has its first arguments in order, each with the one value that shoal's form has."""

    def add(chain: Chain, ids: Tensor, _: Tensor, *given: object, **named: object) -> Tensor:
        for key, value in (dict(zip(only, given, strict=False)) | named).items():
            _require(key, value, only.get(key, value))
        return chain.activate(ids, name)

    return add


def _gelu(chain: Chain, ids: Tensor, _: Tensor, approximate: str = "none") -> Tensor:
    _require("approximate", approximate, "tanh")
    return chain.activate(ids, "gelu")


def _softmax(
    chain: Chain, ids: Tensor, _: Tensor, dim: int | None = None, *__: Any, **___: Any
) -> Tensor:
    if chain.softmax is not None or (1 if dim is None else dim % ids.dim()) != ids.dim() - 1:
        raise Unsupported("shoal has a softmax only once, over a classifier's outputs")
    chain.softmax = ids
    return ids


CALLS: dict[str, Callable[..., Any]] = {
    "linear": _linear,
    "layer_norm": _layer_norm,
    "dropout": _dropout,
    "lstm": partial(_recurrent, "lstm:{}"),
    "gru": partial(_recurrent, "gru:{}"),
    "rnn_tanh": partial(_recurrent, "rnn:{}"),
    "rnn_relu": partial(_recurrent, "rnn:{}:relu"),
    "mean": partial(_reduce, "avgpool"),
    "amax": partial(_reduce, "maxpool"),
    "leaky_relu": _activation("leaky-relu", negative_slope=0.01),
    "elu": _activation("elu", alpha=1),
    "softplus": _activation("softplus", beta=1, threshold=20),
    "gelu": _gelu,
    "softmax": _softmax,
    "log_softmax": _softmax,
    **{name: _activation(name) for name in ("relu", "silu", "tanh", "sigmoid")},
}
for _axes in (1, 2):
    CALLS |= {
        f"conv{_axes}d": _conv,
        f"max_pool{_axes}d": partial(_max_pool, _axes),
        f"avg_pool{_axes}d": partial(_avg_pool, _axes),
        f"adaptive_max_pool{_axes}d": partial(_adaptive_pool, "maxpool", _axes),
        f"adaptive_avg_pool{_axes}d": partial(_adaptive_pool, "avgpool", _axes),
    }
