"""Lays out results in a notebook. Colours are translucent, so that they suit any theme."""

import contextlib
import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from textwrap import indent
from typing import Any

from ..variables import ANSWERED_CHECK, OPTIONS_CHECK, TYPE_CHECK
from .manifest import current_shell
from .public import latest

GREEN, RED, AMBER, GREY = "46, 160, 67", "229, 72, 77", "214, 150, 20", "128, 128, 128"
_FORM_ALONE = {
    TYPE_CHECK: (
        "has the right type",
        "Only its type was checked. Its value is checked after you hand in.",
    ),
    OPTIONS_CHECK: (
        "is a possible answer",
        "Whether it is the right one is checked after you hand in.",
    ),
    ANSWERED_CHECK: ("is defined", "It has no public check. It is checked after you hand in."),
}


@dataclass(frozen=True, repr=False)
class Panel:
    """A coloured box of messages, which a notebook shows as HTML or as plain text."""

    colour: str
    title: str
    lines: Sequence[str] = ()
    blocks: Sequence[tuple[str, str]] = ()
    """Each a caption and preformatted text."""
    footnotes: Sequence[str] = ()

    def __repr__(self) -> str:
        blocks = [f"{caption}\n{indent(text, '  ')}" for caption, text in self.blocks]
        body = "\n".join([*self.lines, *blocks, *self.footnotes])
        return f"{self.title}\n{indent(body, '  ')}".strip()

    def _repr_html_(self) -> str:
        def line(text: str, style: str = "") -> str:
            marked = re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text))
            return f'<div style="margin:.25em 0;{style}">{marked}</div>'

        parts = [line(self.title, "font-weight:600"), *map(line, self.lines)]
        for caption, text in self.blocks:
            parts.append(line(caption, "opacity:.75;margin-top:.6em"))
            parts.append(
                '<pre style="margin:0;padding:.5em .7em;overflow-x:auto;white-space:pre;'
                f'background:rgba(128,128,128,.12)">{html.escape(text)}</pre>'
            )
        parts += [line(text, "opacity:.75") for text in self.footnotes]
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="flex:1;min-width:0;'
            f"padding:.4em .9em;border-left:4px solid rgb({self.colour});"
            f'background:rgba({self.colour},.09)">{"".join(parts)}</div>'
        )


@contextlib.contextmanager
def progress(title: str, first: str = "Starting Python.") -> Iterator[Callable[[str], None]]:
    """Shows a panel while a cell works, and yields a function that sets its one line."""
    shown = import_module("IPython.display")
    shown.clear_output(wait=True)
    handle = shown.display(Panel(GREY, title, [first]), display_id=True)
    try:
        yield lambda line: handle and handle.update(Panel(GREY, title, [line]))
    finally:
        shown.clear_output(wait=True)


def hand_in_panel(
    warnings: Sequence[str],
    footnotes: Sequence[str],
    blocks: Sequence[tuple[str, str]] = (),
    has_failed: bool = False,
) -> Panel:
    if not warnings:
        scope = "The zip passes the public checks. Hidden checks and staff decide the score."
        return Panel(GREEN, "Ready to hand in.", [scope], blocks, footnotes)
    title = "No zip was made." if has_failed else "Before you hand in, look at these:"
    lines = [f"• {warning}" for warning in warnings]
    return Panel(RED if has_failed else AMBER, title, lines, blocks, footnotes)


def _check_panel(test_file: Any) -> Panel:
    name = test_file.name
    report = latest.get(name)
    remarks = [remark.sentence() for remark in report.remarks] if report else []
    if test_file.passed_all and report and report.only_check in _FORM_ALONE:
        title, note = _FORM_ALONE[report.only_check]
        return Panel(GREEN, f"✓ `{name}` {title}.", [note])
    if test_file.passed_all:
        title = f"✓ `{name}` passed the public checks."
        return Panel(GREEN, title, remarks, (), ["Hidden checks follow after you hand in."])
    if report is None:
        return Panel(RED, test_file.summary())
    blocks = [(f"Check: {check}", text) for check, text in report.failures.values() if text]
    lines = [report.diagnosis.sentence()] if report.diagnosis else []
    doubt = ", but the fault may not be its own" if report.failing_helpers else ""
    return Panel(RED, f"✗ `{name}` failed the public checks{doubt}.", lines, blocks, remarks)


def take_over_display() -> None:
    """Show checks as our panels. Otter's layout shows the test's source, and escapes nothing."""
    if (shell := current_shell()) is not None:
        formatters = shell.display_formatter.formatters
        test_file = "otter.test_files.abstract_test", "TestFile"
        formatters["text/html"].for_type_by_name(
            *test_file, lambda t: _check_panel(t)._repr_html_()
        )
        formatters["text/plain"].for_type_by_name(
            *test_file, lambda t, printer, _: printer.text(repr(_check_panel(t)))
        )
