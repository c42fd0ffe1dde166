"""What a model does before and after its nets, as PyTorch modules that have no parameters."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ._errors import Error
from ._torch_nets import Json

_FARTHEST = 1e9  # From the centre, in spreads.
_CELL_ROUNDING = 2.0**-35  # A table keeps about 11 digits.


class _Constants(nn.Module):
    def keep(self, dtype: torch.dtype = torch.float64, **lists: Iterable[Any]) -> None:
        for name, values in lists.items():
            self.register_buffer(name, torch.tensor(list(values), dtype=dtype))

    def keep_bounds(self, items: Sequence[Json]) -> None:
        ends = [item["bounds"] for item in items]
        self.keep(
            low=(-math.inf if low is None else low for low, _ in ends),
            high=(math.inf if high is None else high for _, high in ends),
        )


def _where(chosen: Tensor, function: Any, x: Tensor) -> Tensor:
    """The others never reach the function, so they cannot spoil its gradient."""
    return torch.where(chosen, function(torch.where(chosen, x, 1.0)), x)


class _Means(_Constants):
    """What training found the target to be, for each value of one column. Others get zeros."""

    def __init__(self, means: Json) -> None:
        super().__init__()
        self.source, self.width = means["source"], means["width"]
        self.keep(keys=means["keys"], rows=means["rows"] + [0] * self.width)

    def forward(self, values: Tensor, rounding: float) -> Tensor:
        rows = self.rows.reshape(-1, self.width)
        values = values[..., self.source].detach().contiguous()
        if len(self.keys) > 0:
            places = torch.bucketize(values, (self.keys[1:] + self.keys[:-1]) / 2)
            found = (values - self.keys[places]).abs() <= rounding * values.abs().clamp(min=1)
        else:
            places, found = values.nan_to_num().long(), (values >= 0) & (values < len(rows))
        return rows[torch.where(found, places, -1)]


class Encoder(_Constants):
    """Turns the features, on the last axis, into the nets' inputs."""

    def __init__(self, model: Json) -> None:
        super().__init__()
        numbers, categories, dense, ramps = (
            model[key] for key in ("numbers", "categories", "dense", "ramps")
        )
        for number in numbers:
            if "difference" in number["steps"]:
                raise Error(
                    f"{number['name']!r} is taken as its change from the row before, which a "
                    "module is not given; save the model as .onnx instead"
                )
        place = {name: i for i, name in enumerate(model["features"])}
        marks = max((len(number["missing"]) for number in numbers), default=0)
        self.keep(
            torch.int64,
            numbers=(place[number["name"]] for number in numbers),
            categories=(place[category["name"]] for category in categories),
            sources=(one["number"] for one in dense),
            hot_sources=(i for i, one in enumerate(categories) for _ in range(one["inputs"])),
            hot_levels=(level for one in categories for level in range(one["inputs"])),
            ramp_sources=(ramp["source"] for ramp in ramps),
        )
        self.keep(
            torch.bool,
            logs=("log" in number["steps"] for number in numbers),
            logs_1p=("log1p" in number["steps"] for number in numbers),
            waves=(one["kind"] == "wave" for one in dense),
            flags=(one["kind"] == "missing_flag" for one in dense),
        )
        self.keep(
            marks=((number["missing"] + [math.nan] * marks)[:marks] for number in numbers),
            blanks=(category["levels"][""] for category in categories),
            periods=(one["period"] or 1 for one in dense),
            phases=(one["quarter_turns"] / 4 for one in dense),
            center=(one["center"] for one in dense),
            factor=(one["spread"] and 1 / one["spread"] for one in dense),
            ramps=([ramp["start"], ramp["width"], *ramp["bounds"]] for ramp in ramps),
        )
        self.keep_bounds(dense)
        self.linear_within: float | None = model.get("linear_within")
        self.means = nn.ModuleList(map(_Means, model["means"]))

    def forward(self, x: Tensor) -> Tensor:
        cells = x[..., self.numbers]
        missing = cells.isnan()
        if self.marks.numel() > 0:
            missing = missing | (cells[..., None] == self.marks.to(x.dtype)).any(-1)
        values = torch.where(missing, 1.0, cells.to(self.center.dtype))
        values = _where(self.logs_1p, torch.log1p, _where(self.logs, torch.log, values))
        # The row of a cell that the model would refuse has no answer.
        values = torch.where(values.isfinite(), values, math.nan)[..., self.sources]
        missing = missing[..., self.sources]
        values = torch.where(self.flags, missing.to(values.dtype), values)
        values = _where(self.waves, self._wave, values)
        missing = missing & ~self.flags
        scaled = (values.clamp(self.low, self.high) - self.center) * self.factor
        scaled = torch.where(missing, 0.0, scaled.clamp(-_FARTHEST, _FARTHEST))

        levels = x[..., self.categories].to(values.dtype)
        levels = torch.where(levels.isnan(), self.blanks, levels)
        keys = torch.cat([torch.where(missing, math.nan, values), levels], -1)
        rounding = max(torch.finfo(x.dtype).eps, _CELL_ROUNDING)
        parts = [self._compressed(scaled), *(means(keys, rounding) for means in self.means)]
        parts.append((levels[..., self.hot_sources] == self.hot_levels).to(values.dtype))
        if len(self.ramps) > 0:
            start, width, low, high = self.ramps.T
            parts.append(((scaled[..., self.ramp_sources] - start) / width).clamp(low, high))
        return torch.cat(parts, -1)

    def _wave(self, days: Tensor) -> Tensor:
        return torch.sin(2 * math.pi * (days.fmod(self.periods) / self.periods + self.phases))

    def _compressed(self, scaled: Tensor) -> Tensor:
        if (limit := self.linear_within) is None:
            return scaled
        beyond = (scaled.abs() - limit).clamp(min=0)
        return scaled.clamp(-limit, limit) + scaled.sign() * beyond.log1p()


class Decoder(_Constants):
    """Turns one net's outputs into values in the targets' units, or into probabilities."""

    def __init__(self, decoders: Sequence[Json], targets: Sequence[Json]) -> None:
        super().__init__()
        self.classes = [len(target["classes"]) for target in targets if target["classes"]]
        self.keep(
            torch.bool,
            exponential=(one["exponential"] for one in decoders),
            logs=(one["transform"] == "log" for one in decoders),
            logs_1p=(one["transform"] == "log1p" for one in decoders),
        )
        self.keep(
            center=(one["center"] if one["trained"] else math.nan for one in decoders),
            spread=(one["spread"] for one in decoders),
        )
        self.keep_bounds(decoders)

    def forward(self, outputs: Tensor) -> Tensor:
        outputs = outputs.to(self.center.dtype)
        if not self.classes:
            values = _where(self.exponential, torch.exp, outputs) * self.spread + self.center
            values = values.clamp(self.low, self.high)
            return _where(self.logs_1p, torch.expm1, _where(self.logs, torch.exp, values))
        shares = []
        each = outputs.split([count if count > 2 else 1 for count in self.classes], -1)
        for logits, center in zip(each, self.center, strict=True):
            both = nn.functional.pad(logits, (1, 0)) if logits.shape[-1] == 1 else logits
            shares.append(both.softmax(-1) + 0 * center)  # It is NaN for an untrained target.
        return torch.cat(shares, -1)
