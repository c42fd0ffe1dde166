"""Models to and from PyTorch's modules, and replacements for its CTC loss."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

from ._ctc_batch import Batch, whole_numbers
from ._errors import DeviceError, UsageError, warn
from ._from_torch import from_module
from ._to_torch import Predictor, to_module
from ._torch_nets import MoveAxis, Outputs

__all__ = ["CTCLoss", "MoveAxis", "Outputs", "Predictor", "ctc_loss", "from_module", "to_module"]

_Lengths: TypeAlias = torch.Tensor | Sequence[int] | int
_Target: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]
"""The lengths, the labels end to end, and the counts of labels."""


def _run(
    scores: torch.Tensor, target: _Target, blank: int, learns: bool
) -> tuple[NDArray[np.float64], torch.Tensor | None]:
    """The losses and any gradient, for packed scores on the CPU or on a CUDA device."""
    kind = str(scores.dtype).removeprefix("torch.")
    batch = Batch(scores.data_ptr(), scores.shape, kind, target[0]).with_labels(*target[1:])
    gradient = scores.new_empty(scores.shape) if learns else None
    address = None if gradient is None else gradient.data_ptr()
    options = {"blank": blank, "log_probabilities": True, "skip_problems": True}
    if not scores.is_cuda:
        return batch.loss(address, options | {"threads": torch.get_num_threads()}), gradient
    with torch.cuda.device(scores.device):
        workspace = scores.new_empty(batch.workspace_bytes(), dtype=torch.uint8)
        place = (torch.cuda.current_stream().cuda_stream, workspace.data_ptr(), len(workspace))
        return batch.loss_on_cuda(address, options, *place), gradient


def _run_anywhere(
    scores: torch.Tensor, target: _Target, blank: int, learns: bool
) -> tuple[NDArray[np.float64], torch.Tensor | None]:
    if scores.is_cuda and not torch.version.hip:  # AMD's cards also go by that name.
        try:
            return _run(scores.contiguous(), target, blank, learns)
        except DeviceError as error:
            warn([f"the CTC loss runs on the CPU, since it cannot on {scores.device}: {error}"])
    return _run(scores.cpu().contiguous(), target, blank, learns)


class _Losses(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, log_probs: torch.Tensor, target: _Target, blank: int, learns: bool
    ) -> torch.Tensor:
        values, gradient = _run_anywhere(log_probs, target, blank, learns)
        losses = torch.from_numpy(values).to(log_probs.device, log_probs.dtype)
        if gradient is not None:
            gradient = gradient.to(log_probs.device)
            # A scaler of half precision looks for overflow in the gradient.
            if np.isnan(values).any():
                gradient[:, losses.isnan()] = torch.nan
            context.save_for_backward(gradient)
        return losses

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, by_losses: torch.Tensor) -> tuple[torch.Tensor, None, None, None]:
        return context.saved_tensors[0] * by_losses[:, None], None, None, None


def _numbers(values: _Lengths, name: str) -> NDArray[np.int64]:
    return whole_numbers(torch.as_tensor(values).detach().cpu().numpy().reshape(-1), name)


def _labels(targets: torch.Tensor, counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """End to end, from that form or from a padded row for each item."""
    labels = _numbers(targets, "targets")
    if targets.dim() == 1:
        return labels
    if targets.dim() != 2 or len(targets) != len(counts) or (counts > targets.shape[1]).any():
        raise UsageError(
            f"targets of the shape {tuple(targets.shape)} cannot have lengths {counts}"
        )
    return labels[(np.arange(targets.shape[1]) < counts[:, None]).reshape(-1)]


def ctc_loss(
    log_probs: torch.Tensor,
    targets: torch.Tensor,
    input_lengths: _Lengths,
    target_lengths: _Lengths,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> torch.Tensor:
    """Replaces `torch.nn.functional.ctc_loss`, and takes the same arguments.

    It gives the true gradient with respect to `log_probs`. PyTorch adds `log_probs.exp()` to that.
    A `log_softmax` before the loss cancels the difference, so the logits get the same gradient.

    A CUDA tensor stays where it is, and the work goes to the current stream, which the call waits
    for. A tensor on any other GPU is copied to the CPU, and its gradient back.
    """
    if reduction not in ("none", "mean", "sum"):
        raise UsageError(f"reduction is 'none', 'mean' or 'sum', not {reduction!r}")
    if log_probs.dim() not in (2, 3):
        raise UsageError(
            f"log_probs has the shape (steps, items, classes), not {tuple(log_probs.shape)}"
        )
    is_single = log_probs.dim() == 2
    if is_single:
        log_probs, targets = log_probs[:, None], targets.reshape(1, -1)
    if log_probs.dtype != torch.float64:
        log_probs = log_probs.float()
    lengths = _numbers(input_lengths, "input_lengths")
    counts = _numbers(target_lengths, "target_lengths")
    labels = _labels(targets, counts)
    # It reads no scores, and checks that the others suit each other.
    Batch(0, log_probs.shape, "float32", lengths).with_labels(labels, counts)
    steps, items, classes = log_probs.shape
    if items == 0:
        raise UsageError("log_probs has no items")
    blank = int(blank)
    if (bad := (lengths < 0) | (lengths > steps)).any():
        raise UsageError(f"item {bad.argmax()} has the length {lengths[bad][0]}, of {steps} steps")
    if (bad := (labels < 0) | (labels >= classes) | (labels == blank)).any():
        item = np.searchsorted(counts.cumsum(), bad.argmax(), "right")
        raise UsageError(
            f"item {item} has the label {labels[bad][0]}; with {classes} classes a label is below "
            f"that, and not the blank, {blank}"
        )

    learns = log_probs.requires_grad and torch.is_grad_enabled()
    losses = _Losses.apply(log_probs, (lengths, labels, counts), blank, learns)
    if zero_infinity:
        losses = losses.masked_fill(losses.isinf(), 0)
    if reduction == "mean":
        return (losses / torch.from_numpy(counts.clip(1)).to(losses)).mean()
    return losses.sum() if reduction == "sum" or is_single else losses


class CTCLoss(torch.nn.CTCLoss):
    """Replaces `torch.nn.CTCLoss`, and takes the same arguments."""

    def forward(
        self,
        log_probs: torch.Tensor,
        targets: torch.Tensor,
        input_lengths: _Lengths,
        target_lengths: _Lengths,
    ) -> torch.Tensor:
        options = (self.blank, self.reduction, self.zero_infinity)
        return ctc_loss(log_probs, targets, input_lengths, target_lengths, *options)
