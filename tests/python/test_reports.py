"""What a report says of the forecasts, against pandas; and its plots and notebook views."""

import pickle
import sys
import warnings
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import shoal

matplotlib.use("agg")

OPTIONS = {"target": "units", "time": "month", "by": "shop", "horizon": 3}
QUICK = {"net": "4", "epochs": 3}
HOSTILE = "</pre></iframe><img src=x onerror='alert(1)'> $\\oops{$"
MONTHS = pd.date_range("2020-01-01", periods=51, freq="MS")


def shop(name, level, noise=0.02, months=slice(48)):
    random = np.random.default_rng(level)
    deal = (random.random(51) < 0.2).astype(int)
    deal[47:] = 0, 1, 1, 0
    shape = 1 + 0.3 * np.sin(np.arange(51) * np.pi / 6) + 0.5 * deal
    units = (level * shape * np.exp(noise * random.normal(size=51))).round(1)
    return pd.DataFrame({"shop": name, "month": MONTHS, "deal": deal, "units": units})[months]


@pytest.fixture(scope="module")
def rows():
    shops = [shop("big", 900), shop("wild", 300, 0.4), shop("tiny", 2, 0.8), shop(HOSTILE, 50)]
    return pd.concat(shops, ignore_index=True)


@pytest.fixture(scope="module")
def plan(rows):
    return pd.concat(shop(name, 1, months=slice(48, 51)) for name in rows.shop.unique()).drop(
        columns="units"
    )


