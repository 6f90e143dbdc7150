"""Holds one array's gradient to the slopes of its loss, measured by finite differences.

`sweep` measures the slope along one direction, with a bound on the error. `MeasuredLoss` sweeps
along many, and judges a claimed gradient.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from .findings import Mismatch
from .local import unseen_warnings
from .values import Array, Tolerance, as_numbers, conform, copied, kind_of

# Successive estimates differ by about their error; this factor covers the "about".
_SAFETY = 4
# Rounding moves a loss by less than this share. A larger jump is the function's own shape.
_LARGEST_NOISE = 1e-3


@dataclass(frozen=True)
class Slope:
    """A measured slope with its error. At a kink, any within `spread` of `centre` is valid."""

    centre: float
    spread: float
    error: float

    @property
    def is_kink(self) -> bool:
        return self.spread > self.error

    def distance(self, claimed: float) -> float:
        return max(abs(claimed - self.centre) - self.spread, 0.0)

    def allowed(self, tolerance: Tolerance) -> float:
        """The largest distance that passes."""
        size = abs(self.centre) + self.spread
        return self.error + tolerance.absolute + tolerance.relative * size


@dataclass(frozen=True)
class Sweep:
    """The finite differences along one direction, at many step sizes, and the slope they show."""

    steps: Array
    central_differences: Array
    estimates: tuple[Slope, ...]
    """The best first. A second one comes from larger steps, and contradicts it."""
    scale: float
    """How steep the function gets nearby: the yardstick where the slope itself is zero."""


def sweep(loss: Callable[[Array], float], at: Array, direction: Array) -> Sweep:
    """Measure a loss's slope along one direction, with steps that halve from large to tiny."""
    size = float(np.abs(at).max(initial=0.0)) or 1.0
    largest = int(np.ceil(np.log2(max(size, 1.0)))) + 1
    smallest = max(int(np.log2(min(size, 1.0))) - 34, largest - 90)
    steps = 2.0 ** np.arange(largest, smallest, -1)
    here = loss(at)
    ahead = np.array([loss(at + step * direction) for step in steps])
    behind = np.array([loss(at - step * direction) for step in steps])
    with np.errstate(all="ignore"):
        central = (ahead - behind) / (2 * steps)
        estimates = _estimates(steps, here, ahead, behind)
        steepness = np.maximum(abs(ahead - here), abs(behind - here)) / steps
    nearby = steepness[(steps <= size / 16) & np.isfinite(steepness)]
    return Sweep(steps, central, estimates, float(nearby[0]) if nearby.size else 0.0)


def _estimates(steps: Array, here: float, ahead: Array, behind: Array) -> tuple[Slope, ...]:
    flat = (ahead == here) & (behind == here)
    if flat.all() or _is_level(flat, here, ahead, behind):
        widest = 0 if flat.all() else np.flatnonzero(~flat)[-1] + 1
        return (Slope(0.0, 0.0, float(np.spacing(abs(here)) / steps[widest])),)

    # Richardson's extrapolation removes the leading truncation error from the central difference,
    # and from half the gap between the one-sided differences, of which only a kink then remains.
    central = (ahead - behind) / (2 * steps)
    gap = (ahead - 2 * here + behind) / (2 * steps)
    centre = (4 * central[1:] - central[:-1]) / 3
    spread = 2 * gap[1:] - gap[:-1]

    # Disagreement between neighbours, in units of the loss, is truncation at large steps and
    # rounding at small ones. Rounding seen at any smaller step is present at this one too.
    steps, flat = steps[:-2], flat[2:]
    jump = (abs(np.diff(centre)) + abs(np.diff(spread))) * steps
    jump = np.where(np.isfinite(jump), jump, np.inf)
    magnitude = np.maximum(abs(here), np.maximum(abs(ahead), abs(behind)))[:-2]
    noise = _worst_from_here_on(jump) + 2 * np.spacing(magnitude)
    error = _SAFETY * noise / steps
    usable = np.flatnonzero(~flat & (noise <= _LARGEST_NOISE * magnitude) & np.isfinite(error))
    if not usable.size:
        return ()

    def slope(k: np.intp) -> Slope:
        return Slope(float(centre[k + 1]), abs(float(spread[k + 1])), float(error[k]))

    best = usable[np.argmin(error[usable])]
    reach = abs(spread[1:]) + error
    apart = abs(centre[1:] - centre[best + 1]) > reach + reach[best]
    rivals = usable[(usable < best) & apart[usable]]
    if rivals.size:
        return slope(best), slope(rivals[np.argmin(error[rivals])])
    return (slope(best),)


