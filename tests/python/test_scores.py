"""Scores of classes against scikit-learn's, and the options on classes and quantiles."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

import shoal


def noisy_classes(count: int) -> pd.DataFrame:
    """Its features have few values, so that many probabilities are tied."""
    random = np.random.default_rng(0)
    x = random.integers(0, 4, (300, 3))
    y = (x + random.gumbel(size=x.shape))[:, :count].argmax(axis=1)
    return pd.DataFrame(x, columns=["a", "b", "c"]).assign(y=y, w=random.uniform(0.1, 3, 300))


@pytest.mark.parametrize("count", [2, 3])
def test_class_scores_are_those_of_scikit_learn(count: int) -> None:
    rows = noisy_classes(count)
    options = {"task": "classification", "threshold": {np.int64(1): 0.3}, "epochs": 10}
    model = shoal.train(rows, target="y", weight="w", **options)
    found = model.predict(rows)
    assert ((found.prediction == 1) == (found.p_1 >= 0.3)).all()
    scores = model.evaluate(rows)["scores"][0]
    classes = pd.DataFrame(scores["classes"])
    aucs = [roc_auc_score(rows.y == k, found[f"p_{k}"], sample_weight=rows.w) for k in range(count)]
    precision, recall, _, _ = precision_recall_fscore_support(
        rows.y, found.prediction, sample_weight=rows.w
    )
    np.testing.assert_allclose(classes[["auc", "precision", "recall"]].T, [aucs, precision, recall])
    assert list(classes.rows) == list(np.bincount(rows.y))
    assert scores["auc"] == pytest.approx(np.mean(aucs))


@pytest.mark.parametrize("kind", [int, float, bool])
def test_zeros_and_ones_come_back_as_classes(kind: type) -> None:
    rows = noisy_classes(2).astype({"y": kind})
    model = shoal.train(rows, target="y", ignore="w", epochs=20)
    found = model.predict(rows)
    assert found.prediction.dtype.kind == ("b" if kind is bool else "i")
    accuracy = model.evaluate(rows)["scores"][0]["accuracy"]
    assert accuracy == pytest.approx(np.mean(found.prediction == rows.y))
    assert accuracy > 0.65


def test_the_estimators_take_thresholds_weights_and_quantiles() -> None:
    rows = noisy_classes(2)
    x, labels = rows[["a", "b"]], np.array(["not_it", "is_it"])[rows.y]
    options = {"threshold": {"is_it": 0.2}, "class_weight": {"not_it": 2}}
    classifier = shoal.Classifier(epochs=10, options=options).fit(x, labels)
    assert list(classifier.predict(x) == "is_it") == list(classifier.predict_proba(x)[:, 0] >= 0.2)

    regressor = shoal.Regressor(epochs=2, options={"quantiles": [0.1, 0.9]}).fit(x, rows.w)
    assert regressor.predict(x).shape == (300,)
    assert list(regressor.model_.predict(x, quantiles=[0.25])) == ["prediction", "q0.25"]
