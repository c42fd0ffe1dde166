"""shoal.torch against PyTorch's own, in an interpreter that has PyTorch."""

import os
import subprocess
import sys

import pytest

import shoal
from shoal._ctc_batch import Batch

torch = pytest.importorskip("torch")
functional = torch.nn.functional


def batch(seed, dtype):
    random = torch.Generator().manual_seed(seed)
    logits = torch.randn(20, 5, 6, generator=random, dtype=dtype, requires_grad=True)
    targets = torch.randint(1, 5, (5, 7), generator=random)
    return logits, targets, torch.tensor([20, 15, 14, 20, 3]), torch.tensor([7, 1, 4, 0, 2])


def assert_same(logits, *arguments, **options):
    results = []
    for loss in (shoal.torch.ctc_loss, functional.ctc_loss):
        value = loss(logits.log_softmax(-1), *arguments, **options)
        weights = torch.arange(1, value.numel() + 1, device=value.device).reshape(value.shape)
        results.append((value, *torch.autograd.grad((value * weights).sum(), logits)))
    tolerance = 1e-9 if logits.dtype == torch.float64 else 1e-4
    torch.testing.assert_close(*results, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
def test_every_form_of_call_agrees(dtype, reduction):
    for seed in range(3):
        logits, targets, steps, counts = batch(seed, dtype)
        joined = torch.cat([row[:count] for row, count in zip(targets, counts, strict=True)])
        assert_same(logits, targets, steps, counts, reduction=reduction)
        assert_same(logits, joined.int(), steps.tolist(), tuple(counts.tolist()), 5, reduction)
        assert_same(logits[:, 0], targets[0], steps[0], counts[0], reduction=reduction)
        turned = logits.transpose(0, 1).contiguous().transpose(0, 1)
        assert_same(turned, targets, steps, counts, reduction=reduction)


def test_a_target_that_cannot_fit_is_infinite_or_zero():
    logits, targets, steps, counts = batch(0, torch.float64)
    counts[4] = 7
    losses = shoal.torch.ctc_loss(logits.log_softmax(2), targets, steps, counts, reduction="none")
    assert losses.isinf().tolist() == [False] * 4 + [True]
    assert_same(logits, targets, steps, counts, zero_infinity=True)


def test_the_gradient_is_true_with_no_softmax():
    logits, *rest = batch(0, torch.float64)
    assert torch.autograd.gradcheck(lambda scores: shoal.torch.ctc_loss(scores, *rest), logits)


def test_nan_reaches_its_own_items_loss_and_gradient():
    logits, *rest = batch(0, torch.float32)
    scores = logits.detach()
    scores[1, 2] = torch.nan
    losses = shoal.torch.ctc_loss(scores.requires_grad_(), *rest, reduction="none")
    losses.sum().backward()
    assert losses.isnan().tolist() == scores.grad.isnan().any(2).any(0).tolist()
    assert losses.isnan().tolist() == [False, False, True, False, False]


def test_the_module_takes_half_precision():
    logits, *rest = batch(0, torch.float32)
    scores = logits.log_softmax(2).bfloat16()
    found = shoal.torch.CTCLoss(reduction="sum")(scores, *rest)
    torch.testing.assert_close(found, torch.nn.CTCLoss(reduction="sum")(scores.float(), *rest))
    found.backward()
    assert logits.grad.abs().sum() > 0


def test_a_tensor_on_the_stand_in_for_cuda_stays_there_and_keeps_to_its_stream(root, build):
    stand_in = {
        "LD_LIBRARY_PATH": str(build / "tests/fake_cuda"),
        "SHOAL_NVRTC": str(build / "tests/fake_cuda/libnvrtc.so"),
        "SHOAL_CACHE": str(build / "tests/cache/torch"),
    }
    script = root / "tests/torch/on_stand_in.py"
    subprocess.run([sys.executable, script], env=os.environ | stand_in, check=True)


def test_a_workspace_that_is_too_small_is_refused_before_cuda_is_asked():
    items = Batch(256, (9, 1, 4), "float32", None).with_targets([[1, 2]])
    with pytest.raises(shoal.UsageError, match=f"workspace of {items.workspace_bytes()} bytes"):
        items.loss_on_cuda(None, {}, 0, 256, items.workspace_bytes() - 1)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch has no CUDA device")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_cuda_tensor_agrees_on_a_stream_of_its_own(dtype):
    logits, targets, steps, counts = batch(0, dtype)
    with torch.cuda.stream(torch.cuda.Stream()):
        assert_same(logits.cuda(), targets.cuda(), steps, counts)


def test_mistakes_are_named():
    logits, targets, steps, counts = batch(0, torch.float32)
    wrong = targets.clone()
    wrong[2, 1] = 6
    for arguments, words in [
        ((wrong, steps, counts), "item 2 has the label 6"),
        ((targets, steps + 1, counts), "item 0 has the length 21"),
        ((targets, steps, counts + 1), "cannot have lengths"),
        ((targets[0], steps, counts), "have 7 labels"),
        ((targets, steps, counts, 0, "max"), "reduction"),
    ]:
        with pytest.raises(shoal.UsageError, match=words):
            shoal.torch.ctc_loss(logits, *arguments)