def _is_level(flat: Array, here: float, ahead: Array, behind: Array) -> bool:
    """Whether the loss is truly constant nearby, as behind a ReLU that is off, and not rounded."""
    if not flat[-3:].all():
        return False
    end = np.flatnonzero(~flat)[-1] + 1
    changes = np.abs(np.concatenate([ahead[:end][-4:], behind[:end][-4:]]) - here)
    if not (changes := changes[np.isfinite(changes) & (changes > 0)]).size:
        return False
    # Rounding moves in whole units, and soon shows on both sides.
    units = 12 * changes / changes.min()
    is_in_units = np.abs(units - np.round(units)).max() < 1e-3
    is_one_sided = (ahead == here).all() or (behind == here).all()
    return bool(changes.min() > 1e6 * np.spacing(abs(here)) and (is_one_sided or not is_in_units))


def _worst_from_here_on(values: Array) -> Array:
    return np.maximum.accumulate(values[::-1])[::-1]


_UNUSED = "The loss never changes. It must use the values that it is given, which are a copy."
_MOST_COORDINATES = 100
_RANDOM_DIRECTIONS = 20
# A pass needs the slopes known to this share of the gradient's size.
_RESOLUTION = 1e-5

_Curve = tuple[Array, Array, float]
"""The steps, the gap at each, and the tolerance. The last two are shares of the gradient's size."""


@dataclass(frozen=True, repr=False)
class GradientCheck:
    """What `check_gradient` found."""

    verdict: Literal["pass", "fail", "inconclusive"]
    message: str
    wrong: dict[tuple[Any, ...], float] = field(default_factory=dict)
    """For each index found wrong, the gradient's entry minus the nearest valid slope.

    Where there are several parameters, an index starts with its parameter's name.
    """
    _excess: float = 0.0
    _curve: _Curve | None = None
    _parameters: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"{self.verdict}: {self.message}"

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def plot(self) -> None:
        """Draw the gap to central differences against the step. A wrong gradient levels off."""
        import matplotlib.pyplot as plt

        _, axes = plt.subplots(figsize=(6, 3.5), layout="constrained")
        if self._curve is not None:
            steps, gaps, allowed = self._curve
            gaps = np.clip(gaps, 1e-16, 1e2)  # So that a gap beyond the scale still shows.
            axes.loglog(steps, gaps, marker=".", label="gap to central differences")
            axes.axhline(allowed, color="black", linestyle="--", label="tolerance")
            axes.legend()
        axes.set(xlabel="step", ylabel="share of the gradient's size")
        axes.set(yscale="log", ylim=(1e-17, 1e3))
        axes.set_title(f"Gradient check: {self.verdict}")
        plt.show()


