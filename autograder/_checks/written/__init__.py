"""Finds the answers that staff mark. The hand-in cell and the grader both use it."""

from .answers import Answer, find_answers, find_everything
from .links import linked_images
