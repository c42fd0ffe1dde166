"""On a cluster of two processes, which listens on loopback alone."""

import os
import signal

import dask
import dask.dataframe as dd
import distributed
import pandas as pd
import pytest
from fleets import QUICK, SERIES, file_of, sales, shops
from pandas.testing import assert_frame_equal

import shoal
import shoal.dask

pytestmark = pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
ROWS = shops(stores=24).drop(columns="note")
OPTIONS = {"target": "grade", **QUICK}


class Watcher(distributed.WorkerPlugin):
    """Notes the longest frame that a task gives. Once `fuse` exists, the first worker to finish
    training a part kills itself, with that part's model and whatever else it holds."""

    def __init__(self, fuse):
        self.fuse = fuse

    def setup(self, worker):
        self.worker = worker
        worker.longest = 0

    def transition(self, key, start, finish, **_):
        if (start, finish) != ("executing", "memory"):
            return
        result = self.worker.data[key]
        if isinstance(result, pd.DataFrame):
            self.worker.longest = max(self.worker.longest, len(result))
        if type(result).__name__ == "Trained":
            try:
                self.fuse.unlink()
            except FileNotFoundError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture(scope="module")
def fuse(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster") / "fuse"


@pytest.fixture(scope="module")
def client(fuse):
    settings = {
        "temporary-directory": str(fuse.parent),
        "distributed.worker.profile.enabled": False,
    }
    with (
        dask.config.set(settings),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.register_plugin(Watcher(fuse))
        yield client


@pytest.fixture(scope="module")
def files(fuse):
    """Each has rows of every id."""
    paths = [fuse.parent / f"{number}.parquet" for number in range(6)]
    for number, path in enumerate(paths):
        ROWS[160 * number : 160 * (number + 1)].to_parquet(path)
    return dd.from_map(pd.read_parquet, paths, meta=ROWS[:0])


def process_ids(client):
    return set(client.run(os.getpid).values())


def test_a_fleet_is_that_of_one_process_and_no_task_holds_all_the_rows(client, files, tmp_path):
    assert len(process_ids(client) - {os.getpid()}) == 2
    model = shoal.dask.train(files, output=tmp_path / "model.shoal", **OPTIONS)
    expected = shoal.train(ROWS, **OPTIONS)
    assert (tmp_path / "model.shoal").read_bytes() == file_of(expected)
    longest = client.run(lambda dask_worker: dask_worker.longest).values()
    assert set(longest) == {len(ROWS) // 6}
    found = shoal.dask.predict(model, files).compute()
    assert_frame_equal(found, expected.predict(ROWS).astype(found.dtypes), check_exact=True)


def test_a_forecast_is_that_of_one_process_and_its_warnings_arrive(client):
    history, future = sales(stores=4)
    history["store"] = history.store.astype(str).astype("category")
    options = {"known": "promo", "net": "4", "epochs": 1, **SERIES}
    data = dd.from_pandas(history, npartitions=4)
    model = shoal.dask.train(data, **options)
    assert file_of(model) == file_of(shoal.train(history, **options))
    with pytest.warns(shoal.ShoalWarning, match="the rows end before the file does for .*'0'"):
        found = shoal.dask.forecast(model, data, future).compute()
    found = found.astype({"store": str}).sort_values(["store", "day"], ignore_index=True)
    assert_frame_equal(found, model.forecast(history, future).astype({"store": str}))


def test_a_killed_worker_loses_nothing(client, files, fuse):
    before = process_ids(client)
    fuse.touch()
    model = shoal.dask.train(files, **OPTIONS)
    client.wait_for_workers(2)
    assert len(before - process_ids(client)) == 1
    assert file_of(model) == file_of(shoal.train(ROWS, **OPTIONS))
