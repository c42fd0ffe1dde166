"""Tables in which some ids have what no other has."""

import numpy as np
import pandas as pd

QUICK = {"by": "store", "net": "8", "epochs": 3}
SERIES = {"by": "store", "time": "day", "target": "units", "horizon": 4}


def shops(seed=0, stores=12, each=40):
    """Its last store alone has a shelf, a grade, a discount and gaps. Ids' rows are interleaved."""
    random = np.random.default_rng(seed)
    rows = stores * each
    store = random.permutation(np.repeat(np.arange(stores), each))
    is_odd = (store == stores - 1) & (random.uniform(size=rows) < 0.4)
    price = random.uniform(1, 2, rows).round(3)
    return pd.DataFrame(
        {
            "line": np.arange(rows),
            "store": [f"{number:03}" for number in store],
            "price": np.where(is_odd, np.nan, price),
            "discount": np.where(is_odd, 0.5, 0),
            "shelf": np.where(is_odd, "window", random.choice(["low", "high"], rows)),
            "note": [f"note {row}" for row in range(rows)],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "grade": np.where(is_odd, "rare", random.choice(["a", "b"], rows)),
            "units": (10 * price + store + random.normal(size=rows)).round(3),
        }
    )


def sales(stores=12, days=70, seed=0):
    """History and future on business days, with a holiday in each. The first store ends early, the
    second starts late, and the third has holes."""
    random = np.random.default_rng(seed)
    dates = pd.bdate_range("2024-01-01", periods=days + 5).delete([30, days + 1])
    store, step = np.divmod(np.arange(stores * len(dates)), len(dates))
    promo = (step % 9 == 2).astype(int)
    day = dates[step]
    units = 20 + store + 2 * day.day_of_week + 6 * promo + random.normal(size=len(step))
    frame = pd.DataFrame({"store": store, "day": day, "promo": promo, "units": np.round(units, 2)})
    is_past = step < days - 1
    is_absent = ((store == 0) & (step > 50)) | ((store == 1) & (step < 25))
    is_absent |= (store == 2) & np.isin(step, [11, 38])
    history, future = frame[is_past & ~is_absent], frame[~is_past & (store > 0)]
    return history.reset_index(drop=True), future.drop(columns="units").reset_index(drop=True)


def file_of(model):
    return model.__getstate__()["file"]
