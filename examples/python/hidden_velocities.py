"""Balances Gymnasium's CartPole from the cart's position and the pole's angle alone.

A controller must tell the velocities from how those change, so it needs a memory. This needs
`pip install gymnasium`. Its argument is the net: try `8:tanh`, which has no memory.
"""

import sys

import gymnasium as gym
import numpy as np

import shoal

EPISODES = 4  # For each candidate, in each generation.
MOST_STEPS = 500


def visible(observations):
    """The position and the angle, each scaled to about -1 to 1."""
    return observations[..., [0, 2]] / [2.4, 0.21]


def steps_balanced(search, seed):
    """Runs all episodes of all candidates side by side. Returns each candidate's mean."""
    shape = (search.ask(), EPISODES)
    carts = gym.make_vec("CartPole-v1", num_envs=shape[0] * EPISODES)
    observations, _ = carts.reset(seed=seed)
    running, steps = np.ones(carts.num_envs, bool), np.zeros(carts.num_envs)
    while running.any():
        pushes = search.step(visible(observations).reshape(*shape, 2))
        observations, _, fell, timed_out, _ = carts.step((pushes.ravel() > 0).astype(int))
        steps += running
        running &= ~(fell | timed_out)
    return steps.reshape(shape).mean(axis=1)


def play(model, seed):
    """One new episode, with the model alone."""
    cart, controller = gym.make("CartPole-v1"), model.stream()
    observation, _ = cart.reset(seed=seed)
    for step in range(1, MOST_STEPS):
        observation, _, fell, _, _ = cart.step(int(controller.step(visible(observation))[0] > 0))
        if fell:
            return step
    return MOST_STEPS


net = sys.argv[1] if len(sys.argv) > 1 else "gru:8"
search = shoal.Search(2, 1, net=net, population=129, drifting=True)
while search.generations < 100:
    steps = steps_balanced(search, seed=search.generations)
    search.tell(-steps)
    if np.mean(steps == MOST_STEPS) > 0.25:
        break

mean = np.mean([play(search.best_model(), seed=1000 + episode) for episode in range(10)])
print(f"{net} {'balances' if mean >= 475 else 'drops'} the pole")  # Gymnasium's mark for solved.
print(f"{mean:.0f} steps on average, after {search.generations} generations", file=sys.stderr)
