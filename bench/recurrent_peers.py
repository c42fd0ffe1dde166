"""The peers' versions of the workloads on LSTMs. peers.py times them."""

from collections.abc import Callable
from functools import partial
from typing import Any

Array = Any
Run = Callable[[], object]
Normal = Callable[..., Array]

FEATURES = 100
SERIES_STEPS, SERIES_UNITS = 50_000, 32
FLEET_NETS, FLEET_WINDOWS, FLEET_LAGS, FLEET_FEATURES, FLEET_BATCH = 500, 512, 48, 4, 64
SWARM_NETS, SWARM_STEPS = 1024, 10_000
SMALL_UNITS = 16


def lstm_weights(normal: Normal, inputs: int, units: int, *lead: int) -> tuple[Array, ...]:
    shapes = ((inputs, 4 * units), (units, 4 * units), (4 * units,), (units,))
    return tuple(normal(*lead, *shape) * 0.1 for shape in shapes)


def lstm_step(loop: Array, state: tuple[Array, Array], sums: Array) -> tuple[Array, Array]:
    import jax
    import jax.numpy as jnp

    enter, keep, candidate, show = jnp.split(sums + state[0] @ loop, 4, axis=-1)
    cell = jax.nn.sigmoid(keep) * state[1] + jax.nn.sigmoid(enter) * jnp.tanh(candidate)
    out = jax.nn.sigmoid(show) * jnp.tanh(cell)
    return (out, cell), out


def run_lstm(weights: Array, x: Array, state: Array = None) -> tuple[Array, Array]:
    """The last state and each step's answer. All steps are projected in one product."""
    import jax
    import jax.numpy as jnp

    project, loop, bias, head = weights
    if state is None:
        state = (jnp.zeros((*x.shape[1:-1], head.size)),) * 2
    state, outs = jax.lax.scan(partial(lstm_step, loop), state, x @ project + bias)
    return state, outs @ head


def series_on_torch(normal: Normal) -> Run:
    import torch

    lstm = torch.nn.LSTM(FEATURES, SERIES_UNITS)
    head = torch.nn.Linear(SERIES_UNITS, 1)
    x = torch.tensor(normal(SERIES_STEPS, 1, FEATURES))
    return lambda: (head(lstm(x)[0]) - x[..., :1]).square().mean().backward()


def series_on_jax(normal: Normal) -> Run:
    import jax

    def loss(weights: Array, x: Array) -> Array:
        return ((run_lstm(weights, x)[1] - x[:, 0]) ** 2).mean()

    weights = lstm_weights(normal, FEATURES, SERIES_UNITS)
    args = jax.device_put((weights, normal(SERIES_STEPS, FEATURES)))
    run = jax.jit(jax.value_and_grad(loss))
    return lambda: jax.block_until_ready(run(*args))


def over_nets(one: Callable[[Array], Array], together: int) -> Callable[[Array], Array]:
    """vmap. A CPU is no slower on some of the nets at a time, and needs far less memory."""
    import jax

    if jax.default_backend() != "cpu":
        return jax.vmap(one)  # type: ignore[no-any-return]
    return lambda nets: jax.lax.map(one, nets, batch_size=together)


def fleet_on_jax(normal: Normal, together: int = 50) -> Run:
    import jax
    import jax.numpy as jnp
    import optax

    adam = optax.adam(1e-3)

    def train(net: tuple[Array, Array]) -> Array:
        weights, series = net

        def loss(weights: Array, rows: Array) -> Array:
            (last, _), _ = run_lstm(weights, series[jnp.arange(FLEET_LAGS)[:, None] + rows])
            return jnp.mean((last @ weights[-1] - series[rows + FLEET_LAGS, 0]) ** 2)

        def step(state: tuple[Array, Array], rows: Array) -> tuple[tuple[Array, Array], None]:
            weights, moments = state
            updates, moments = adam.update(jax.grad(loss)(weights, rows), moments)
            return (optax.apply_updates(weights, updates), moments), None

        batches = jax.random.permutation(jax.random.key(0), FLEET_WINDOWS).reshape(-1, FLEET_BATCH)
        return jax.lax.scan(step, (weights, adam.init(weights)), batches)[0][0]

    weights = lstm_weights(normal, FLEET_FEATURES, SMALL_UNITS, FLEET_NETS)
    nets = jax.device_put((weights, normal(FLEET_NETS, FLEET_WINDOWS + FLEET_LAGS, FLEET_FEATURES)))
    run = jax.jit(over_nets(train, together))
    return lambda: jax.block_until_ready(run(nets))


def swarm_on_jax(normal: Normal, together: int = 8, block: int = 250) -> Run:
    """The steps go in blocks, since the projections of all would take gigabytes."""
    import jax
    import jax.numpy as jnp

    def losses(swarm: Array, x: Array) -> Array:
        def loss(weights: Array) -> Array:
            def errors(state: Array, some: Array) -> tuple[Array, Array]:
                state, answers = run_lstm(weights, some, state)
                return state, jnp.mean((answers - some[:, 0]) ** 2)

            state = (jnp.zeros(SMALL_UNITS),) * 2
            return jax.lax.scan(errors, state, x.reshape(-1, block, FEATURES))[1].mean()

        return over_nets(loss, together)(swarm)

    swarm = lstm_weights(normal, FEATURES, SMALL_UNITS, SWARM_NETS)
    args = jax.device_put((swarm, normal(SWARM_STEPS, FEATURES)))
    run = jax.jit(losses)
    return lambda: jax.block_until_ready(run(*args))


RECURRENT_WORKLOADS: dict[str, dict[str, Callable[[Normal], Run]]] = {
    "series": {"torch": series_on_torch, "jax": series_on_jax},
    "series-fleet": {"jax": fleet_on_jax},
    "series-swarm": {"jax": swarm_on_jax},
}
