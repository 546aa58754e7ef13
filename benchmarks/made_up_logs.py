"""Made-up logs of orders, with segments that fail."""

import numpy as np
import pandas as pd

SIZES = {"region": 4, "app": 3, "payment": 5, "plan": 2, "shop": 8}
START = pd.Timestamp("2025-03-03")


def log(seed, days=21, hourly=300, sizes=SIZES):
    """Orders with a daily and a weekly season, uneven segments that wander a little, and 2% of failures."""
    rng = np.random.default_rng(seed)
    hours = np.arange(24 * days)
    rate = hourly * (1 + 0.6 * np.sin(2 * np.pi * (hours - 8) / 24)) * np.where(hours // 24 % 7 > 4, 0.7, 1)
    hour = np.repeat(hours, rng.poisson(rate * rng.lognormal(0, 0.03, len(hours))))
    seconds = np.sort(3600 * hour + rng.integers(0, 3600, len(hour)))
    columns = {"time": START + pd.to_timedelta(seconds, "s")}
    for name, size in sizes.items():
        shares = rng.dirichlet(np.full(size, 6)) * rng.lognormal(0, 0.03, (len(hours), size))
        edges = np.cumsum(shares / shares.sum(axis=1, keepdims=True), axis=1)[:, :-1].astype(np.float32)
        codes = (rng.random(len(hour), np.float32)[:, None] > edges[hour]).sum(axis=1)
        columns[name] = pd.Categorical.from_codes(codes, [f"{name}-{k}" for k in range(size)])
    amount, failed = rng.lognormal(3, 0.6, len(hour)).round(2), rng.random(len(hour)) < 0.02
    return pd.DataFrame(columns | {"amount": amount, "failed": failed.astype(int)})


def rows_of(frame, where, start=0, hours=10**5):
    hour = (frame["time"] - START) / pd.Timedelta("1h")
    return (
        (hour >= start) & (hour < start + hours) & np.all([frame[k] == v for k, v in where.items()], axis=0)
    )


def planted(frame, where, start, hours, fault, seed=0):
    """`fault` is a fall to a tenth of the orders, a rise to four times as many, or 30% of failures."""
    inside, chance = rows_of(frame, where, start, hours), np.random.default_rng(seed).random(len(frame))
    if fault == "failures":
        return frame.assign(failed=np.where(inside, chance < 0.3, frame["failed"]))
    copies = np.where(inside, 4 if fault == "rise" else chance < 0.1, 1)
    return frame.iloc[np.repeat(np.arange(len(frame)), copies)].reset_index(drop=True)


def causes(frame, count, rng):
    """Segments of one to three dimensions, with 2% to 45% of the orders, that overlap by under half."""
    while True:
        depths = rng.integers(1, 4, count)
        for _ in range(20):
            row = frame.iloc[rng.integers(len(frame), size=count)]
            found = [
                {str(name): row.iloc[k][name] for name in rng.choice(list(SIZES), depth, replace=False)}
                for k, depth in enumerate(depths)
            ]
            masks = [rows_of(frame[::20], where) for where in found]
            is_apart = count == 1 or (masks[0] & masks[1]).sum() < 0.5 * min(map(np.sum, masks))
            # Beside one of two plans, naming the other adds nothing, so no answer would be the exact one.
            is_apart &= (
                not any(list(one) == ["plan"] for one in found) or sum("plan" in w for w in found) == 1
            )
            if is_apart and all(0.02 <= mask.mean() <= 0.45 for mask in masks) and sum(masks).mean() < 0.6:
                return found
