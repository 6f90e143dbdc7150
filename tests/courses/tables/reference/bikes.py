"""The solutions. Top-level names are those that the notebook has."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

DATA = Path(__file__).parents[1] / "assignments/bikes/data"
trips = pd.read_csv(DATA / "trips.csv", parse_dates=["day"])

incomplete = set(trips.columns[trips.isna().any()])
clean = trips.dropna(subset=["minutes"]).reset_index(drop=True)
mean_minutes = clean.groupby("rider")["minutes"].mean()
long_share = (clean["minutes"] > 30).mean()


def with_districts(trips, stations):
    return trips.merge(stations.drop_duplicates(), on="station", how="left")


def busiest(trips):
    counts = trips.groupby("station").size().rename("trips")
    return counts.reset_index().sort_values("trips", ascending=False).reset_index(drop=True)


def km_by_month(trips):
    return trips.groupby(trips["day"].dt.to_period("M"))["km"].sum()


def length_band(minutes):
    return pd.cut(minutes, [0, 10, 30, np.inf], labels=["short", "medium", "long"])


def count_words(notes, vocabulary):
    return sparse.csr_array([[note.split().count(word) for word in vocabulary] for note in notes])


def split(trips, size):
    test = trips.sample(size)
    return trips.drop(test.index), test


model = make_pipeline(StandardScaler(), LogisticRegression())
model.fit(clean[["minutes", "km"]], clean["rider"])
accuracy = model.score(clean[["minutes", "km"]], clean["rider"])
