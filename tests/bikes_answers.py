"""Synthetic answers to the course in tests/courses/tables."""

from support import about

RIGHT = {
    "incomplete": "incomplete = {name for name in trips if trips[name].isna().any()}",
    "features": 'features = ["minutes", "km"]',
    "clean": 'clean = trips[trips["minutes"].notna()].reset_index(drop=True)',
    "mean_minutes": 'mean_minutes = clean.groupby("rider").minutes.mean()',
    "long_share": "long_share = (clean.minutes > 30).mean()",
    "leaks": 'leaks = ["a", "c"]',
    "with_districts": """def with_districts(trips, stations):
    return trips.merge(stations.drop_duplicates(), how="left")""",
    "busiest": """def busiest(trips):
    return trips.station.value_counts().rename("trips").reset_index()""",
    "km_by_month": """def km_by_month(trips):
    return trips.km.groupby(trips.day.dt.to_period("M")).sum()""",
    "length_band": """def length_band(minutes):
    return pd.cut(minutes, [0, 10, 30, 1e9], labels=["short", "medium", "long"])""",
    "count_words": """def count_words(notes, vocabulary):
    return sparse.csr_matrix([[n.split().count(w) for w in vocabulary] for n in notes])""",
    "split": """def split(trips, size):
    shuffled = trips.sample(frac=1)
    return shuffled[size:], shuffled[:size]""",
    "model": 'model = LogisticRegression().fit(clean[["minutes", "km"]], clean.rider)',
    "accuracy": 'accuracy = model.score(clean[["minutes", "km"]], clean.rider)',
}

OTHER_STYLES = {
    "incomplete": "incomplete = trips.columns[trips.isna().sum() > 0]",
    "features": 'features = trips.select_dtypes("number").columns',
    "clean": """clean = trips.copy()
clean.dropna(subset="minutes", inplace=True)
clean["rider"] = clean["rider"].astype("category")
clean = clean.sort_values("km", ignore_index=True)[clean.columns[::-1]]""",
    "mean_minutes": 'mean_minutes = clean.pivot_table("minutes", "rider", observed=True).iloc[::-1]',
    "long_share": "long_share = round(len(clean.query('minutes > 30')) / len(clean), 2)",
    "leaks": 'leaks = "C, a"',
    "with_districts": """def with_districts(trips, stations):
    lookup = dict(zip(stations.station, stations.district))
    rows = [{**row, "district": lookup.get(row["station"])} for row in trips.to_dict("records")]
    return pd.DataFrame(rows[::-1])""",
    "busiest": """def busiest(trips):
    counts = trips.groupby("station", as_index=False).agg(trips=("km", "size"))
    return counts.sort_values(["trips", "station"], ascending=False, ignore_index=True)""",
    "km_by_month": """def km_by_month(trips):
    trips["month"] = trips["day"].dt.to_period("M")
    return trips.groupby("month", sort=False)["km"].sum().astype("Float64")""",
    "length_band": """def length_band(minutes):
    name = lambda m: "short" if m <= 10 else "medium" if m <= 30 else "long"
    return minutes.map(name, na_action="ignore").sort_index()""",
    "count_words": """def count_words(notes, vocabulary):
    counts = sparse.lil_array((len(notes), len(vocabulary)))
    for row, note in enumerate(notes):
        for word in note.split():
            if word in vocabulary:
                counts[row, vocabulary.index(word)] += 1
    return counts""",
    "split": """from sklearn.model_selection import train_test_split
def split(trips, size):
    return train_test_split(trips, test_size=size)""",
    "model": """class ByPace:
    def predict(self, table):
        return np.where(table.minutes / table.km < 4.8, "member", "casual")
model = ByPace()""",
    "accuracy": "accuracy = np.mean(model.predict(clean) == clean.rider)",
}


def function(heading, body):
    return heading.partition("(")[0], f"def {heading}:\n    return {body}"


def variable(code):
    return code.partition(" ")[0], code


