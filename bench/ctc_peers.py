"""The peers' versions of the CTC workloads: the loss and its gradient by the logits."""

from collections.abc import Callable
from functools import partial
from typing import Any

Array = Any
Run = Callable[[], object]
Normal = Callable[..., Array]

SIZES = {  # Sequences, steps, labels and classes.
    "ctc-letters": (64, 150, 40, 28),
    "ctc-words": (64, 150, 20, 5000),
    "ctc-long": (16, 1500, 300, 32),
}


def on_torch(sizes: tuple[int, ...], for_cudnn: bool, normal: Normal) -> Run:
    """On a card, PyTorch calls cuDNN only for targets that lie end to end on the host as int32."""
    import torch

    batch, steps, length, classes = sizes
    logits = torch.tensor(normal(steps, batch, classes), requires_grad=True)
    labels = torch.randint(1, classes, (batch, length))
    if for_cudnn:
        labels = labels.flatten().to("cpu", torch.int32)

    def run() -> None:
        logits.grad = None
        lengths = [steps] * batch, [length] * batch
        loss = torch.nn.functional.ctc_loss(logits.log_softmax(2), labels, *lengths, 0, "sum")
        loss.backward()

    return run


def on_jax(sizes: tuple[int, ...], normal: Normal) -> Run:
    import jax
    import jax.numpy as jnp
    import optax

    batch, steps, length, classes = sizes
    labels = jax.random.randint(jax.random.key(0), (batch, length), 1, classes)
    padding = jnp.zeros((batch, steps)), jnp.zeros((batch, length))

    def loss(logits: Array) -> Array:
        return optax.ctc_loss(logits, padding[0], labels, padding[1]).sum()

    run = jax.jit(jax.value_and_grad(loss))
    logits = jax.device_put(normal(batch, steps, classes))
    return lambda: jax.block_until_ready(run(logits))


CTC_WORKLOADS: dict[str, dict[str, Callable[[Normal], Run]]] = {
    name: {
        "jax": partial(on_jax, sizes),
        "torch": partial(on_torch, sizes, False),
        "cudnn": partial(on_torch, sizes, True),
    }
    for name, sizes in SIZES.items()
}
