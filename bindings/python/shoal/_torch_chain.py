"""Builds shoal's chain of layers from what a PyTorch module does to a batch.

Each value in the module has an *id*, which says which of shoal's values it is: the layer that gave
it, its row and its unit. Reshaping, transposing and slicing move ids as they move values. So when a
layer is given a tensor, the tensor's ids say how that layer is wired to the one before.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn

import torch
from torch import Tensor

_STAGE, _ROW = 48, 32  # The bits at which those parts of an id begin.
_MOST_COPIED = 4096
"""The units of a dense layer that only passes values on. It has the square of that in weights."""
NEEDS_SHAPE = "give the shape of one row, such as shape=(1, 28, 28) or shape=(steps, inputs)"


class Unsupported(Exception):
    """Its text says why a layer cannot be one of shoal's."""


@dataclass
class Layer:
    text: str  # As the option `net` spells it, without any activation.
    weights: list[Tensor] = field(default_factory=list)
    activation: str | None = None  # None for a kind that takes none.
    is_copy: bool = False  # It only passes values on.

    def __str__(self) -> str:
        return f"{self.text}:{self.activation}" if self.activation else self.text


def _refuse_order() -> NoReturn:
    raise Unsupported("it takes the values before it in an order that shoal's layer cannot")


def _same_set(a: Tensor, b: Tensor) -> bool:
    return bool(torch.equal(a.flatten().sort().values, b.flatten().sort().values))


