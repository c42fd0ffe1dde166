import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def shops():
    """Two shops, whose units follow the price in opposite ways."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "shop": np.repeat(["007", "NA"], 150),
            "price": random.uniform(1, 2, 300).round(3),
            "shelf": random.choice(["low", "high", None], 300),
            "day": pd.to_datetime("2024-01-01")
            + pd.to_timedelta(random.integers(0, 900, 300), "D"),
        }
    )
    frame.loc[::17, "price"] = np.nan
    slope = np.where(frame.shop == "007", 10, -10)
    return frame.assign(units=(slope * frame.price.fillna(1.5) + (frame.shelf == "high")).round(3))


@pytest.fixture(scope="session")
def weekly():
    random = np.random.default_rng(1)
    steps = np.tile(np.arange(70), 2)
    price = random.uniform(1, 2, 140).round(2)
    return pd.DataFrame(
        {
            "store": np.repeat([7, 4_006_381_333_931], 70),
            "week": pd.to_datetime("2024-01-01") + pd.to_timedelta(7 * steps, "D"),
            "price": price,
            "units": (50 - 10 * price + 5 * np.sin(steps * np.pi / 2)).round(2),
        }
    )
