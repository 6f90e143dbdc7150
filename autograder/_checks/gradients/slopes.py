"""Measures a function's slope along one direction, with a bound on the error."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..values import Array

# Successive estimates differ by about their error; this factor covers the "about".
_SAFETY = 4
# Rounding moves a loss by less than this share. A larger jump is the function's own shape.
_LARGEST_NOISE = 1e-3


@dataclass(frozen=True)
class Slope:
    """At a kink, every slope within `spread` of `centre` is a valid one."""

    centre: float
    spread: float
    error: float

    @property
    def is_kink(self) -> bool:
        return self.spread > self.error

    def distance(self, claimed: float) -> float:
        return max(abs(claimed - self.centre) - self.spread, 0.0)


@dataclass(frozen=True)
class Sweep:
    steps: Array
    central_differences: Array
    estimates: tuple[Slope, ...]
    """The best first. A second one comes from larger steps, and contradicts it."""
    scale: float
    """How steep the function gets nearby: the yardstick where the slope itself is zero."""


def sweep(loss: Callable[[Array], float], at: Array, direction: Array) -> Sweep:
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
    """Whether it is truly constant nearby, as behind a ReLU that is off, and not just rounded."""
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
