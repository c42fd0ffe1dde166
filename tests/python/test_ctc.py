import itertools
from collections import defaultdict

import numpy as np
import pytest

import shoal

SCORES = np.random.default_rng(0).normal(size=(5, 3, 3))
LENGTHS = [5, 4, 2]
TARGETS = [[1, 1], [2, 1, 2], []]


def every_path(item):
    """The log-probabilities of all the paths, by what they spell."""
    scores = SCORES[: LENGTHS[item], item]
    logs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    found = defaultdict(list)
    for path in itertools.product(range(3), repeat=len(logs)):
        labels = tuple(label for label, _ in itertools.groupby(path) if label != 0)
        found[labels].append(logs[range(len(logs)), path].sum())
    return found


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_the_loss_is_the_sum_over_all_paths(kind):
    expected = [-np.logaddexp.reduce(every_path(i)[tuple(TARGETS[i])]) for i in range(3)]
    scores = np.asfortranarray(SCORES, kind)
    np.testing.assert_allclose(shoal.ctc.loss(scores, TARGETS, LENGTHS), expected, rtol=1e-5)


@pytest.mark.parametrize("as_logs", [False, True])
def test_the_gradient_agrees_with_finite_differences(as_logs):
    _, gradient = shoal.ctc.loss_and_gradient(SCORES, TARGETS, LENGTHS, log_probabilities=as_logs)
    for place in np.ndindex(SCORES.shape):
        step = np.zeros_like(SCORES)
        step[place] = 1e-6
        up, down = (
            shoal.ctc.loss(SCORES + own, TARGETS, LENGTHS, log_probabilities=as_logs).sum()
            for own in (step, -step)
        )
        assert gradient[place] == pytest.approx((up - down) / 2e-6, abs=1e-6)


def test_decoders_and_the_aligner_find_the_best():
    greedy = shoal.ctc.greedy(SCORES, LENGTHS)
    beams = shoal.ctc.beam_search(SCORES, LENGTHS, width=99, n_best=2)
    aligned = shoal.ctc.align(SCORES, TARGETS, LENGTHS)
    for item in range(3):
        paths = every_path(item)
        assert tuple(greedy[item].labels) == max(paths, key=lambda labels: max(paths[labels]))
        ranked = sorted(paths, key=lambda labels: -np.logaddexp.reduce(paths[labels]))
        assert [tuple(path.labels) for path in beams[item]] == ranked[:2]
        assert aligned[item].log_probability == pytest.approx(max(paths[tuple(TARGETS[item])]))
    spans = shoal.ctc.align(9 * np.eye(3)[[0, 2, 2, 0, 1]][:, None], [[2, 1]])[0].spans
    assert [span[:2] for span in spans] == [(1, 3), (4, 5)]


def test_problems_are_named_or_skipped():
    targets = [[1, 1, 1, 1], [2**32 + 1], [2]]
    with pytest.raises(shoal.Error, match="item"):
        shoal.ctc.loss(SCORES, targets)
    losses = shoal.ctc.loss(SCORES, targets, skip_problems=True)
    assert (losses[0], np.isnan(losses[1]), np.isfinite(losses[2])) == (np.inf, True, True)
    for arguments, words in [
        ((SCORES[0], TARGETS), "for one item"),
        ((SCORES, TARGETS[:2]), "3 items, but there are 2 targets"),
        ((SCORES, [[1.5]] * 3), "whole numbers"),
        ((SCORES, TARGETS, [1]), "1 lengths"),
    ]:
        with pytest.raises(shoal.UsageError, match=words):
            shoal.ctc.loss(*arguments)
    with pytest.raises(shoal.UsageError, match="no option 'blanc'"):
        shoal.ctc.greedy(SCORES, blanc=1)