@pytest.fixture(scope="module")
def fitted(rows):
    return shoal.Forecaster(**OPTIONS, known="deal").fit(rows)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def quiet_content(report, *tables, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", shoal.ShoalWarning)
        return report(*tables, **options)._content()


def ahead(plot):
    return plot["forecasts"][-1]["values"]


def totals(forecast):
    return list(forecast.groupby("month").prediction.sum())


def names(content, places):
    return [content["nets"][place]["cells"][0] for place in places]


def test_it_opens_on_the_sum_of_what_forecast_gives(fitted, rows, plan):
    content = fitted.report(future=plan, point="mean")._content()
    (overview,) = content["overviews"]
    forecast = totals(fitted.forecast(future=plan, point="mean"))
    actual = rows.groupby("month").units.sum()
    assert ahead(overview["plot"]) == pytest.approx(forecast, rel=1e-4)
    assert overview["plot"]["actual"] == pytest.approx(list(actual), rel=1e-4)
    assert "low" not in overview["plot"]["forecasts"][-1]
    assert "mean forecasts" in overview["notes"][0]
    assert overview["outlook"]["sum"] == pytest.approx(sum(forecast))
    assert overview["outlook"]["before"] == pytest.approx(actual["2023-01":"2023-03"].sum())
    assert names(content, overview["rankings"][0]["nets"]) == ["big", "wild", HOSTILE, "tiny"]
    worst = max(content["nets"], key=lambda net: net["badness"])
    assert worst["cells"][0] == "wild"
    assert worst["plot"]["inputs"][0]["values"][-4:] == [0, 1, 1, 0]


def test_the_total_adds_medians_only_where_those_come_to_the_same(fitted, rows, plan):
    steady = rows[rows.shop.isin(["big", HOSTILE])]
    (overview,) = quiet_content(fitted.report, steady, plan)["overviews"]
    medians = totals(fitted.forecast(steady, plan[plan.shop.isin(steady.shop)]))
    assert ahead(overview["plot"]) == pytest.approx(medians, rel=1e-4)
    assert "median forecasts" in overview["notes"][0]

    sparse = rows.drop(columns="deal").assign(units=np.random.default_rng(0).poisson(0.4, 192))
    forecaster = shoal.Forecaster(**OPTIONS).fit(sparse)
    (overview,) = forecaster.report()._content()["overviews"]
    means = totals(forecaster.forecast(point="mean"))
    assert ahead(overview["plot"]) == pytest.approx(means, rel=1e-4)
    assert overview["plot"]["medians"] == pytest.approx(totals(forecaster.forecast()), rel=1e-4)
    assert "mean forecasts" in overview["notes"][0]


def test_where_the_plan_ends_the_usual_values_are_taken_and_marked(fitted, rows, plan):
    with pytest.warns(shoal.ShoalWarning, match="usual recent value"):
        page = fitted.report(future=plan[plan.month == MONTHS[48]], point="mean")
    (plot,) = page._content()["overviews"]
    medians = plan.shop.map(rows.groupby("shop").tail(13).groupby("shop").deal.median())
    deals = np.where(plan.month == MONTHS[48], plan.deal, medians)
    usual = fitted.forecast(future=plan.assign(deal=deals), point="mean")
    assert ahead(plot["plot"]) == pytest.approx(totals(usual), rel=1e-4)
    assert plot["plot"]["unplanned"] == 49
    with pytest.raises(shoal.Error, match="usual recent value"):
        fitted.report(strict=True)
    with pytest.raises(shoal.UsageError, match="continues the data"):
        fitted.model_.report(future=plan)


def test_training_plots_the_planned_rows(rows, plan, tmp_path):
    whole = pd.concat([rows, plan])
    model = shoal.train(whole, **OPTIONS, **QUICK, known="deal", report=tmp_path / "r.html")
    plot = shoal.Page((tmp_path / "r.html").read_text())._content()["overviews"][0]["plot"]
    assert plot.get("medians", ahead(plot)) == pytest.approx(
        totals(model.forecast(whole)), rel=1e-4
    )
    assert "unplanned" not in plot


def test_the_total_of_ragged_series_adds_what_there_is_and_says_so(fitted, rows, plan):
    stopped = (rows.shop == "wild") & (rows.month > MONTHS[45])
    late = shop("new", 200, months=slice(30, 48))
    ragged = pd.concat([rows[~stopped].drop(index=20), late])
    future = pd.concat([plan, plan[plan.shop == "big"].assign(shop="new")])
    content = quiet_content(fitted.report, ragged, future)
    (overview,) = content["overviews"]
    actual = ragged.groupby("month").units.sum()
    assert overview["plot"]["actual"] == pytest.approx(list(actual), rel=1e-4)
    assert np.flatnonzero(overview["plot"]["filled"] > 1.001 * actual).tolist() == [20, 46, 47]
    notes = " ".join(overview["notes"])
    assert "adds up 5 series" in notes
    assert "1 series begins after" in notes
    assert "1 series has no values at the end" in notes
    assert content["nets"][-1]["cells"][-1] == "new"


def test_totals_among_the_ids_are_not_counted_twice():
    low = pd.concat(
        shop(name, level).assign(region=region)
        for region, name, level in [("n", "a*", 10), ("n", "b", 20), ("s", "c", 40)]
    )
    regions = low.groupby(["region", "month"], as_index=False).units.sum().assign(shop="*")
    whole = low.groupby("month", as_index=False).units.sum().assign(region="*", shop="*")
    every = pd.concat([low, regions, whole]).drop(columns="deal")
    forecaster = shoal.Forecaster(**OPTIONS | {"by": ["region", "shop"]}, **QUICK).fit(every)
    content = forecaster.report()._content()
    (overview,) = content["overviews"]
    assert names(content, [overview["net"]]) == ["*,*"]
    assert overview["plot"]["actual"] == pytest.approx(list(whole.units), rel=1e-4)
    assert "low" in overview["plot"]["forecasts"][-1]
    assert [names(content, own["nets"]) for own in overview["rankings"]] == [
        ["s,*", "n,*"],
        ["s,c", "n,b", "n,a*"],
    ]
    assert "of 3 series" in content["tables"][0]["title"]
    without = quiet_content(forecaster.report, pd.concat([low, regions]))["overviews"][0]
    assert without["plot"]["actual"] == pytest.approx(list(whole.units), rel=1e-4)
    assert forecaster.plot(ids=("n", "b")).axes[0].get_title("left") == "region n · shop b"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda rows: rows.assign(units=rows.units - rows.units.mean()), "values are negative"),
        (lambda rows: rows.assign(units=[f"{i % 9 + 1}%" for i in rows.index]), "percentages"),
        (lambda rows: rows.assign(month=rows.index % 48)[:-5], "do not share their times"),
    ],
)
def test_there_is_no_total_where_it_would_mean_nothing(rows, change, reason, tmp_path):
    change(rows).to_csv(tmp_path / "rows.csv", index=False)
    forecaster = shoal.Forecaster(**OPTIONS, **QUICK, features="units").fit(tmp_path / "rows.csv")
    (overview,) = forecaster.report()._content()["overviews"]
    assert "plot" not in overview
    assert reason in overview["notes"][0]
    assert len(forecaster.plot().axes) == 4