class Chain:
    """Each method that adds a layer takes the ids of its input, and returns those of its output.

    In a series, the rows are steps. Otherwise each row is a whole input, such as an image.
    """

    def __init__(self, shape: Sequence[int], is_series: bool) -> None:
        self.layers: list[Layer] = []
        self.is_series = is_series
        self._given_shape = tuple(shape)
        self.units = math.prod(shape)  # Of the latest layer.
        # The first layer that looks at the inputs' layout settles these two.
        self.shape: tuple[int, ...] | None = (self.units,) if is_series else None
        self.channels_last = False
        self.volume: Tensor | None = None  # The latest units as channels x places, if they are so.
        self.final: Tensor | None = None  # Those that a recurrent layer gives a dense one.
        self.softmax: Tensor | None = None  # The ids that went into one.
        self.classifies = False  # Whether that ended the module.
        self._stage = 0

    def give(self, rows: Tensor, units: Tensor) -> Tensor:
        """New ids, which make all earlier ones void."""
        self._stage += 1
        return (self._stage << _STAGE) + (rows << _ROW) + units

    def dense(self, ids: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if found := self._pattern(ids, 1):
            self._add_dense(*self._columns(found[1]), weight, bias)
            return self.give(found[0], torch.arange(len(weight)))
        # On each step or pixel, it is a convolution of one tap.
        batch, axes = self._batch_axis(ids), ids.dim() - 2
        turned = ids.movedim(batch, 0).movedim(-1, 1)
        taps = weight.reshape(*weight.shape, *[1] * axes)
        out = self.window(turned, f"conv:{len(weight)}:1", turned.shape[2:], [taps, bias])
        return out.movedim(1, -1).movedim(0, batch)

    def window(
        self, ids: Tensor, text: str, places: Sequence[int], weights: Sequence[Tensor] = ()
    ) -> Tensor:
        """A convolution, or with no weights a pooling, whose output has those `places`."""
        rows = self._enter(ids, len(places))
        self.layers.append(Layer(text, list(weights), "linear" if weights else None))
        channels = len(weights[0]) if weights else ids.shape[1]
        self.units = channels * math.prod(places)
        self.volume = torch.arange(self.units).reshape(channels, *places)
        return self.give(rows, self.volume)

    def recurrent(self, ids: Tensor, layers: Sequence[Layer], units: int, ways: int) -> Tensor:
        """From batch x steps x inputs to batch x steps x outputs."""
        steps, width = ids.shape[1], units * ways
        if self.is_series:
            if ways > 1:
                raise Unsupported(f"it runs both ways, so it needs whole windows; {NEEDS_SHAPE}")
            rows, pattern = self._pattern(ids, 1) or _refuse_order()
            in_order = torch.equal(rows.flatten(), torch.arange(steps))
            if not in_order or not torch.equal(pattern, torch.arange(self.units)):
                _refuse_order()
            out = torch.arange(width)
        else:
            rows = self._enter(ids.transpose(1, 2), 1)
            out = torch.arange(steps * width).reshape(steps, width)
            self.volume, self.final = out.T, torch.cat([out[-1, :units], out[0, units:]])
        self.layers += layers
        self.units = out.numel()
        return self.give(rows, out)

    def norm(self, ids: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
        found = self._pattern(ids, gain.dim())
        if found and self.final is not None and _same_set(found[1], self.final):
            units, self.units = self._columns(found[1])
        elif found and _same_set(found[1], torch.arange(self.units)):
            units = found[1]
            self.final = None if self.final is None else self.final[:0]  # Every step now counts.
        else:
            raise Unsupported("it normalises a part of a row, and shoal's layer all of it")
        order = units.flatten().argsort()
        weights = [gain.flatten()[order], bias.flatten()[order]]
        self.layers.append(Layer("layernorm", weights, "linear"))
        return self.give(found[0], units)

    def dropout(self, ids: Tensor, share: float) -> Tensor:
        rows, units = self._split(ids)
        if share > 0:
            self.layers.append(Layer(f"dropout:{share}"))
        return self.give(rows, units)

    def activate(self, ids: Tensor, name: str) -> Tensor:
        """It joins the layer before if it can. Else it gets one that passes its values on."""
        rows, units = self._split(ids)
        passes = ("dropout",) if name in ("gelu", "silu") else ("dropout", "maxpool")
        before = next((one for one in self.layers[::-1] if not one.text.startswith(passes)), None)
        if before is None or before.activation != "linear":
            if self.volume is None or self._are_final(units):
                units, count = self._columns(units)
                self._add_copy(torch.arange(count), count)
            else:
                units, channels = self._places_in(self.volume, units), len(self.volume)
                weights = [torch.eye(channels), torch.zeros(channels)]
                self.layers.append(Layer(f"conv:{channels}:1", weights))
                self.volume, self.final = torch.arange(self.units).reshape(self.volume.shape), None
            before = self.layers[-1]
        before.activation = name
        return self.give(rows, units)

    def close(self, ids: Tensor) -> Layer:
        """Takes the module's output, and returns the linear layer that gives it."""
        softmax, self.softmax = self.softmax, None
        self.classifies = softmax is not None
        if softmax is not None and not (torch.equal(softmax, ids) and self._pattern(ids, 1)):
            raise Unsupported("a softmax must come last, and cover all of the module's outputs")
        if not self.is_series:
            ids = ids.movedim(self._batch_axis(ids), 0)
            ids = ids.reshape(len(ids), -1)
        _, units = self._pattern(ids, 1) or _refuse_order()
        last = self.layers[-1] if self.layers else None
        if last is None or not last.text.isdigit() or last.activation != "linear":
            self._add_copy(*self._columns(units))
            return self.layers.pop()
        return Layer(str(len(units)), [part[units] for part in self.layers.pop().weights])

    def _split(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Into rows and units."""
        if self.softmax is not None:
            raise Unsupported("it follows a softmax, which shoal has only at the end")
        if (ids >> _STAGE != self._stage).any():
            raise Unsupported(
                "it takes other values than the output of the layer before it, and shoal's layers "
                "form one chain"
            )
        return (ids & (1 << _STAGE) - 1) >> _ROW, ids & (1 << _ROW) - 1

    def _pattern(self, ids: Tensor, axes: int) -> tuple[Tensor, Tensor] | None:
        """The rows and the units, if the last axes hold the same units of one row everywhere."""
        rows, units = self._split(ids)
        firsts, pattern = rows[(..., *[slice(1)] * axes)], units[(0,) * (ids.dim() - axes)]
        return (firsts, pattern) if (rows == firsts).all() and (units == pattern).all() else None

    def _batch_axis(self, ids: Tensor) -> int:
        rows, _ = self._split(ids)
        axes = [axis for axis in range(ids.dim()) if (rows != rows.narrow(axis, 0, 1)).any()]
        return axes[0] if len(axes) == 1 else _refuse_order()

    def _enter(self, ids: Tensor, axes: int) -> Tensor:
        """Returns the rows of batch x channels x places, which must be all of the latest units."""
        if self.is_series:
            raise Unsupported(f"it looks across steps, so it needs whole windows; {NEEDS_SHAPE}")
        if ids.dim() != axes + 2 or axes not in (1, 2):
            raise Unsupported("it needs a batch of channels, each with one axis or two")
        rows, units = self._pattern(ids, axes + 1) or _refuse_order()
        if self.shape is None and units.numel() == self.units:
            plain = torch.arange(self.units)
            self.channels_last = not torch.equal(units.flatten(), plain)
            self.shape = tuple((units.movedim(0, -1) if self.channels_last else units).shape)
            volume = plain.reshape(self.shape)
            self.volume = volume.movedim(-1, 0) if self.channels_last else volume
        if self.volume is None:
            raise Unsupported("it needs all of an image or a sequence, from before any dense layer")
        if not torch.equal(units, self.volume):
            _refuse_order()
        self.final = None
        return rows

    def _are_final(self, units: Tensor) -> bool:
        return self.final is not None and bool(torch.isin(units, self.final).all())

    def _places_in(self, order: Tensor, units: Tensor) -> Tensor:
        places = torch.zeros(self.units, dtype=torch.int64)
        places[order.flatten()] = torch.arange(order.numel())
        return places[units]

    def _columns(self, units: Tensor) -> tuple[Tensor, int]:
        """Makes the row flat. Returns the places of those units in it, and its length."""
        self.shape = self.shape or self._given_shape
        columns, count = units, self.units
        if self.final is not None and self._are_final(units):
            columns, count = self._places_in(self.final, units), len(self.final)
        elif self.final is not None and self.volume is not None:
            # A recurrent layer keeps every step only for a layer with a window.
            self.layers.append(Layer("avgpool:1"))
            columns = self._places_in(self.volume, units)
        self.volume = self.final = None
        return columns, count

    def _add_dense(self, columns: Tensor, count: int, weight: Tensor, bias: Tensor) -> None:
        matrix = weight.new_zeros(len(weight), count).index_add_(1, columns, weight)
        self.layers.append(Layer(str(len(weight)), [matrix, bias], "linear"))
        self.units = len(weight)

    def _add_copy(self, columns: Tensor, count: int) -> None:
        if (width := len(columns)) > _MOST_COPIED:
            raise Unsupported(f"its {width} values need a Linear layer to take them")
        self._add_dense(columns, count, torch.eye(width), torch.zeros(width))
        self.layers[-1].is_copy = True
