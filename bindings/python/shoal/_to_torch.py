"""From a model to a PyTorch module."""

import datetime
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from . import _weights
from ._columns import is_missing
from ._errors import UsageError
from ._model import Model
from ._torch_columns import Decoder, Encoder
from ._torch_nets import Json, make_net


def _days(cell: Any) -> float:
    """Since 1970, by the cell's own clock."""
    local = cell.replace(tzinfo=None) if isinstance(cell, datetime.datetime) else cell
    return float((np.datetime64(local, "us") - np.datetime64(0, "us")) / np.timedelta64(1, "D"))


class Predictor(nn.Module):
    """A model as a module: it encodes and scales the features, runs the nets, and decodes.

    Get one from `to_module`. It maps (batch, features) to (batch, answers). The answers are each
    target's value in its own units, or the probability of each class. NaN is a missing cell.

    Attributes:
        features (list[str]): The columns that it takes, in order.
        levels (dict[str, dict[str, int]]): For each category, the number that stands for each of
            its values. Any other value is -1. A date is its days since 1970.
        classes (dict[str, list[str]]): For each target, its classes in order, if it has any.
        encoder (torch.nn.Module): It turns the features into the nets' inputs.
        nets (torch.nn.ModuleList): Each net as a `Sequential`. They hold all the parameters.
    """

    def __init__(self, model: Model, options: Mapping[str, Any]) -> None:
        super().__init__()
        self.model, self.options = model, dict(options)
        about, weights = _weights.weights_of(model, options)
        self.features = about["features"]
        self.levels = {one["name"]: one["levels"] for one in about["categories"]}
        self.classes = {one["name"]: one["classes"] for one in about["targets"]}
        self._dates = {one["name"] for one in about["numbers"] if one["date"]}
        self._reach, self._lags, self._shape = about["reach"], about["lags"], about["shape"]
        self._has_hours = any(one["period"] == 1 and one["spread"] for one in about["dense"])
        self._is_plain = _is_plain(about)

        self.encoder = Encoder(about)
        self.nets, self.decoders = nn.ModuleList(), nn.ModuleList()
        self._terms = []  # For each net: its shape, its share, and whether it adds the first.
        for part in about["parts"]:
            # The nets of a blend may take only the first of its inputs.
            shape = [part["layers"][0]["inputs"]] if "linear_within" in about else self._shape
            decoder = Decoder(part["decoders"], about["targets"])
            for _ in range(part["nets"]):
                self.nets.append(make_net(part["layers"], self._reach, shape).float())
                self.decoders.append(decoder)
                self._terms.append((shape, part["share"] / part["nets"], part["adds_first"]))
        parameters = list(self.parameters())
        values = torch.from_numpy(weights).split([one.numel() for one in parameters])
        with torch.no_grad():
            for parameter, own in zip(parameters, values, strict=True):
                parameter.copy_(own.view_as(parameter))

    def forward(self, x: Tensor) -> Tensor:
        if self._has_hours and x.dtype != torch.float64:
            raise UsageError("this model reads the time of day, so its input must be float64")
        x = self._by_feature(x if x.is_floating_point() else x.float())
        inputs = self.encoder(x).to(next(self.parameters()).dtype)
        outputs: list[Tensor] = []
        answers = []
        for net, decoder, term in zip(self.nets, self.decoders, self._terms, strict=True):
            shape, share, adds_first = term
            if self._reach == "row":
                outputs.append(net(inputs.flatten(1)[:, : math.prod(shape)].reshape(-1, *shape)))
            else:
                outputs.append(net(inputs))
            if share > 0:
                answers.append(share * decoder(outputs[-1] + (outputs[0] if adds_first else 0)))
        return torch.stack(answers).sum(0).to(x.dtype)

    def tensor(self, table: Any) -> Tensor:
        """Returns the features of a data frame, or of a dict of columns, as rows x features."""
        columns = []
        for name in self.features:
            try:
                cells = np.asarray(table[name])
            except (KeyError, IndexError, ValueError):
                raise UsageError(f"the table has no column {name!r}") from None
            if name in self.levels or name in self._dates or cells.dtype.kind not in "biuf":
                cells = np.array([self._number(name, cell) for cell in cells])
            columns.append(cells.astype(np.float64))
        return torch.from_numpy(np.stack(columns, 1))

    def check_unchanged(self) -> None:
        """Raises a `UsageError` if anything but its weights differs from its model's."""
        fresh = Predictor(self.model, self.options)
        pairs = zip(self.buffers(), fresh.buffers(), strict=True)
        if repr(self) != repr(fresh) or not all(
            a.shape == b.shape and torch.allclose(a.cpu(), b.to(a.dtype), 0, 0, equal_nan=True)
            for a, b in pairs
        ):
            raise UsageError(
                "this Predictor's layers or scales have changed, so its weights no longer suit its "
                "model; import one of its nets by itself"
            )

    def _number(self, name: str, cell: Any) -> float:
        if is_missing(cell) or (isinstance(cell, str) and not cell.strip()):
            return math.nan
        if name in self.levels:
            return float(self.levels[name].get(str(cell).strip(), -1))
        try:
            return _days(cell) if name in self._dates else float(cell)
        except (TypeError, ValueError):
            kind = "date, or ISO text" if name in self._dates else "number"
            raise UsageError(f"column {name!r} holds {cell!r}, which is no {kind}") from None

    def _by_feature(self, x: Tensor) -> Tensor:
        """Checks the shape, and puts all of an image on the last axis."""
        count, given = len(self.features), tuple(x.shape[1:])
        if self._reach != "row":
            wanted, fits = f"steps, {count}", len(given) == 2 and given[1] == count
        elif self._lags > 1:
            wanted, fits = f"{self._lags}, {count}", given == (self._lags, count)
        else:
            shape = self._shape if math.prod(self._shape) == count else [count]
            wanted = ", ".join(map(str, shape))
            fits = given == (count,) or [n for n in given if n > 1] == [n for n in shape if n > 1]
            fits, x = fits and bool(given), x.flatten(1) if given else x
        if not fits:
            raise UsageError(
                f"this module takes the shape (batch, {wanted}), not {(len(x), *given)}"
            )
        return x


def _is_plain(about: Json) -> bool:
    """Whether the model is one net and nothing else."""
    part = about["parts"][0]
    scales = [*about["dense"], *part["decoders"]]
    return bool(
        about["by_position"]
        and part["nets"] == 1
        and not about["targets"][0]["classes"]
        and not any(one["exponential"] for one in part["decoders"])
        and all((one["center"], one["spread"]) == (0, 1) for one in scales)
    )


def to_module(model: Model, *, id: object = None) -> nn.Module:
    """Returns a module, in evaluation mode, that gives a model's answers.

    A model that is just one net, as from `from_module` or a `Search`, becomes a `Sequential`. Any
    other becomes a `Predictor`, which also does the model's scaling. A fleet needs an `id`.

    It raises an `Error` for a forecaster, a model of recordings, an Encog network, and a layer that
    PyTorch lacks.
    """
    if not isinstance(model, Model):
        raise UsageError(
            f"to_module takes a Model, such as an estimator's model_, not a {type(model).__name__}"
        )
    predictor = Predictor(model, {"id": id}).eval()
    return predictor.nets[0] if predictor._is_plain else predictor
