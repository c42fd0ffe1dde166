"""Small stand-ins for the files that a page supposes its reader has.

A maker is a function of the file's path, or a shell command. They are made in order.
"""

import csv
import datetime
import wave

import numpy as np


def table(rows):
    """A maker of a CSV file from a function that takes a random generator and yields its rows."""

    def make(path):
        made = list(rows(np.random.default_rng(0)))
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, made[0].keys())
            writer.writeheader()
            writer.writerows(made)

    return make


def sales_in(weeks):
    def rows(random):
        for level, store in enumerate(("007", "north")):
            for week in weeks:
                price = round(random.uniform(1, 2), 2)
                yield {
                    "store": store,
                    "week": datetime.date(2024, 1, 1) + datetime.timedelta(weeks=week),
                    "item": ("milk", "tea")[week % 2],
                    "price": price,
                    "units": round(40 + 20 * level - 10 * price + 5 * np.sin(week), 1),
                }

    return table(rows)


sales = sales_in(range(60))


@table
def stores(random):
    levels = {("north", "Leeds"): 80, ("north", "York"): 30, ("south", "Bath"): 50}
    for (region, store), level in (levels | {("south", "Hove"): 20}).items():
        for week in range(60):
            yield {
                "region": region,
                "store": store,
                "week": datetime.date(2024, 1, 1) + datetime.timedelta(weeks=week),
                "units": random.poisson(level * (1 + week / 200)),
            }


@table
def stocks(random):
    for ticker in ("ABC", "XYZ"):
        activity = 0
        for date in np.busday_offset("2023-07-03", range(384)):
            activity = 0.7 * activity + random.normal(0, 0.2)
            signal = round(random.normal(), 2)
            gain = round(0.005 * signal + random.normal(0, 0.01), 4)
            yield {
                "ticker": ticker,
                "date": date,
                "volume": round(5000 * np.exp(activity)),
                "signal": signal,
                "gain": gain,
                "move": "up" if gain > 0 else "down",
            }


def numbers(*features, target):
    def rows(random):
        for index, row in enumerate(random.uniform(-1, 1, (60, len(features))).round(3)):
            values = dict(zip(features, row, strict=True))
            if "id" in values:
                values["id"] = index
            yield values | {target: round(row[-1] ** 2, 3)}

    return table(rows)


def classes(target):
    def rows(random):
        for length, width in random.uniform(0, 1, (60, 2)).round(3):
            yield {"length": length, "width": width, target: "long" if length > width else "wide"}

    return table(rows)


@table
def payments(random):
    for amount in random.uniform(0, 100, 60).round(2):
        yield {"amount": amount, "status": "fraud" if amount > 85 else "sound"}


@table
def air(random):
    for hour in range(120):
        yield {"hour": hour, "pm25": round(30 + 9 * np.sin(hour * np.pi / 12) + random.normal(), 1)}


