#!/usr/bin/env python3
"""Time a workload of `shoal bench` on a tool that users would otherwise pick.

Prints one JSON line. `seconds` is the median of the timed runs after a warm-up,
so start-up and compilation, which would count against the peers, are left out.
"""

import argparse
import json
import os
import statistics
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

from ctc_peers import CTC_WORKLOADS
from recurrent_peers import RECURRENT_WORKLOADS

Array = Any  # NumPy's, JAX's or PyTorch's; they are imported only once the threads are set.
Run = Callable[[], object]


@dataclass(frozen=True)
class Workload:
    nets: int
    rows: int
    sizes: tuple[int, ...]
    epochs: int
    batch: int = 0  # With the full batch the optimizer is RPROP, else Adam.
    particles: int = 0  # If any, their losses on the same rows are all the work.


WORKLOADS = {
    "fleet": Workload(500, 2048, (24, 32, 32, 1), epochs=5, batch=64),
    "fleet-odd": Workload(500, 2048, (23, 37, 19, 3), epochs=5, batch=50),
    "fleet-tiny": Workload(500, 2048, (4, 4, 1), epochs=5, batch=64),
    "single": Workload(1, 100_000, (10, 50, 1), epochs=20),
    "swarm": Workload(1, 10_000, (10, 50, 1), epochs=0, particles=256),
}
CONV_NET = "conv:16:3x3:padding=1,maxpool:2,conv:32:3x3:padding=1,maxpool:2"
CONV_ROWS = 8192
CONV_BATCH = 64


def normal(*shape: int) -> Array:
    import numpy as np

    return np.random.default_rng(shape).standard_normal(shape, dtype=np.float32)


def make_data(work: Workload) -> tuple[Array, Array]:
    x = normal(work.nets, work.rows, work.sizes[0])
    targets = work.sizes[-1]
    return x, x[..., :targets] * x[..., 1 : targets + 1]


def dense_stack(sizes: Sequence[int], *lead: int) -> list[tuple[Array, Array]]:
    return [(normal(*lead, a, b) / a**0.5, normal(*lead, 1, b) * 0.1) for a, b in pairwise(sizes)]


def forward(params: Sequence[Sequence[Array]], x: Array, tanh: Callable[[Array], Array]) -> Array:
    for w, b in params[:-1]:
        x = tanh(x @ w + b)
    w, b = params[-1]
    return x @ w + b


