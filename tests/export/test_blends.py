"""What only a blend has: ramps, target means, each id's own levels, and several kinds of net."""

import re

import numpy as np
import pandas as pd
import pytest
from exported import Trial, mixed_table

STORES = [f"store {i}" for i in range(57)] + ["é", "数", "store"]


def sales_table(seed: int, rows: int = 480) -> pd.DataFrame:
    """Sales that depend on a `store` and on a `zip` code, with more of each than get inputs."""
    effects = np.random.default_rng(9).normal(size=(2, len(STORES)))
    random = np.random.default_rng(seed)
    store, place = random.integers(0, len(STORES), rows), random.integers(0, 41, rows)
    table = mixed_table(seed, rows)[["x0", "holed", "colour", "day", "y"]]
    sales = effects[0, store] + 3 * effects[1, place] + table.y
    return table.assign(
        store=np.array(STORES, dtype=object)[store],
        zip=90_000.0 + 7 * place,
        sales=sales,
        units=np.exp(sales / 4).round(2),
        level=pd.cut(sales, [-99, -1, 1, 99], labels=["low", "middle", "high"]).astype(str),
        busy=np.where(sales > 0, "yes", "no"),
    )


def new_sales() -> pd.DataFrame:
    table = sales_table(1, 200)
    table.loc[:7, "store"] = ["", "NA", "a", "zzz", "store 5x", "stor", "store 100", "ÿ"]
    table.loc[8:15, "zip"] = [np.nan, 0, 89_999, 90_000, 90_007.5, 90_280, 90_281, 1e40]
    return table


def header_of(trial: Trial) -> str:
    return str((trial.folder / "model.h").read_text())


@pytest.mark.parametrize(
    "options",
    [
        "--target sales",
        "--target sales,units --transform units=log1p --ensemble 2",
        "--target units --loss poisson",
        "--target units --effort high",
        "--target level,busy",
    ],
)
def test_target_means_of_categories_and_of_codes(trial: Trial, options: str) -> None:
    trial.train(sales_table(0), f"{options} --features x0,colour,zip,store,holed,day --epochs 3")
    trial.compare(new_sales())
    assert "model_means[" in header_of(trial)
    assert "model_keys[" in header_of(trial)


@pytest.mark.parametrize("features", ["store", "zip", "colour,store"])
def test_one_kind_of_column_alone(trial: Trial, features: str) -> None:
    trial.train(sales_table(0), f"--target sales --features {features} --epochs 3")
    trial.compare(new_sales())


def test_the_nets_for_many_rows(trial: Trial) -> None:
    trial.train(sales_table(0, 1500), "--target sales --features x0,zip,store,holed --epochs 3")
    trial.compare(new_sales())


def test_ramps_on_the_cycles_of_dates(trial: Trial) -> None:
    """A day's sine is zero at midnight and at noon, but for its rounding."""
    hours = np.arange(480)
    table = pd.DataFrame({"when": pd.Timestamp("2024-03-01") + pd.to_timedelta(hours * 3, "h")})
    table["y"] = np.random.default_rng(0).normal(size=8)[hours % 8] + (hours // 8 % 7 > 4)
    trial.train(table, "--target y --features when --epochs 10")
    trial.compare(table)
    trial.compare(table.assign(when=table.when + pd.to_timedelta(hours * 37, "h")))


def test_each_id_holds_only_its_own_levels(trial: Trial) -> None:
    small = sales_table(0, 120).assign(shop="small", store=lambda t: t.colour)
    large = sales_table(2, 3000).assign(shop="large", store=[f"s{i % 1000}" for i in range(3000)])
    large["sales"] = np.sin(np.arange(3000) % 1000) + large.y / 10
    both = pd.concat([large, small])
    trial.train(both, "--by shop --target sales --features x0,store --epochs 1")
    for shop, levels in (("small", range(1, 20)), ("large", range(1000, 1020))):
        trial.compare(both[2000:].assign(shop=shop), more=("--id", shop))
        assert int(re.findall(r"int32_t model_levels\[(\d+)\]", header_of(trial))[0]) in levels


def test_a_blend_that_was_trained_further(trial: Trial) -> None:
    """Its means then include codes that are not whole."""
    trial.train(sales_table(0), "--target sales --features x0,zip,store --epochs 3")
    later = sales_table(2)
    later.loc[:40, "zip"] = 90_007.5
    trial.train(later, f"--init {trial.model} --epochs 3")
    trial.compare(new_sales())


def test_the_nets_without_ramps_of_a_large_table(trial: Trial) -> None:
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50_000, 2)).round(2)).add_prefix("x")
    table["y"] = table.x0 * table.x1
    trial.train(table, "--target y --epochs 1 --validate 0.5")
    trial.compare(table[:100])
