"""One of shoal's nets as a `Sequential`, whose parameters are in the order of its weights."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ._errors import Error

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "leaky-relu": nn.LeakyReLU,
    "elu": nn.ELU,
    "gelu": partial(nn.GELU, approximate="tanh"),
    "silu": nn.SiLU,
    "softplus": nn.Softplus,
    "tanh": nn.Tanh,
    "sigmoid": nn.Sigmoid,
}
_CELLS = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN}

Json = Mapping[str, Any]


class Outputs(nn.Module):
    """Opens the tuple that a recurrent layer returns, so that a `Sequential` can go on.

    It gives the outputs of every step, or with `final` the last output of each direction.
    """

    def __init__(self, final: bool = False, directions: int = 1) -> None:
        super().__init__()
        self.final, self.directions = final, directions

    def forward(self, result: tuple[Tensor, Any]) -> Tensor:
        if not self.final:
            return result[0]
        states = result[1][0] if isinstance(result[1], tuple) else result[1]
        return torch.cat([states[way] for way in range(-self.directions, 0)], -1)

    def extra_repr(self) -> str:
        return f"final=True, directions={self.directions}" if self.final else ""


class MoveAxis(nn.Module):
    """`torch.movedim` as a layer. Convolutions take channels first, and recurrent layers last."""

    def __init__(self, source: int, destination: int) -> None:
        super().__init__()
        self.source, self.destination = source, destination

    def forward(self, x: Tensor) -> Tensor:
        return x.movedim(self.source, self.destination)

    def extra_repr(self) -> str:
        return f"{self.source}, {self.destination}"


def _window(layer: Json, channels: int, filters: int) -> Iterator[nn.Module]:
    kind, size, stride, padding = (layer[key] for key in ("kind", "size", "stride", "before"))
    axes, ends = len(size), list(zip(layer["before"], layer["after"], strict=True))
    if padding != layer["after"]:
        if kind == "conv" and max(stride) == 1 and all(0 <= b - a <= 1 for a, b in ends):
            padding = "same"
        else:
            margins = tuple(margin for pair in ends[::-1] for margin in pair)
            yield getattr(nn, f"ConstantPad{axes}d")(margins, -math.inf if kind == "maxpool" else 0)
            padding = [0] * axes
    window = (tuple(size), tuple(stride), padding if padding == "same" else tuple(padding))
    if kind == "conv":
        yield getattr(nn, f"Conv{axes}d")(channels, filters, *window, tuple(layer["dilation"]))
    else:
        yield getattr(nn, f"{'Max' if kind == 'maxpool' else 'Avg'}Pool{axes}d")(*window)


def _cells(layer: Json, inputs: int, final: bool) -> Iterator[nn.Module]:
    if layer["kind"] not in _CELLS:
        raise Error(f"PyTorch has no layer like {layer['kind']}; use lstm, gru or rnn in the net")
    options: dict[str, Any] = {"batch_first": True, "bidirectional": layer["directions"] > 1}
    if layer["relu"]:
        options["nonlinearity"] = "relu"
    yield _CELLS[layer["kind"]](inputs, layer["units"], **options)
    yield Outputs(final, layer["directions"])


def _layers(layers: Sequence[Json], reach: str, shape: Sequence[int]) -> Iterator[nn.Module]:
    """`shape` follows a row, or a step, in the layout that shoal's own layer gives it."""
    on_steps = reach != "row"
    top = next((layer for layer in layers[::-1] if "directions" in layer), None)
    for layer in layers:
        kind = layer["kind"]
        if kind == "dense":
            if len(shape) > 1:
                yield nn.Flatten()
            yield nn.Linear(layer["inputs"], layer["outputs"])
            shape = [layer["outputs"]]
        elif kind == "layernorm":
            yield nn.LayerNorm(tuple(shape))
        elif kind == "dropout":
            yield nn.Dropout(float(f"{layer['share']:.7g}"))
        else:
            is_last, is_recurrent = layer["channels_last"], "directions" in layer
            channels = layer["in_shape"][-1 if is_last else 0]
            if is_last != is_recurrent:
                yield MoveAxis(-1, 1) if is_last else MoveAxis(1, -1)
            shape = [layer["outputs"]] if on_steps else layer["out_shape"]
            if is_recurrent:
                final = layer is top and reach == "sequence" if on_steps else len(shape) == 1
                yield from _cells(layer, channels, final)
            else:
                yield from _window(layer, channels, shape[0])
                if on_steps:
                    yield MoveAxis(1, -1)
        if layer["activation"] != "linear":
            yield ACTIVATIONS[layer["activation"]]()


def make_net(layers: Sequence[Json], reach: str, shape: Sequence[int]) -> nn.Sequential:
    """It leaves PyTorch's random numbers as they were. Its weights are still to be set."""
    with torch.random.fork_rng([]):
        return nn.Sequential(*_layers(layers, reach, shape))
