"""Checks a gradient against the slopes of its loss."""

from .harness import GradientCheck, assert_gradient, check_gradient

__all__ = ["GradientCheck", "assert_gradient", "check_gradient"]