def on_jax(work: Workload) -> Run:
    """One compiled program: vmap over nets, scan over batches."""
    import jax
    import jax.numpy as jnp
    import optax

    rule = optax.adam(1e-3) if work.batch else optax.rprop(0.01)

    def train(params: Array, x: Array, y: Array, key: Array) -> Array:
        def loss(params: Array, rows: Array) -> Array:
            inputs, targets = (x[rows], y[rows]) if work.batch else (x, y)
            return jnp.mean((forward(params, inputs, jnp.tanh) - targets) ** 2)

        def step(state: tuple[Array, Array], rows: Array) -> tuple[tuple[Array, Array], None]:
            params, moments = state
            updates, moments = rule.update(jax.grad(loss)(params, rows), moments)
            return (optax.apply_updates(params, updates), moments), None

        batches = jnp.arange(work.epochs)
        if work.batch:
            keys = jax.random.split(key, work.epochs)
            order = jax.vmap(lambda k: jax.random.permutation(k, work.rows))(keys).ravel()
            batches = order[: order.size // work.batch * work.batch].reshape(-1, work.batch)
        return jax.lax.scan(step, (params, rule.init(params)), batches)[0][0]

    x, y = make_data(work)
    if work.nets == 1:
        args, run = (dense_stack(work.sizes), x[0], y[0]), jax.jit(train)
    else:
        args = (dense_stack(work.sizes, work.nets), x, y)
        run = jax.jit(jax.vmap(train, in_axes=(0, 0, 0, None)))
    args = jax.device_put(args)
    return lambda: jax.block_until_ready(run(*args, jax.random.key(0)))


def on_torch(work: Workload) -> Run:
    """Every net in one batched matrix product, with the fused Adam."""
    import torch

    lead = (work.nets,) if work.nets > 1 else ()
    x, y = (torch.tensor(a if lead else a[0]) for a in make_data(work))
    stack = dense_stack(work.sizes, *lead)
    params = [[torch.tensor(a, requires_grad=True) for a in layer] for layer in stack]
    flat = [a for layer in params for a in layer]
    rule = torch.optim.Adam(flat, fused=True) if work.batch else torch.optim.Rprop(flat)

    def run() -> None:
        for _ in range(work.epochs):
            batches = [slice(None)]
            if work.batch:
                batches = torch.randperm(work.rows, device=x.device).split(work.batch)
            for rows in batches:
                rule.zero_grad()
                error = forward(params, x[..., rows, :], torch.tanh) - y[..., rows, :]
                error.square().mean((-2, -1)).sum().backward()
                rule.step()

    return run


def on_sklearn(work: Workload) -> Run:
    """One MLPRegressor for each net, in as many processes as there are threads."""
    from joblib import Parallel, delayed
    from sklearn.neural_network import MLPRegressor

    if not work.batch:
        raise SystemExit("scikit-learn has no RPROP")

    def fit(x: Array, y: Array) -> None:
        warnings.simplefilter("ignore")
        MLPRegressor(
            hidden_layer_sizes=work.sizes[1:-1],
            activation="tanh",
            batch_size=work.batch,
            max_iter=work.epochs,
        ).fit(x, y.squeeze())

    pool = Parallel(len(os.sched_getaffinity(0)))
    pairs = list(zip(*make_data(work), strict=True))
    return lambda: pool(delayed(fit)(*pair) for pair in pairs)


def swarm_on_jax(work: Workload) -> Run:
    """On a CPU one compiled loop over the particles is faster than vmap."""
    import jax
    import jax.numpy as jnp

    def losses(swarm: Array, x: Array, y: Array) -> Array:
        def loss(one: Array) -> Array:
            return jnp.mean((forward(one, x, jnp.tanh) - y) ** 2)

        return jax.lax.map(loss, swarm) if jax.default_backend() == "cpu" else jax.vmap(loss)(swarm)

    x, y = make_data(work)
    args = jax.device_put((dense_stack(work.sizes, work.particles), x[0], y[0]))
    run = jax.jit(losses)
    return lambda: jax.block_until_ready(run(*args))


def swarm_on_torch(work: Workload) -> Run:
    """Every particle in one batched matrix product."""
    import torch

    x, y = (torch.tensor(a[0]) for a in make_data(work))
    swarm = [[torch.tensor(a) for a in layer] for layer in dense_stack(work.sizes, work.particles)]
    return lambda: (forward(swarm, x, torch.tanh) - y).square().mean((-2, -1))


def conv_data() -> tuple[Array, Array]:
    import numpy as np

    return normal(CONV_ROWS, 1, 28, 28), np.random.default_rng(0).integers(10, size=CONV_ROWS)


def conv_on_torch() -> Run:
    """One epoch of CONV_NET, with the channels last, which is the faster layout on a CPU."""
    import torch
    from torch import nn

    net = nn.Sequential(
        *(nn.Conv2d(1, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(32 * 7 * 7, 10)),
    ).to(memory_format=torch.channels_last)
    x, y = (torch.tensor(a) for a in conv_data())
    adam = torch.optim.Adam(net.parameters(), fused=True)

    def run() -> None:
        for images, labels in zip(x.split(CONV_BATCH), y.split(CONV_BATCH), strict=True):
            adam.zero_grad()
            nn.functional.cross_entropy(net(images), labels).backward()
            adam.step()

    return run


PEERS = {"jax": on_jax, "torch": on_torch, "sklearn": on_sklearn}


def on_card(peer: str, index: int, prepare: Callable[[], Run]) -> Run:
    """Prepares a run with its arrays on a card, and makes it wait for the card."""
    if peer == "jax":
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        jax.config.update("jax_default_device", jax.devices("gpu")[index])
        return prepare()

    import torch

    torch.cuda.set_device(index)
    torch.backends.cudnn.benchmark = True
    with torch.device("cuda", index):
        run = prepare()
    return lambda: (run(), torch.cuda.synchronize())


def seconds_of(run: Run) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    others = RECURRENT_WORKLOADS | CTC_WORKLOADS
    parser.add_argument("workload", choices=[*WORKLOADS, "conv", *others])
    parser.add_argument("peer", choices=[*PEERS, "cudnn"])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--device", default="cpu", help="cpu, or a card such as cuda:0")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    os.environ["OMP_NUM_THREADS"] = str(args.threads)
    work = WORKLOADS.get(args.workload)
    versions: dict[str, Callable[[], Run]] = {"torch": conv_on_torch}
    if work is not None:
        makers = {"jax": swarm_on_jax, "torch": swarm_on_torch} if work.particles else PEERS
        versions = {peer: partial(make, work) for peer, make in makers.items()}
    if own := others.get(args.workload):
        versions = {peer: partial(make, normal) for peer, make in own.items()}
    if args.peer not in versions:
        parser.error(f"{args.peer} has no version of {args.workload}")
    if args.device == "cpu" and args.peer == "cudnn":
        parser.error(f"cudnn has no version of {args.workload} for the CPU")
    if args.device == "cpu":
        os.environ["JAX_PLATFORMS"] = "cpu"
        run = versions[args.peer]()
    elif args.peer == "sklearn":
        parser.error("sklearn runs only on the CPU")
    else:
        run = on_card(args.peer, int(args.device.removeprefix("cuda:")), versions[args.peer])
    run()
    seconds = statistics.median(seconds_of(run) for _ in range(args.runs))
    print(json.dumps({**vars(args), "seconds": round(seconds, 6)}))


if __name__ == "__main__":
    main()
