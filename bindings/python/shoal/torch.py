"""Replacements for PyTorch's CTC loss.

The loss is computed on the CPU, so a tensor on a GPU is copied there and its gradient back.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

from ._ctc_batch import Batch, whole_numbers
from ._errors import UsageError

__all__ = ["CTCLoss", "ctc_loss"]

_Lengths: TypeAlias = torch.Tensor | Sequence[int] | int


class _Losses(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, log_probs: torch.Tensor, batch: Batch, blank: int, learns: bool
    ) -> torch.Tensor:
        gradient = np.empty_like(batch.scores) if learns else None
        options = {"blank": blank, "log_probabilities": True, "threads": torch.get_num_threads()}
        losses = batch.loss(gradient, options | {"skip_problems": True})
        if gradient is not None:
            # A scaler of half precision looks for overflow in the gradient.
            gradient[:, np.isnan(losses)] = np.nan
            context.save_for_backward(torch.from_numpy(gradient).to(log_probs.device))
        return torch.from_numpy(losses).to(log_probs.device, log_probs.dtype)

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
    """
    if reduction not in ("none", "mean", "sum"):
        raise UsageError(f"reduction is 'none', 'mean' or 'sum', not {reduction!r}")
    is_single = log_probs.dim() == 2
    if is_single:
        log_probs, targets = log_probs[:, None], targets.reshape(1, -1)
    if log_probs.dtype != torch.float64:
        log_probs = log_probs.float()
    lengths = _numbers(input_lengths, "input_lengths")
    counts = _numbers(target_lengths, "target_lengths")
    labels = _labels(targets, counts)
    batch = Batch(log_probs.detach().cpu().numpy(), lengths).with_labels(labels, counts)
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
    losses = _Losses.apply(log_probs, batch, blank, learns)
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
