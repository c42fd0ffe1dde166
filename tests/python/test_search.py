"""A search's episodes and its file, as Python sees them."""

import copy
import pickle

import numpy as np
import pytest
from safetensors import safe_open

import shoal


def test_the_weights_are_those_that_step():
    search = shoal.Search(3, 1, net="rnn:4", population=5)
    ih, hh, biases, out, last = np.split(search.weights.astype(float), [12, 28, 36, 40], axis=1)
    state = np.zeros((5, 2, 4))
    for step, x in enumerate(np.random.default_rng(0).normal(size=(6, 5, 2, 3))):
        if step == 3:
            ended = np.eye(2, 5, dtype=bool).T
            search.reset(ended)
            state[ended] = 0
        sums = x @ ih.reshape(5, 4, 3).mT + state @ hh.reshape(5, 4, 4).mT
        state = np.tanh(sums + biases.reshape(5, 2, 4).sum(1, keepdims=True))
        np.testing.assert_allclose(
            search.step(x), state @ out[..., None] + last[:, None], atol=1e-5
        )
    search.reset()
    assert search.step(np.zeros((5, 3))).shape == (5, 1)
    with pytest.raises(shoal.UsageError, match=r"\(5, episodes, 3\), not \(2, 3\)"):
        search.step(np.zeros((2, 3)))
    with pytest.raises(shoal.UsageError, match=r"booleans of the shape \(5, episodes\)"):
        search.reset([0, 1, 2, 3, 4])


def test_a_saved_pickled_or_copied_search_goes_on_from_within_an_episode(tmp_path):
    search = shoal.Search(2, 1, net="lstm:3", optimizer="cmaes", drifting=True, threads=1)
    x = np.random.default_rng(0).normal(size=(search.ask(), 3, 2))
    search.tell(search.step(x).sum((1, 2)))
    search.ask()
    search.step(x)
    search.save(tmp_path / "a.search")
    with safe_open(tmp_path / "a.search", "numpy") as file:
        assert file.metadata()["format"] == "shoal-search"
        assert file.get_tensor("states").size == len(x) * 3 * 6
    others = [shoal.Search.load(tmp_path / "a.search"), pickle.loads(pickle.dumps(search))]
    everyone = [search, copy.copy(search), *others]
    for one in everyone:
        one.tell(one.step(x).sum((1, 2)))
    for one in everyone:
        assert (one.generations, one.best_loss) == (2, search.best_loss)
        np.testing.assert_array_equal(one.weights, search.weights)
    with pytest.raises(shoal.UsageError, match="takes no seed="):
        shoal.Search.load(tmp_path / "a.search", seed=1)
