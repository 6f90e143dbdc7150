"""Times the marking app in Chromium, on a large synthetic hw2 class. It prints Markdown."""

import argparse
import random
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import sync_playwright
from speed_parts import ours, submissions

from autograder._demo.students import synthetic_answers, synthetic_notebook
from autograder._release.notebooks import notebook_bytes

sys.path.insert(0, str(Path(__file__).parents[1]))
from marking_app import App

QUESTION = "written_loss"
# From the first key or click until the frame after the new page is in place.
_TIMED = """act => new Promise((resolve) => {
  const start = performance.now();
  const painted = () => setTimeout(() => resolve(performance.now() - start));
  document.addEventListener("turned", () => requestAnimationFrame(painted), { once: true });
  for (const selector of act) document.querySelector(selector).click();
})"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=3000, metavar="N")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep and reuse the graded class")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="marking-") as scratch:
        graded = graded_class(options.work or Path(scratch), options.students)
        folder = shutil.copytree(graded, Path(scratch, "marked"))
        start = time.perf_counter()
        with App(folder) as app, sync_playwright() as playwright:
            print(f"The app starts in {time.perf_counter() - start:.1f} s.\n")
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            _measure(app, browser.new_page(), options.students)


def graded_class(work: Path, students: int) -> Path:
    """Nine in ten written answers are distinct, and the rest share three texts."""
    homework, rng, folder = submissions.load(), random.Random(0), work / f"class{students}"
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(students):
        name, answers = f"synthetic{number:05}", synthetic_answers(homework, rng, number % 2)
        answers[QUESTION] += f" This is answer {number}." * bool(number % 10)
        path = folder / f"{name}.ipynb"
        if not path.exists():
            path.write_bytes(notebook_bytes(synthetic_notebook(homework, name, answers)))
    ours.grade(homework, folder, out := work.resolve() / f"graded{students}", 2)
    return out


def mark_and_go_on(page, pause: float) -> float:
    time.sleep(pause)
    taken = page.evaluate(_TIMED, ["[data-key='1']", "[data-key='n']"])
    assert page.inner_text("#status") == "The last change is saved."
    return taken


def _measure(app: App, page, students: int) -> None:
    def row(what: str, times: list[float]) -> None:
        slow = quantiles(times, n=20, method="inclusive")[-1]
        print(f"| {what} | {len(times)} | {median(times):.0f} ms | {slow:.0f} ms |", flush=True)

    def reprice(form: str, field: str, points: int) -> float:
        page.fill(f"{form} [name={field}]", str(points))
        taken = page.evaluate(_TIMED, [f"{form} button"])
        assert page.inner_text("#status").startswith("Saved"), page.inner_text("#status")
        return taken

    print("| Step | Times | Median | 95th percentile |\n|---|--:|--:|--:|")
    page.goto(f"{app.link}next/{QUESTION}")
    count = students // 30
    row("Save and show the next, at the start", [mark_and_go_on(page, 0.2) for _ in range(count)])
    for _ in range(students * 2 // 3):
        mark_and_go_on(page, 0)
    row("The same, with most marked", [mark_and_go_on(page, 0.2) for _ in range(count)])
    times = []
    with ThreadPoolExecutor() as pool:
        while len(times) < count // 2:
            writing = pool.submit(app.request, "export/grades.csv")
            times.append(mark_and_go_on(page, 0.2))
            while not writing.done():
                times.append(mark_and_go_on(page, 0.2))
    row("The same, while the files are being written", times)
    times = []
    for number in range(10):
        page.click("#editing summary")
        times.append(reprice("#editing details:first-child form", "points", 1 + number % 3))
    row(
        f"Change a rubric item's points. {page.inner_text('#status').removeprefix('Saved. ')}",
        times,
    )
    page.goto(f"{app.link}code")
    largest = max(page.locator(".cause").all(), key=lambda it: int(it.locator("> b").inner_text()))
    form = "#" + largest.locator("form").get_attribute("id")
    times = [reprice(form, "cost", 1 + n % 3) for n in range(10)]
    row(f"Set a mistake's cost. {page.inner_text('#status').removeprefix('Saved. ')}", times)
    for what, path in (("the overview", ""), ("grades.csv, after a change", "export/grades.csv")):
        start = time.perf_counter()
        assert app.request(path)[0] == 200
        print(f"\nFetching {what} takes {time.perf_counter() - start:.2f} s.")


if __name__ == "__main__":
    main()
