"""From a PyTorch module to a model."""

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from . import _weights
from ._errors import UsageError
from ._model import Model
from ._to_torch import Predictor
from ._torch_chain import NEEDS_SHAPE, Chain, Layer
from ._torch_nets import ACTIVATIONS, Outputs
from ._torch_trace import Trace, describe, refuse

_WINDOWS = tuple(
    getattr(nn, f"{kind}{axes}d")
    for kind in ("Conv", "MaxPool", "AvgPool", "AdaptiveMaxPool", "AdaptiveAvgPool")
    for axes in (1, 2)
)
_TAKE_STEPS = (nn.RNNBase, nn.Flatten, *_WINDOWS)
_KNOWN = (
    *_TAKE_STEPS,
    *(type(make()) for make in ACTIVATIONS.values()),
    *(nn.Linear, nn.LayerNorm, nn.Dropout, nn.Unflatten, nn.Identity, nn.Softmax, nn.LogSoftmax),
)


def _is_builtin(module: nn.Module) -> bool:
    return type(module).__module__.startswith("torch.nn.modules.")


def _in_order(name: str, module: nn.Module) -> Iterator[nn.Module]:
    """The parts of nested Sequentials. It refuses those that no run is needed to refuse."""
    has_hooks = module._forward_hooks or module._forward_pre_hooks
    if type(module) is nn.Sequential and not has_hooks:
        for key, part in module._modules.items():  # named_children() would skip a repeated one.
            yield from _in_order(f"{name}.{key}".lstrip("."), part)
    elif _is_builtin(module) and not isinstance(module, (*_KNOWN, nn.Sequential)):
        refuse(describe(name, module), "shoal has no such layer")
    else:
        yield module


def _with_outputs(parts: Sequence[nn.Module], is_series: bool) -> list[nn.Module]:
    """A recurrent layer gives a tuple, which none of PyTorch's layers takes, so it is opened."""
    steps = []
    for i, part in enumerate(parts):
        steps.append(part)
        later = parts[i + 1 :]
        if isinstance(part, nn.RNNBase) and all(map(_is_builtin, later[:1])):
            takes_steps = (isinstance(one, _TAKE_STEPS) or not _is_builtin(one) for one in later)
            steps.append(Outputs(not is_series and not any(takes_steps), 1 + part.bidirectional))
    return steps


def _inputs_of(module: nn.Module) -> int:
    """The width of the first layer, for a module that needs no shape."""
    if not any(isinstance(part, _WINDOWS) for part in module.modules()):
        for part in module.modules():
            if isinstance(part, nn.Linear | nn.RNNBase):
                return int(part.in_features if isinstance(part, nn.Linear) else part.input_size)
    refuse(describe("", module), f"its layers do not tell the size of its input; {NEEDS_SHAPE}")


def _sizes(shape: Any) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    except TypeError:
        sizes = ()
    if not 1 <= len(sizes) <= 3 or min(sizes) < 1:
        raise UsageError(f"shape has one to three sizes, without the batch's, not {shape!r:.80}")
    return sizes


def _readings(module: nn.Module, is_flat: bool) -> Iterator[tuple[bool, bool]]:
    """What the module's input may be: whether a series, and whether its steps come first."""
    cells = [part for part in module.modules() if isinstance(part, nn.RNNBase)]
    for is_series in (True, False) if cells and is_flat else (False,):
        # Either the module or its caller puts them first for such a layer.
        if cells and not cells[0].batch_first and (is_series or not is_flat):
            yield is_series, True
        yield is_series, False


