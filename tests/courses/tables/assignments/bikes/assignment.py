"""Questions, points and checks."""

from pathlib import Path

import pandas as pd
from assignments.bikes import cases

from autograder import Assignment, assert_close
from reference import bikes

hw = Assignment("Bike trips", packages=["scikit-learn", "scipy"], slip_cost=0.25)

hw.variable("incomplete", bikes.incomplete, points=1)
hw.variable("features", ["minutes", "km"], points=1)

hw.variable("clean", bikes.clean, points=2)
hw.variable("mean_minutes", bikes.mean_minutes, points=2)
hw.variable("long_share", bikes.long_share, points=1, atol=0.005)

hw.variable("leaks", ["a", "c"], options=["a", "b", "c", "d"], points=1)

joined = hw.question(bikes.with_districts, points=4)
joined.matches(cases.with_stations(cases.few_trips), public=True, name="examples")
joined.matches(cases.with_stations(cases.many_trips))

busiest = hw.question(bikes.busiest, points=4)
busiest.matches(cases.few_trips, public=True, ordered="trips")
busiest.matches(cases.many_trips, ordered="trips")

monthly = hw.question(bikes.km_by_month, points=4, forbid=["loops"])
monthly.matches(cases.few_trips, public=True)
monthly.matches(cases.many_trips)


@monthly.mistake("The same month of different years is added together.")
def without_the_year(trips):
    return trips.groupby(trips["day"].dt.month)["km"].sum()


@monthly.right_answer
def with_an_index(trips):
    return trips.set_index("day").to_period("M")["km"].groupby(level=0).sum().iloc[::-1]


band = hw.question(bikes.length_band, points=2)
band.matches([(pd.Series([5.0, 45.0, None], ["a", "b", "c"]),)], public=True)
band.matches(cases.durations)

counts = hw.question(bikes.count_words, points=2, forbid=["sklearn"])
counts.matches([(["a b a", "c"], ["a", "b"])], public=True)
counts.matches(cases.notes)

split = hw.question(bikes.split, points=4)


@split.satisfies(on=lambda rng: ((cases.some_trips(rng, n), n // 4) for n in (12, 120)))
def every_row_once(result, trips, size):
    train, test = result
    assert len(test) == size, "The test set has the wrong size."
    assert_close(pd.concat([train, test]), trips)


@split.check()
def new_draws(split):
    table = pd.DataFrame({"km": range(100)})
    first, second = (set(split(table, 50)[1]["km"]) for _ in range(2))
    assert first != second, "It draws the same rows each time."


@split.mistake("It draws the same rows each time.")
def first_rows(trips, size):
    return trips[size:], trips[:size]


later = pd.read_csv(Path(__file__).parent / "later_trips.csv")
model = hw.variable("model", bikes.model, points=4)

for bar in (0.7, 0.85):

    @model.check(name=f"accuracy of {bar:.0%} on new trips")
    def is_accurate(model, bar=bar):
        share = (model.predict(later[["minutes", "km"]]) == later["rider"]).mean()
        assert share >= bar, f"Its accuracy on new trips is below {bar:.0%}."


accuracy = hw.variable("accuracy", bikes.accuracy, points=1, compare=False)


@accuracy.check()
def of_your_own_model(accuracy, model, clean):
    own = (model.predict(clean[["minutes", "km"]]) == clean["rider"]).mean()
    assert_close(accuracy, own, atol=0.005)