def test_a_backtests_total_adds_up_each_fold(rows, tmp_path):
    options = {**OPTIONS, **QUICK, "features": "units", "folds": 2, "report": tmp_path / "r.html"}
    tried = (
        shoal.backtest(rows, **options).forecasts.groupby("month")[["units", "prediction"]].sum()
    )
    (overview,) = shoal.Page((tmp_path / "r.html").read_text())._content()["overviews"]
    drawn = [value for line in overview["plot"]["forecasts"] for value in line["values"]]
    assert drawn == pytest.approx(list(tried.prediction), rel=1e-4)
    miss = (tried.prediction - tried.units).abs().sum() / tried.units.sum()
    assert overview["miss"] == pytest.approx(100 * miss)


def test_plot_draws_the_forecasts_at_their_dates(fitted, plan):
    figure = fitted.plot(future=plan, point="mean")
    figure.canvas.draw()
    titles = [axes.get_title("left") for axes in figure.axes]
    assert titles[:3] == ["Total units (the sum of the series' mean forecasts)", "big", "wild"]

    axes = pyplot.subplots()[1]
    assert fitted.plot(future=plan, ids=HOSTILE, ax=axes) is axes
    axes.figure.canvas.draw()
    forecast = fitted.forecast(future=plan, quantiles=[0.1, 0.9]).query("shop == @HOSTILE")
    line = next(line for line in axes.lines if line.get_label() == "forecast")
    assert list(line.get_xdata()) == list(forecast.month)
    assert line.get_ydata() == pytest.approx(forecast.prediction, rel=1e-4)
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert [band.min(), band.max()] == pytest.approx(
        [forecast["q0.1"].min(), forecast["q0.9"].max()], rel=1e-4
    )


def test_plot_says_what_it_cannot_do(fitted, plan, monkeypatch):
    with pytest.raises(shoal.UsageError, match="one plot, not 2"):
        fitted.plot(future=plan, ids=["big", "wild"], ax=pyplot.subplots()[1])
    with pytest.raises(shoal.UsageError, match="no target 'sales'"):
        fitted.plot(future=plan, target="sales")
    with pytest.raises(shoal.Error, match="nowhere"):
        fitted.plot(future=plan, ids="nowhere")
    with pytest.raises(shoal.UsageError, match=r"give plot\(\) the history"):
        pickle.loads(pickle.dumps(fitted)).plot()
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"shoal\[plot\]"):
        fitted.plot()


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_a_printed_model_says_what_it_is(fitted):
    assert repr(fitted.model_).startswith("<shoal.Model: A forecaster, trained with by=")
    assert "\n" not in repr(fitted.model_)


def test_a_notebook_shows_the_users_text_as_text(fitted, rows, plan):
    for shown in (fitted, fitted.model_, fitted.model_.info()):
        view = Parsed(shown._repr_html_())
        assert HOSTILE[:20] in view.text
        assert not {"img", "script"} & {tag for tag, _ in view.tags}
    page = fitted.report(future=plan)
    ((tag, attributes),) = Parsed(page._repr_html_()).tags
    assert (tag, attributes["sandbox"], attributes["srcdoc"]) == ("iframe", "allow-scripts", page)
    assert shoal.Forecaster(**OPTIONS)._repr_html_() is None

    estimator = shoal.Regressor(by="shop", **QUICK)
    assert "RMSE" not in estimator._repr_html_()
    estimator.fit(rows[["shop", "deal"]], rows.units)
    view = Parsed(estimator._repr_mimebundle_()["text/html"])
    assert "RMSE" in view.text
    assert "img" not in {tag for tag, _ in view.tags}


def test_a_large_fleets_views_stay_small(monkeypatch):
    x = np.random.default_rng(0).normal(size=(6000, 2))
    table = {"id": np.arange(6000) // 20, "x": x[:, 0], "y": x[:, 1]}
    model = shoal.train(table, by="id", target="y", net="2", epochs=1)
    monkeypatch.setattr("shoal._page._MOST_EMBEDDED", 100_000)
    assert len(str(model.info())) > 15_000
    views = [model._repr_html_(), *model.info()._repr_mimebundle_().values()]
    views += model.report()._repr_mimebundle_().values()
    assert max(map(len, views)) < 10_000
    assert "The worst 5 of 300" in views[0]
