"""Runs shoal.torch.ctc_loss on the stand-in for CUDA. test_ctc_loss.py starts it.

The stand-in's memory is the host's, so a CPU tensor can lie in it and claim to be a CUDA tensor.
The stand-in ends the process if a kernel is given any other memory, or a stream of another context.
"""

import contextlib
import ctypes
import math
import os
import types
import warnings

import conftest  # noqa: F401
import torch

import shoal.torch

driver = ctypes.CDLL("libcuda.so.1")
device, context, stream = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_void_p()
driver.cuInit(0)
driver.cuDeviceGet(ctypes.byref(device), 0)
driver.cuCtxCreate_v2(ctypes.byref(context), 0, device)
driver.cuStreamCreate(ctypes.byref(stream), 0)
torch.cuda.device = lambda _: contextlib.nullcontext()
torch.cuda.current_stream = lambda: types.SimpleNamespace(cuda_stream=stream.value)
copies_to_host = []


class OnCard(torch.Tensor):
    is_cuda = True

    def new_empty(self, shape, dtype=None):
        return allocate([shape] if isinstance(shape, int) else shape, dtype or self.dtype)

    def cpu(self):
        copies_to_host.append(self)
        return self.as_subclass(torch.Tensor).clone()


def allocate(shape, dtype):
    """It comes full of NaN."""
    size, address = math.prod(shape) * torch.empty(0, dtype=dtype).element_size(), ctypes.c_void_p()
    assert driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size)) == 0
    memory = (ctypes.c_char * size).from_address(address.value)
    return torch.frombuffer(memory, dtype=dtype).reshape(shape).as_subclass(OnCard)


def loss_and_gradient(scores):
    targets = torch.tensor([[1, 2, 2], [3, 0, 0], [1, 1, 1], [0, 0, 0], [2, 0, 0], [4, 0, 0]])
    lengths, counts = [9, 6, 4, 0, 8, 1], [3, 1, 3, 0, 1, 1]  # The third cannot fit.
    losses = shoal.torch.ctc_loss(scores.requires_grad_(), targets, lengths, counts, 0, "none")
    (gradient,) = torch.autograd.grad(losses, scores, torch.arange(6.0))
    return [result.detach().as_subclass(torch.Tensor) for result in (losses, gradient)]


torch.manual_seed(0)
log_probs = torch.randn(10, 6, 5).log_softmax(2)
log_probs[2, 4] = torch.nan
on_card = allocate(log_probs.shape, log_probs.dtype).copy_(log_probs)
expected = loss_and_gradient(log_probs)
torch.testing.assert_close(loss_and_gradient(on_card), expected, equal_nan=True)
assert driver.fakeCudaLaunches() == 3
assert driver.fakeCudaUsedLast(stream)
assert not copies_to_host

# With no compiler for a new context, it warns and still answers.
os.environ["SHOAL_NVRTC"] = "/no/such/libnvrtc.so"
driver.cuCtxCreate_v2(ctypes.byref(context), 0, device)
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    torch.testing.assert_close(loss_and_gradient(on_card), expected, equal_nan=True)
assert "runs on the CPU" in str(caught[0].message)
