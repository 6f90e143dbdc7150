"""Homework 3: its questions, points and checks."""

from pathlib import Path
from typing import Any

import numpy as np

from assignments.hw3 import cases, wide
from autograder import Assignment
from reference import conventions, multiclass
from reference.multiclass import Array, Labels

hw = Assignment("Other conventions, more classes", forbid=["sklearn"], slip_cost=0.25)
WIDE = "large data, and very large or small values"


def cost_data_term(theta: Array, X: Array, y: Array, reg: float) -> float:
    return conventions.half_mse_cost(theta, X, y, 0.0)


def cost_penalty(theta: Array, X: Array, y: Array, reg: float) -> float:
    return reg * float(theta[1:] @ theta[1:]) / (2 * len(y))


cost = hw.question(conventions.half_mse_cost, points=8)
cost.terms(data_term=cost_data_term, penalty=cost_penalty)
cost.matches(cases.COST_EXAMPLES, public=True)
cost.matches(cases.regressions, points=4, name="data of several sizes")
cost.matches(cases.penalty_sweep, points=3, name="penalties from none to strong")
cost.matches(wide.regressions, points=1, name=WIDE)


def gradient_data_term(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return conventions.half_mse_gradient(theta, X, y, 0.0)


def gradient_penalty(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return reg * np.r_[0, theta[1:]] / len(y)


cost_gradient = hw.question(conventions.half_mse_gradient, points=8)
cost_gradient.terms(data_term=gradient_data_term, penalty=gradient_penalty)
cost_gradient.matches(cases.COST_EXAMPLES, public=True)
cost_gradient.matches(cases.penalty_sweep, points=3, name="penalties from none to strong")
cost_gradient.matches(wide.regressions, points=1, name=WIDE)
cost_gradient.is_gradient_of(
    conventions.half_mse_cost, on=cases.regressions, name="agrees with the slope of the cost"
)

newton = hw.question(conventions.newton_step, points=8)
newton.matches(cases.NEWTON_EXAMPLES, public=True)
newton.matches(cases.quadratics, name="quadratics of several sizes")
newton.matches(cases.quartics, name="a Hessian that depends on beta")
newton.matches(wide.bowls, points=1, name=WIDE)

iris = np.loadtxt(Path(__file__).parent / "data" / "iris.csv", delimiter=",", skiprows=1)
held_out = np.arange(len(iris)) % 3 == 0
train, validation = iris[~held_out], iris[held_out]
DEGREES = range(1, 6)
best_degree = hw.variable(
    "best_degree",
    conventions.choose_degree(
        train[:, 2], train[:, 0], validation[:, 2], validation[:, 0], DEGREES
    ),
    points=4,
)


def squared_errors(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return float(np.sum((y - X @ beta) ** 2)) / (2 * sigma**2)


def normalizer(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return len(y) * float(np.log(sigma * np.sqrt(2 * np.pi)))


gaussian = hw.question(conventions.gaussian_nll, points=8)
gaussian.terms(term_of_squared_errors=squared_errors, constant_term=normalizer)
gaussian.matches(cases.GAUSSIAN_EXAMPLES, public=True)
gaussian.matches(cases.regressions, name="data of several sizes")
gaussian.matches(cases.small_and_large_noise, name="small and large sigma")
gaussian.matches(wide.noisy_regressions, points=1, name=WIDE)

bayes = hw.question(conventions.naive_bayes_weights, points=12)
bayes.matches(cases.BAYES_EXAMPLES, public=True)
bayes.matches(cases.equal_priors, points=4, name="equally likely classes")
bayes.matches(cases.unequal_priors, points=7, name="one class likelier than the other")
bayes.matches(wide.class_statistics, points=1, name=WIDE)

softmax = hw.question(multiclass.softmax, points=10)
softmax.matches(cases.SCORE_EXAMPLES, public=True)
softmax.matches(cases.score_tables, points=4, name="tables of several sizes")
softmax.matches(cases.odd_tables, points=3, name="one row, two classes, or a square table")
softmax.matches(cases.extreme_scores, points=2, extreme=True, atol=1e-12, name="extreme scores")
softmax.matches(wide.score_tables, points=1, name="many rows and classes")
softmax.equivalent_mutant("axis=1", "The last axis of a table is axis 1.")

loss = hw.question(multiclass.softmax_nll, points=10, builds_on=[softmax])
loss.matches(cases.SOFTMAX_EXAMPLES, public=True)
loss.matches(cases.problems, points=3, name="data of several sizes")
loss.matches(cases.few_rows_or_two_classes, points=2, name="few rows, or two classes")
loss.matches(cases.missing_classes, points=2, name="a class that no row has")
loss.matches(cases.extreme_problems, points=2, extreme=True, name="extreme scores")
loss.matches(wide.problems, points=1, name=WIDE)

gradient = hw.question(multiclass.softmax_gradient, points=10, builds_on=[softmax])
gradient.matches(cases.SOFTMAX_EXAMPLES, public=True)
gradient.matches(cases.problems, points=3, name="data of several sizes")
gradient.matches(cases.missing_classes, points=2, name="a class that no row has")
gradient.matches(wide.problems, points=1, name=WIDE)
gradient.is_gradient_of(
    multiclass.softmax_nll,
    on=cases.few_rows_or_two_classes,
    name="agrees with the slope of the loss",
)


def fit_and_predict(
    classifier: Any, step: float, n_steps: int, X: Array, y: Labels, X_new: Array
) -> tuple[Any, Any]:
    model = classifier(step, n_steps)
    model.fit(X, y)
    return model.predict_proba(X_new), model.predict(X_new)


def probabilities(
    classifier: Any, step: float, n_steps: int, X: Array, y: Labels, X_new: Array
) -> Any:
    model = classifier(step, n_steps)
    model.fit(X, y)
    return model.predict_proba(X_new)


def chained(classifier: Any, step: float, n_steps: int, X: Array, y: Labels, X_new: Array) -> Any:
    model = classifier(step, n_steps)
    assert model.fit(X, y) == model, "`fit` should return self."
    return model.predict_proba(X_new)


def refitted(classifier: Any, step: float, n_steps: int, X: Array, y: Labels, X_new: Array) -> Any:
    model = classifier(step, n_steps)
    model.fit(X, np.roll(y, 1))
    model.fit(X, y)
    classifier(step, n_steps).fit(X, np.roll(y, 2))
    return model.predict_proba(X_new)


classifier = hw.question(multiclass.SoftmaxClassifier, points=12, builds_on=[softmax, gradient])
classifier.matches(cases.CLASSIFIER_EXAMPLES, via=fit_and_predict, public=True)
classifier.matches(cases.CLASSIFIER_EXAMPLES[:1], via=chained, public=True, name="fit's result")
classifier.matches(cases.trainings, via=probabilities, points=4, name="probabilities of new rows")
classifier.matches(cases.trainings, via=fit_and_predict, points=3, name="labels of new rows")
classifier.matches(cases.trainings, via=chained, points=2, name="fit returns self")
classifier.matches(wide.trainings, points=1, name="a long run, and many rows", via=probabilities)
classifier.matches(
    cases.trainings,
    via=refitted,
    points=2,
    name="a second fit starts afresh, and a second model changes nothing",
)
classifier.equivalent_mutant(
    "np.ones(", "Adding the same column to every class changes no probability."
)

hw.plot(
    "plot_boundaries",
    points=10,
    model_answer="""
        Three regions with straight borders (4 points), under the flowers coloured by species (3).
        Both axes are labelled, and a legend names the species (3). Setosa stands well apart, and a
        few versicolor and virginica lie across their border.
        """,
    code="""
        model = SoftmaxClassifier(0.005, 2000).fit(petals, species)
        across, up = np.meshgrid(np.linspace(-2, 2.2, 200), np.linspace(-2, 2.2, 200))
        grid = np.column_stack([np.ones(across.size), across.ravel(), up.ravel()])
        regions = np.reshape(model.predict(grid), across.shape)
        levels = [-0.5, 0.5, 1.5, 2.5]
        plt.contourf(across, up, regions, levels, colors=["C0", "C1", "C2"], alpha=0.2)
        for label, name in enumerate(SPECIES):
            plt.scatter(*petals[species == label, 1:].T, s=14, label=name)
        plt.xlabel("petal length (standardized)")
        plt.ylabel("petal width (standardized)")
        plt.legend()
        plt.show()
        """,
    rubric={
        "Three regions with straight borders": 4,
        "The flowers, coloured by species": 3,
        "Labelled axes and a legend": 3,
    },
)
