"""Times the app in Chromium on a synthetic term, with every answer marked but the last week's.

Each assignment is the same hw2 class under another name and due time. It prints Markdown.
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median, quantiles

import psutil
from marking import QUESTION, graded_class, mark_and_go_on
from playwright.sync_api import sync_playwright

from autograder._marking.state import handle
from autograder._model.decisions import Action, Mark
from autograder._services.joining import join
from autograder._services.publish import import_and_publish
from autograder._services.term import open_term

sys.path.insert(0, str(Path(__file__).parents[1]))
from marking_app import App

_FIRST_DUE = datetime(2031, 2, 3, 23, 59)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--students", type=int, default=1000, metavar="N")
    parser.add_argument("--assignments", type=int, default=10, metavar="N")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep and reuse the graded term")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="term-") as scratch:
        work = options.work or Path(scratch)
        made = work / f"term{options.students}x{options.assignments}"
        if not made.exists():
            _make_term(made, graded_class(work, options.students), options.assignments)
        folder = shutil.copytree(made, Path(scratch, "fall"))
        print("| Step | Times | Median | 95th percentile |\n|---|--:|--:|--:|")
        starts = []
        for _ in range(3):
            start = time.perf_counter()
            with App(folder) as app:
                app.page()
                starts.append(1000 * (time.perf_counter() - start))
        _row("Start, and fetch the overview", starts)
        with App(folder) as app, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1366, "height": 680})
            _measure(app, page, options.assignments)
            print(
                f"\nThe app holds {psutil.Process(app.process.pid).memory_info().rss / 1e6:.0f} MB."
            )


def _make_term(path: Path, graded: Path, count: int) -> None:
    """One submission in eight is up to three days late."""
    rng, term = random.Random(0), open_term(path, may_start=True)
    dues = {f"hw{n + 1}": _FIRST_DUE + timedelta(weeks=n) for n in range(count)}
    tables = (f'[assignments.{name}]\ndue = "{due}"\n' for name, due in dues.items())
    (path / "term.toml").write_text(
        f'slip_days = 3\ndrop_lowest = 2\nzone = "UTC"\n{"".join(tables)}'
    )
    term.import_policy()
    for name, due in dues.items():
        each = join(term, graded, name)
        with each.changing() as change:
            roll = change.writer.roll()
            for student in roll.students.values():
                days = rng.uniform(0, 3) if rng.random() < 1 / 8 else -1
                student["submitted_at"] = (due + timedelta(days=days)).isoformat()
            change.writer.put_roll(roll)
        with each.changing() as change:
            items = list(each.book.rules.rubrics[QUESTION].items)
            for id in roll.students if name != f"hw{count}" else ():
                mark = Mark(
                    student=id, question=QUESTION, by="a", basis=each.book.basis(id, QUESTION)
                )
                change.decide(
                    Action("a", "Marked.", [replace(mark, items=tuple(rng.sample(items, 4)))])
                )
        with each.folder.locked():
            import_and_publish(each)


def _row(what: str, times: list[float]) -> None:
    slow = f"{quantiles(times, n=20, method='inclusive')[-1]:.0f} ms" if len(times) > 1 else ""
    print(f"| {what} | {len(times)} | {median(times):.0f} ms | {slow} |", flush=True)


def _measure(app: App, page, count: int) -> None:
    def visit(path: str) -> float:
        """From the request until the page is painted."""
        page.goto(app.link + path)
        return page.evaluate(
            "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
        )

    _row("The term's table, first after the start", [visit("term/students")])
    _row("The term's table", [visit("term/students") for _ in range(10)])
    _row(
        "One student's term", [visit(f"term/student/{handle('synthetic00001')}") for _ in range(10)]
    )
    last = f"in/hw{count}/next/{QUESTION}"
    _row("The first answer of an assignment that is not loaded yet", [visit(last)])
    _row("Save and show the next answer", [mark_and_go_on(page, 0.2) for _ in range(100)])
    times = []
    for _ in range(5):
        visit(last)
        mark_and_go_on(page, 0)
        times.append(visit("term/students"))
    _row("The term's table, just after a mark", times)

    # An extension in the first week can change a student's every later assignment.
    rows = app.page("in/hw1/students?search=").select("tbody tr")
    late = [row.a["href"] for row in rows if "slip day" in row.text][:5]
    times = []
    for address in late:
        app.submit(app.page(address).select_one("#extension"), days=3)
        times.append(visit("term/students"))
    _row("The term's table, just after an extension in hw1", times)
    visit(last)
    _row(
        "Save and show the next, while those files are written",
        [mark_and_go_on(page, 0.2) for _ in range(100)],
    )

    app.submit(app.page("term/policy").select_one("#policy"), percent_per_day=20)
    _row(
        "The term's table, just after a new late penalty for every assignment",
        [visit("term/students")],
    )


if __name__ == "__main__":
    main()
