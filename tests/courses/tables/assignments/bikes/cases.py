"""Inputs. All the data of this course is synthetic."""

import numpy as np
import pandas as pd

STATIONS = ["Quay", "Mill", "Park", "Dock", "Hill", "Fort"]


def some_trips(rng, count):
    """As after a filter, the index has gaps."""
    columns = {
        "day": pd.Timestamp("2030-11-01") + pd.to_timedelta(rng.integers(500, size=count), "D"),
        "station": rng.choice(STATIONS, count),
        "km": rng.uniform(0.5, 9, count).round(1),
    }
    return pd.DataFrame(columns, index=np.sort(rng.choice(3 * count, count, replace=False)))


def few_trips(rng):
    yield (some_trips(rng, 6),)


def many_trips(rng):
    yield from ((some_trips(rng, count),) for count in (15, 40, 120))


def with_stations(trips):
    def trips_and_stations(rng):
        stations = pd.DataFrame({"station": ["Quay", "Mill", "Park", "Quay", "Dock", "Pier"]})
        stations["district"] = ["east", "west", "west", "east", "south", "north"]
        yield from ((each, stations) for (each,) in trips(rng))

    return trips_and_stations


def durations(rng):
    for count in (5, 30):
        minutes = [0.5, 10, 10.5, 30, 30.5, np.nan, *rng.uniform(1, 60, count).round(1)]
        yield (pd.Series(minutes, rng.permutation(len(minutes)) + 100),)


def notes(rng):
    words = ["flat", "tyre", "bell", "rain", "late"]
    for count in (3, 8, 110):
        yield [" ".join(rng.choice(words, 5)) for _ in range(count)], words[:4]
