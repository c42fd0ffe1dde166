"""The library as a guest in Python's process: threads, signals, fork, and bad files."""

import gzip
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import shoal

ENDLESS = {"target": "units", "validate": 0, "epochs": 10**8}


def test_other_threads_run_while_it_trains(shops):
    # The job ends only once another thread has run between two looks, when no Python code of this
    # thread could have let it.
    turns = []
    done = threading.Event()

    def count():
        while not done.wait(0.001):
            turns.append(0)

    def goes_on(_):
        enough = len(turns) > 3
        turns.clear()
        return not enough

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    counter = threading.Thread(target=count)
    counter.start()
    try:
        model = shoal.train(shops, progress=goes_on, max_time=60, threads=1, **ENDLESS)
    finally:
        done.set()
        counter.join()
        sys.setswitchinterval(interval)
    assert model.summary["interrupted"]


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_stops_training_and_keeps_the_best_so_far(shops):
    def press(progress):
        if progress.epoch > 20 and not timer.ident:
            timer.start()  # It fires while the library, not Python, is running.

    timer = threading.Timer(0.005, os.kill, (os.getpid(), signal.SIGINT))
    fitted = shoal.Regressor(validate=0, epochs=10**8, max_time=60, progress=press)
    rows = shops[["shop", "price"]]
    with pytest.raises(KeyboardInterrupt) as raised:
        fitted.fit(rows, shops.units)
    assert raised.value.model is fitted.model_
    assert fitted.model_.info()["statuses"] == {"interrupted": 1}
    assert np.isfinite(fitted.predict(rows)).all()


def test_ctrl_c_ends_a_script_as_usual_after_a_bar_was_shown():
    script = """
import numpy, shoal
rows = numpy.random.default_rng(0).normal(size=(500, 3))
shoal.train(rows, target="x2", validate=0, epochs=10**8, max_time=60, progress=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as child:
        assert child.stderr.read(10) == b"\rTraining:"
        child.send_signal(signal.SIGINT)
        assert child.stderr.read().endswith(b"KeyboardInterrupt\n")
    assert child.returncode == -signal.SIGINT


@pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
def test_the_bar_counts_nets_and_is_gone_at_the_end(shops, capsys):
    shoal.train(shops, by="shop", progress=True, max_time=1.5, threads=1, **ENDLESS)
    *drawn, wiped, rest = capsys.readouterr().err.split("\r")
    assert re.fullmatch(r"Training: +\d+%\|.*, \d+/\d+ nets\] *", drawn[-1])
    assert wiped.isspace() and not rest


def test_an_exception_in_the_progress_function_ends_the_job(weekly):
    with pytest.raises(ZeroDivisionError):
        shoal.backtest(weekly, by="store", time="week", progress=lambda _: 1 / 0, **ENDLESS)


def work_in_child(data, model, scores, pipe):
    fresh = shoal.train(data, by="shop", target="units", epochs=3, threads=2)
    try:
        on_gpu = model.predict(data, device="opencl:0").prediction.to_numpy()
    except shoal.DeviceError as error:
        on_gpu = str(error)
    losses = shoal.ctc.loss(scores, [[1, 2]] * 64, threads=2)
    pipe.send((pickle.loads(pickle.dumps(model)).predict(data), fresh, losses, on_gpu))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_trains_and_predicts(shops):
    model = shoal.train(shops, by="shop", target="units", epochs=3, threads=2)
    scores = np.random.default_rng(0).normal(size=(200, 64, 30))
    losses = shoal.ctc.loss(scores, [[1, 2]] * 64, threads=2)  # It keeps its threads.
    assert shoal.devices()["devices"][0]["id"] == "cpu"  # It loads the drivers.
    ours, theirs = multiprocessing.Pipe()
    context = multiprocessing.get_context("fork")
    child = context.Process(target=work_in_child, args=(shops, model, scores, theirs), daemon=True)
    child.start()
    assert ours.poll(120), "the child hangs"
    predicted, fresh, child_losses, on_gpu = ours.recv()
    child.join()
    assert predicted.equals(model.predict(shops))
    assert fresh.predict(shops).equals(predicted)
    np.testing.assert_array_equal(child_losses, losses)
    if isinstance(on_gpu, str):
        assert "fork" in on_gpu or "OpenCL" in on_gpu
    else:
        np.testing.assert_allclose(on_gpu, predicted.prediction, atol=1e-3)


GOOD = b"a,y\n" + b"".join(b"%d,%d\n" % (i % 7, i % 11) for i in range(200_000))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (GOOD + b"1,2,3\n" + GOOD[4:], "line 200002"),
        (GOOD + b'"1,2\n', "quote"),
        (GOOD + b"1x,2\n", "'1x'"),
        (gzip.compress(GOOD)[:-20], "cut off"),
        (bytes(range(256)) * 99, "bad.csv"),
    ],
    ids=["empty", "ragged", "quote", "typo", "gzip", "binary"],
)
def test_a_bad_file_is_an_exception(content, words, tmp_path):
    (tmp_path / "bad.csv").write_bytes(content)
    with pytest.raises(shoal.Error, match=words):
        shoal.train(tmp_path / "bad.csv", target="y", threads=4)
    with pytest.raises(shoal.Error, match="cannot load"):
        shoal.load(tmp_path / "bad.csv")


def test_threads_share_a_model_and_each_has_its_own_error(shops):
    model = shoal.train(shops, by="shop", target="units", epochs=2)
    expected = model.predict(shops)

    def use(turn):
        with pytest.raises(shoal.Error, match=f"'id{turn}'"):
            model.predict(shops, id=f"id{turn}")
        return model.predict(shops).equals(expected)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(use, range(64)))