JOIN, MONTHS = "with_districts(trips, stations)", 'trips.km.groupby(trips.day.dt.to_period("M"))'
COUNTS = 'trips.station.value_counts().rename("trips")'
MEANS = 'clean.groupby("rider").minutes.mean()'

# Each has its question and code, the points that it keeps, and words of its feedback.
WRONG = {
    "swapped-labels": (*variable(f"mean_minutes = {MEANS}.set_axis(['member', 'casual'])"), about(1.5, 2), "under the wrong row labels"),
    "no-labels": (*variable(f"mean_minutes = {MEANS}.values"), about(1.5, 2), "It should be a Series with its labels"),
    "median": (*variable('mean_minutes = clean.groupby("rider").minutes.median()'), about(1.5, 2), "the rows `casual` and `member`"),
    "not-reset": (*variable('clean = trips.dropna(subset="minutes")'), 1.5, "the index is not reset"),
    "old-index": (*variable('clean = trips.dropna(subset="minutes").reset_index()'), about(1.5, 2), "`drop=True`"),
    "drops-too-many": (*variable("clean = trips.dropna().reset_index(drop=True)"), 0, "Rows are missing"),
    "lacks-a-column": (*variable('clean = trips.dropna(subset="minutes", ignore_index=True).drop(columns="day")'), about(1.4, 2), "A column is missing. Look at the column `day`"),
    "other-order": (*variable('features = ["km", "minutes"]'), 0, "in another order"),
    "lacks-an-item": (*variable('incomplete = {"minutes"}'), 0, "lacks some of its items"),
    "one-choice": (*variable('leaks = "a"'), 0, "The value is wrong"),
    "no-option": (*variable('leaks = ["a", "e"]'), 0, "some of 'a', 'b', 'c', 'd'"),
    "boastful": (*variable("accuracy = 1.5"), 0, "The value is wrong"),
    "inner-join": (*function(JOIN, "trips.merge(stations.drop_duplicates())"), about(3, 4), "Rows are missing, as after an inner join"),
    "doubling-join": (*function(JOIN, 'trips.merge(stations, how="left")'), about(0.6, 4), "Rows are doubled"),
    "ascending": (*function("busiest(trips)", f"{COUNTS}.sort_values().reset_index()"), 3, "sorted in another order"),
    "still-in-index": (*function("busiest(trips)", f"{COUNTS}.to_frame()"), 3, "still in the index"),
    "wrong-and-in-index": (*function("busiest(trips)", f"({COUNTS} ** 2).to_frame()"), 0, "still in the index"),
    "count-column": (*function("busiest(trips)", "trips.station.value_counts().reset_index()"), 0, "the column `trips`"),
    "doubled-counts": (*function("busiest(trips)", f"(2 * {COUNTS}).reset_index()"), 3, "only in the column `trips`. The result there is twice as large"),
    "no-year": (*function("km_by_month(trips)", "trips.km.groupby(trips.day.dt.month).sum()"), 3, "different years"),
    "with-a-loop": (*function("km_by_month(trips)", f"pd.Series({{k: v.sum() for k, v in {MONTHS}}})"), 0, "It uses a loop"),
    "fills-gaps": (*function("length_band(minutes)", 'minutes.map(lambda m: "short" if m <= 10 else "medium" if m <= 30 else "long")'), 0, "should be missing"),
    "binary-counts": (*function("count_words(notes, vocabulary)", "sparse.coo_array([[w in n.split() for w in vocabulary] for n in notes])"), about(1.3, 2), "worst entry [0, 0]"),
    "never-shuffles": (*function("split(trips, size)", "trips[size:], trips[:size]"), 2, "the same rows each time"),
    "leaky-split": (*function("split(trips, size)", "trips, trips.sample(size)"), 2, "Rows are doubled"),
    "weak-model": ("model", "class Model:\n    def predict(self, t):\n        return np.where(t.minutes / t.km < 3.6, 'member', 'casual')\n    def score(self, t, y):\n        return np.mean(self.predict(t) == y)\nmodel = Model()", about(3, 4), "below 85%"),
}  # fmt: skip