@table
def pumps(random):
    for pump in ("north", "south"):
        for t in range(60):
            heat = round(random.normal(70, 5), 1)
            yield {
                "pump": pump,
                "t": t,
                "heat": heat,
                "flow": round(random.normal(3, 1), 2),
                "shift": ("day", "night")[t // 5 % 2],
                "state": "fault" if heat > 72 else "sound",
            }


def sequences(key, time, target, labels):
    def rows(random):
        for take in range(24):
            for step in range(8):
                x = round(take % 2 * step + random.normal(), 2)
                yield {key: take, **({time: 10 * step} if time else {}), "x": x} | {
                    target: labels[take % 2]
                }

    return table(rows)


def pixels():
    return np.random.default_rng(0).integers(0, 256, (8, 28, 28), np.uint8)


def images(path):
    np.save(path, pixels())


def image_labels(path):
    np.save(path, np.arange(8) % 2)


@table
def pixel_table(_random):
    for index, image in enumerate(pixels()):
        yield {"label": index % 2} | {f"p{i}": value for i, value in enumerate(image.flat)}


def say(path, digits="1 2"):
    """A recording in which each digit is a tone."""
    time = np.arange(640) / 8000
    tones = [np.sin(2 * np.pi * 400 * int(digit) * time) for digit in digits.split()]
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((9000 * np.concatenate(tones)).astype("<i2").tobytes())


def recordings(target="text", said=("1 2", "2 3", "3 1")):
    def make(path):
        rows = [{"path": f"{path.stem}{i}.wav", target: said[i % len(said)]} for i in range(6)]
        for row in rows:
            say(path.parent / row["path"], row[target])
        table(lambda _random: rows)(path)

    return make


ENCOG = {
    "data.csv": numbers("x0", "x1", target="y0"),
    "data.egb": "shoal convert data.csv data.egb",
    "net.eg": "shoal encog create net.eg basic '2:B->TANH->4:B->LINEAR->1'",
}
IMAGES = {"images.npy": images, "labels.npy": image_labels}
HOUSES = numbers("id", "area", "rooms", target="price")
SALES = {"sales.csv": sales}
SALES_FORECASTER = SALES | {
    "sales.shoal": "shoal train sales.csv --by store --time week --target units --horizon 8 "
    "-o sales.shoal",
}
SALES_MODEL = SALES | {
    "sales.shoal": "shoal train sales.csv --by store --target units --epochs 2 -o sales.shoal"
}
PRICED_FORECASTER = SALES_FORECASTER | {"prices.csv": sales_in(range(60, 68))}
PENGUINS_MODEL = {
    "new.csv": classes("species"),
    "penguins.shoal": "shoal train new.csv --target species --epochs 2 -o penguins.shoal",
}

SUPPOSED = {
    "docs/how-to/checkpoints.md": SALES,
    "docs/reference/data.md": {"houses.csv": HOUSES},
    "docs/how-to/encog.md": ENCOG
    | SALES
    | {
        "new.csv": "cp data.csv new.csv",
        "test.egb": "cp data.egb test.egb",
    },
    "docs/how-to/forecasting.md": SALES
    | {"newer.csv": sales_in(range(64)), "prices.csv": sales_in(range(60, 68)), "air.csv": air},
    "docs/how-to/gpu-training.md": SALES | {"new.csv": sales},
    "docs/how-to/images.md": IMAGES
    | {"test.npy": images, "test_labels.npy": image_labels}
    | {"new.npy": images, "pixels.csv": pixel_table},
    "docs/how-to/cpp.md": SALES | {"new.csv": sales},
    "docs/how-to/reports.md": SALES | {"prices.csv": sales_in(range(60, 68))},
    "docs/how-to/stream.md": {"pumps.csv": pumps},
    "docs/how-to/optimizers.md": {
        "flowers.csv": classes("kind"),
        "curve.csv": numbers("x", target="y"),
    },
    "docs/how-to/scaling.md": SALES,
    "docs/how-to/scores.md": {"payments.csv": payments, "later.csv": payments},
    "docs/how-to/sequences.md": {
        "pumps.csv": pumps,
        "pump.csv": "grep -v ^south pumps.csv > pump.csv",
        "gestures.csv": sequences("take", "ms", "gesture", ("wave", "point")),
        "bits.csv": sequences("s", None, "y", (0, 1)),
    },
    "docs/how-to/speech.md": {
        "train.csv": recordings(),
        "new.csv": recordings(),
        "test.csv": recordings(),
        "call.wav": say,
        "words.csv": recordings("word", ("1 2", "2 3")),
        "strokes.csv": sequences("take", "ms", "text", ("ab", "ba")),
    },
    "docs/how-to/totals.md": {"stores.csv": stores},
    "docs/how-to/walk-forward.md": {"stocks.csv": stocks},
    "docs/how-to/training.md": SALES | {"more.csv": sales_in(range(64))},
    "shoal train --help": SALES
    | IMAGES
    | {
        "penguins.csv": classes("species"),
        "train.csv": recordings(),
        "data.csv": numbers("a", "b", target="y"),
    },
    "shoal forecast --help": PRICED_FORECASTER,
    "shoal backtest --help": SALES,
    "shoal predict --help": PENGUINS_MODEL,
    "shoal explain --help": PRICED_FORECASTER | PENGUINS_MODEL,
    "shoal eval --help": SALES_MODEL | {"test.csv": sales},
    "shoal align --help": {
        "test.csv": recordings(),
        "speech.shoal": "shoal train test.csv --task ctc --target text --epochs 2 -o speech.shoal",
    },
    "shoal info --help": SALES_MODEL,
    "shoal report --help": SALES_FORECASTER,
    "shoal convert --help": {
        "data.csv": HOUSES,
        "model.shoal": "shoal train data.csv --target price --ignore id --net 8 -o model.shoal",
    },
    "shoal merge --help": SALES
    | {
        "north.shoal": "grep -v ^007 sales.csv | shoal train - --by store --target units --net 8 "
        "--epochs 2 -o north.shoal",
        "south.shoal": "grep -v ^north sales.csv | shoal train - --by store --target units --net 8 "
        "--epochs 2 -o south.shoal",
    },
    "shoal encog --help": {"xor.csv": r"printf '0,0,0\n1,0,1\n0,1,1\n1,1,0\n' > xor.csv"},
}


def provide(reader, page):
    for name, maker in SUPPOSED.get(page, {}).items():
        if callable(maker):
            maker(reader.folder / name)
        else:
            reader.run(f"The stand-in for {name}", "sh", "-c", maker)
