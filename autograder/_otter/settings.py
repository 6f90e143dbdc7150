"""The keys of a zip's otter_config.json either apply, or staff hear of them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from .._errors import UserError

_HONOURED = {
    *("seed", "seed_variable", "points_possible", "score_threshold", "show_hidden"),
    *("assignment_name", "zips", "lang"),
}
# These lay out otter's own output or its container.
_WITHOUT_EFFECT = {
    *("logo", "print_summary", "print_score", "log_level", "force_public_test_summary"),
    *("show_all_public", "autograder_dir", "miniconda_path"),
}
_FOR_PDFS = {
    *("pdf", "token", "course_id", "assignment_id", "filtering", "pagebreaks", "pdf_via_html"),
    *("warn_missing_pdf", "submit_blank_pdf_on_export_failure", "use_submission_pdf"),
}
_INSTEAD = {
    "grade_from_log": "Each notebook is run, and no .OTTER_LOG is opened.",
    "serialized_variables": "No .OTTER_LOG is opened.",
    "debug": "An error ends only its own cell.",
    "show_stdout": "Students see their feedback page, and not what the grader prints.",
}


def refuse_unusable(config: Any) -> None:
    if config.lang != "python":
        raise UserError("This is an assignment in R. Only Python assignments can be graded.")
    if any(name.startswith("autograder.") for name in _plugins(config)):
        raise UserError(
            "This zip came from `autograder release`. Give the assignment's name and --course "
            "in its place."
        )
    for key, kind in (("seed", int), ("points_possible", float), ("score_threshold", float)):
        value, wanted = getattr(config, key), "whole number" if kind is int else "number"
        if value is not None and not (isinstance(value, kind | int) and 0 <= value < math.inf):
            raise UserError(f"The zip's otter_config.json has {key}: {value!r}. Give a {wanted}.")


def not_honoured(config: Any, keys: Sequence[str]) -> Iterator[str]:
    """Warnings of settings that have no effect here. They name no value, which may be a token."""
    for name in _plugins(config):
        yield f"The plugin {name} is not run, so whatever it does to scores is left out."
    if pdf := ", ".join(key for key in keys if key in _FOR_PDFS):
        yield f"No PDF is made or sent to Gradescope, so these settings do nothing: {pdf}."
    for key in keys:
        if key not in _HONOURED | _WITHOUT_EFFECT | _FOR_PDFS | {"plugins"}:
            yield f"The setting {key} is not honoured. {_INSTEAD.get(key, '')}".strip()


def _plugins(config: Any) -> list[str]:
    return [str(n) for it in config.plugins or [] for n in (it if isinstance(it, dict) else [it])]