def _trace(module: nn.Module, shape: Sequence[int] | None) -> tuple[Chain, Layer]:
    """By the first reading that works. If none does, it blames the one that got furthest."""
    parts = list(_in_order("", module))
    sizes = (_inputs_of(module),) if shape is None else _sizes(shape)
    like = next(module.parameters(), torch.zeros(())).detach()
    failures: list[tuple[int, UsageError]] = []
    for is_series, steps_first in _readings(module, len(sizes) == 1):
        chain = Chain(sizes, is_series)
        rows = torch.arange(5)[None] if is_series else torch.arange(2)
        units = torch.arange(math.prod(sizes)).reshape(sizes)
        ids = chain.give(rows.reshape(*rows.shape, *[1] * len(sizes)), units)
        ids = ids.transpose(0, 1) if steps_first else ids
        try:
            steps = _with_outputs(parts, is_series)
            return chain, Trace(chain).run(module, steps, like.new_zeros(ids.shape), ids)
        except UsageError as error:
            failures.append((len(chain.layers), error))
        except (RuntimeError, TypeError, ValueError, IndexError, AssertionError) as error:
            failed = UsageError(
                f"{describe('', module)} fails on a tensor of the shape {tuple(ids.shape)} "
                f"({error}); {NEEDS_SHAPE if shape is None else 'check the shape'}"
            )
            failed.__cause__ = error
            failures.append((len(chain.layers), failed))
    raise max(failures, key=lambda failure: failure[0])[1]


def _as_logits(chain: Chain, output: Layer, classes: int) -> Layer:
    """shoal applies the softmax or the sigmoid itself, and gives two classes one logit."""
    count = int(output.text)
    if count != classes and (chain.classifies or (count, classes) != (1, 2)):
        raise UsageError(f"classes has {classes} names, but the module's output has {count} values")
    last = next((one for one in chain.layers[::-1] if one.weights), None)
    if output.is_copy and not chain.classifies and last and last.activation == "sigmoid":
        if last is not chain.layers[-1] or last.text != "1":
            raise UsageError(
                "a classifier can end in a Sigmoid only right after a Linear with one output; "
                "leave out classes to get the outputs as they are"
            )
        return chain.layers.pop()
    return Layer("1", [part[1:] - part[:1] for part in output.weights]) if count == 2 else output


def _joined(weights: Iterable[Tensor]) -> _weights.Floats:
    flat = [part.detach().to("cpu", torch.float32).flatten() for part in weights]
    values: _weights.Floats = torch.cat(flat).numpy()
    return values


def from_module(
    module: nn.Module,
    shape: Sequence[int] | None = None,
    *,
    classes: Iterable[object] | None = None,
) -> Model:
    """Returns a model that gives the answers of a module in evaluation mode.

    The module is a `Sequential`, or any module that takes one tensor through a chain of layers.
    What shoal has no layer for raises a `UsageError` that names it. The model takes its columns by
    position and does not scale them. Pass it to `train` as `init` to train it further.

    Args:
        module: It is run once, and not changed. A `Predictor` gives back the model that it was made
            of, with the weights that it has now.
        shape: The shape of one row of a batch, such as `(1, 28, 28)` or `(steps, inputs)`.
            Convolution and pooling need it. Without it, a recurrent module takes the rows as the
            steps of one series.
        classes: For a classifier, the class of each output. The model then predicts classes and
            their probabilities. The module gives logits, or ends in a softmax or a sigmoid.
    """
    if not isinstance(module, nn.Module) or isinstance(module, torch.jit.ScriptModule):
        raise UsageError(
            f"from_module takes a plain torch.nn.Module, not a {type(module).__name__}"
        )
    module = getattr(module, "_orig_mod", module)  # What torch.compile has wrapped.
    if isinstance(module, Predictor):
        if shape is not None or classes is not None:
            raise UsageError("a Predictor knows its shape and its classes; leave them out")
        module.check_unchanged()
        return _weights.with_weights(module.model, module.options, _joined(module.parameters()))
    names = [] if classes is None else [str(one) for one in _listed(classes)]
    chain, output = _trace(module, shape)
    if classes is not None:
        output = _as_logits(chain, output, len(names))
    elif chain.classifies:
        raise UsageError(
            "cannot import the Softmax or LogSoftmax at the end: shoal has one only in a "
            f"classifier; name the classes, as in classes=range({output.text})"
        )
    weights = _joined(part for layer in (*chain.layers, output) for part in layer.weights)
    net = ",".join(map(str, chain.layers)) or "none"
    layout = (chain.shape or (), chain.channels_last, net, int(output.text))
    return _weights.model_from_weights(weights, *layout, names)


def _listed(classes: Any) -> list[object]:
    if isinstance(classes, str) or not isinstance(classes, Iterable):
        raise UsageError(f"classes is a list with the class of each output, not {classes!r}")
    return list(classes.tolist() if hasattr(classes, "tolist") else classes)
