import json
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import shoal

EASTERS = pd.to_datetime(["2022-04-17", "2023-04-09", "2024-03-31"])
QUICK = {"target": "units", "time": "day", "horizon": 7, "net": 4, "epochs": 2, "lags": 14}


@pytest.fixture(scope="module")
def shops():
    """They sell twice as much on Easter Sunday, and 30 more in a promotion."""
    days = pd.date_range("2022-01-01", "2024-04-02")
    random = np.random.default_rng(0)
    frames = []
    for region, shop in ("north", 1), ("north", 2), ("south", 3):
        promo = random.random(len(days)) < 0.2
        units = (100 + 30 * promo) * (1 + days.isin(EASTERS)) + random.normal(0, 2, len(days))
        own = {"day": days, "promo": promo * 1, "units": np.where(days < days[-7], units, np.nan)}
        frames.append(pd.DataFrame({"region": region, "shop": shop, **own}))
    return pd.concat(frames, ignore_index=True)


def influences_in(page):
    (found,), _ = json.JSONDecoder().raw_decode(page, re.search('"influences":', page).end())
    return {one["name"]: one for one in found["inputs"]}


def test_holidays_come_from_the_package_and_events_from_any_table(shops):
    options = {**QUICK, "by": "shop", "known": "promo", "ignore": "region"}
    events = pd.DataFrame({"date": EASTERS, "name": 'Påsk, "glad"'})
    for given in {"holidays": "DE-BB"}, {"events": events}, {"events": pl.from_pandas(events)}:
        parts = shoal.Forecaster(**options, **given).fit(shops).explain()
        assert parts.day.dtype == shops.day.dtype
        usual = 100 + 30 * shops.promo[shops.units.isna()].to_numpy()
        is_easter = [float(day in EASTERS) for day in parts.day]
        assert (parts.events / usual).tolist() == pytest.approx(is_easter, abs=0.2)
    with pytest.raises(shoal.UsageError, match="no place 'Atlantis'"):
        shoal.train(shops, **options, holidays="Atlantis")


def test_totals_have_the_sums_of_the_parts_and_the_report_their_sizes(shops):
    events = pd.DataFrame({"date": EASTERS, "name": "Easter"})
    options = {**QUICK, "by": ["region", "shop"], "known": "promo", "events": events}
    forecaster = shoal.Forecaster(**options, totals=True).fit(shops)
    parts = forecaster.explain()
    assert parts.prediction.tolist() == forecaster.forecast().prediction.tolist()
    assert parts.loc[:, "level":].sum(axis=1).tolist() == pytest.approx(parts.prediction)
    whole = parts[parts.region == "*"].set_index("day").loc[:, "prediction":]
    sums = parts[parts.shop != "*"].set_index("day").loc[:, "prediction":].groupby("day").sum()
    np.testing.assert_allclose(whole, sums, atol=1e-5)
    assert whole.events.max() > 250

    found = influences_in(forecaster.report())
    assert found["promo"]["values"] == [0, 1]
    assert found["promo"]["effects"] == pytest.approx([0, 30], abs=3)
    assert found["events"]["labels"] == ["Easter"]
    assert found["events"]["effects"] == pytest.approx([106], abs=15)


def test_a_tables_rows_keep_their_index_and_its_report_ranks_the_features():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.uniform(-1, 1, (600, 2)), columns=["a", "b"], index=range(5, 605))
    rows["kind"] = np.where(random.random(600) < 0.3, "<rare>", "usual")
    rows["y"] = 10 * rows.a + 3 * (rows.kind == "<rare>")
    model = shoal.train(rows, target="y", effort="low")
    assert model.explain(rows).index.equals(rows.index)
    found = influences_in(model.report(rows))
    assert list(found) == ["a", "kind", "b"]
    assert np.polyfit(found["a"]["values"], found["a"]["effects"], 1)[0] == pytest.approx(10, 0.05)
    assert found["kind"]["labels"] == ["<rare>", "usual"]
    assert found["kind"]["effects"] == pytest.approx([3, 0], abs=0.2)