class MeasuredLoss:
    """A loss's slopes around one point. They are kept, so checking a second gradient is cheap."""

    def __init__(self, loss: Callable[[Array], Any], at: Array, label: str = "") -> None:
        """`label` names the array in messages, where the loss has several."""
        self._loss, self._at = loss, at
        whose = f" of `{label}`" if label else ""
        self._disagrees = f"The gradient{whose} disagrees with the loss."
        self._sweeps: dict[bytes, Sweep] = {}
        self._numpy_errors = np.geterr()

    def check(self, claimed: Any, tolerance: Tolerance) -> GradientCheck:
        if fault := _fault_of_loss(self._call(self._at)):
            return GradientCheck("inconclusive", fault)
        try:
            gradient = np.asarray(conform(claimed, self._at))
        except Mismatch as wrong:
            return GradientCheck("fail", " ".join(str(wrong).split("\n")), _excess=np.inf)
        directions = self._directions()
        sweeps = [self._along(direction) for direction in directions]
        slopes = [float(np.vdot(gradient, direction)) for direction in directions]
        excesses = [_excesses(*pair, tolerance) for pair in zip(sweeps, slopes, strict=True)]
        curve = _curve(sweeps, slopes, tolerance)
        excess = max(min(each, default=0.0) for each in excesses)

        if excess > 1:
            if not any(each.scale or np.any(each.central_differences) for each in sweeps):
                return GradientCheck("fail", f"{self._disagrees}\n{_UNUSED}", {}, excess, curve)
            failed = [d for d, e in zip(directions, excesses, strict=True) if e and min(e) > 1]
            searched = failed if len(directions) == gradient.size else failed[:3]
            indices = {self._locate(direction, gradient, tolerance) for direction in searched}
            errors = {index: self._error(index, gradient) for index in sorted(indices)}
            message = f"{self._disagrees}\n{_wrong_entries(errors, gradient)}"
            return GradientCheck("fail", message, errors, excess, curve)
        if doubt := _doubt(sweeps, excesses):
            return GradientCheck("inconclusive", doubt, {}, excess, curve)
        kinks = sum(s.estimates[0].is_kink for s in sweeps)
        how = "every coordinate" if len(sweeps) == gradient.size else "random directions"
        message = f"The gradient agrees with the loss along {how}."
        if kinks:
            message += (
                f" Along {kinks} of them the loss has a kink, where any subgradient is valid."
            )
        return GradientCheck("pass", message, {}, excess, curve)

    def _call(self, point: Array) -> Any:
        with unseen_warnings(self._numpy_errors):
            return copied(self._loss(point))

    def _loss_at(self, point: Array) -> float:
        try:
            value = as_numbers(self._call(point))
        except (ArithmeticError, ValueError, RuntimeWarning):
            return np.nan  # A large step may leave the loss's domain.
        return value.item() if value is not None and value.size == 1 else np.nan

    def _along(self, direction: Array) -> Sweep:
        key = direction.tobytes()
        if key not in self._sweeps:
            self._sweeps[key] = sweep(self._loss_at, self._at, direction)
        return self._sweeps[key]

    def _unit(self, index: tuple[int, ...]) -> Array:
        unit = np.zeros(self._at.shape)
        unit[index] = 1.0
        return unit

    def _directions(self) -> list[Array]:
        if self._at.size > _MOST_COORDINATES:
            shape = (_RANDOM_DIRECTIONS, *self._at.shape)
            random = list(np.random.default_rng(0).choice([-1.0, 1.0], size=shape))
            # A random direction adds all the kinks together, and would hide an invalid entry.
            if not any(s.is_kink for d in random for s in self._along(d).estimates):
                return random
        return [self._unit(index) for index in np.ndindex(self._at.shape)]

    def _locate(self, direction: Array, gradient: Array, tolerance: Tolerance) -> tuple[int, ...]:
        """Halve a failing direction until one coordinate is left."""

        def excess(part: Array) -> float:
            slope = float(np.vdot(gradient, part))
            return min(_excesses(self._along(part), slope, tolerance), default=0.0)

        while (support := np.flatnonzero(direction)).size > 1:
            half = direction.copy()
            half.flat[support[: support.size // 2]] = 0
            direction = max(half, direction - half, key=excess)
        return tuple(int(i) for i in np.unravel_index(support[0], direction.shape))

    def _error(self, index: tuple[int, ...], gradient: Array) -> float:
        for slope in self._along(self._unit(index)).estimates:
            entry = float(gradient[index])
            return float(np.copysign(slope.distance(entry), entry - slope.centre))
        return np.nan


def _fault_of_loss(value: Any) -> str:
    if value is None:
        return "The loss returns nothing: it reaches no `return`, or the value there is None."
    if (numbers := as_numbers(value)) is None:
        return f"The loss returns {kind_of(value).describe(value)}, not a single number."
    if numbers.size != 1:
        return (
            f"The loss returns an array of shape {numbers.shape}, not a single number. "
            "A sum or a mean may be missing."
        )
    return "" if np.isfinite(numbers).all() else "The loss is NaN or infinite at this point."


def _excesses(measured: Sweep, claimed: float, tolerance: Tolerance) -> list[float]:
    return [slope.distance(claimed) / slope.allowed(tolerance) for slope in measured.estimates]


def _curve(sweeps: list[Sweep], claimed: list[float], tolerance: Tolerance) -> _Curve | None:
    """The data for `GradientCheck.plot`.

    It shows the directions that fail, if any do. Another's tolerance could hide their gap.
    """
    pairs = [pair for pair in zip(sweeps, claimed, strict=True) if pair[0].estimates]
    if not pairs:
        return None
    size = max(max(abs(each.estimates[0].centre), each.scale) for each, _ in pairs) or 1.0
    shown = [pair for pair in pairs if min(_excesses(*pair, tolerance)) > 1] or pairs
    gaps = [abs(s.central_differences - slope) - s.estimates[0].spread for s, slope in shown]
    allowed = max(each.estimates[0].allowed(tolerance) for each, _ in shown)
    return sweeps[0].steps, np.max(gaps, axis=0) / size, allowed / size


def _doubt(sweeps: list[Sweep], excesses: list[list[float]]) -> str:
    if not all(excesses):
        return "The slope cannot be measured: the loss is noisy, or jumps, near this point."
    if max(max(each) for each in excesses) > 1:
        return "Large and small steps give different slopes: part of the loss is being rounded."
    error = max(s.estimates[0].error for s in sweeps)
    size = max(max(abs(s.estimates[0].centre), s.scale) for s in sweeps)
    if not size:
        return (
            "The loss does not change near this point, so there is nothing to check. Try another."
        )
    if error > _RESOLUTION * size:
        return (
            f"No error was found, but rounding in the loss hides any error below {error:.1g}. "
            "Use float64, and leave out large constants."
        )
    return ""


def _wrong_entries(errors: dict[tuple[int, ...], float], gradient: Array) -> str:
    worst = sorted(errors, key=lambda index: -abs(errors[index]))
    lines = [
        f"  entry {list(i)} is {gradient[i]:.8g}; the loss's slope is "
        f"{gradient[i] - errors[i]:.8g} (off by {errors[i]:.2g})"
        for i in worst[:5]
    ]
    if len(worst) > 5:
        lines.append(f"  and {len(worst) - 5} more")
    if abs(errors[worst[0]]) < 1e-4 * np.abs(gradient).max():
        lines.append(
            "The gap is small: look for a small term or an epsilon that only one of them has."
        )
    return "\n".join(lines)
