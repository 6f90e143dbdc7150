"""The frozen folders of format 1, and what they hold once they have been opened."""

import csv
import io
import json
import zipfile
from pathlib import Path

from ta_desk import Desk

FOLDERS = Path(__file__).parents[1] / "frozen/folders"
REGRADES = {
    "course": "grade hw download.zip later.zip --out out",
    "canvas": "grade hw download.zip --out out",
    "moodle": "grade hw download --out out",
    "otter": "grade autograder.zip download.zip --notebook master.ipynb --out out",
    "first_release": "grade hw download.zip later.zip --out out",
}


def old_desk(name, path):
    with zipfile.ZipFile(FOLDERS / f"{name}.zip") as archive:
        archive.extractall(path)
    if (sources := path / "out/sources.json").exists():
        sources.write_text(sources.read_text().replace("/nowhere", str(path)))
    return Desk.at(path)


def frozen(name):
    """What commit 40ae305 showed, with its one known fault put right.

    Its `score` column still counted `half`, which staff had dropped. No final score did.
    """
    then = json.loads((FOLDERS / f"{name}.json").read_bytes())
    with zipfile.ZipFile(FOLDERS / f"{name}.zip") as archive:
        for row in then["grades"]:
            if row["score"] and "half: Staff dropped" in row["notes"]:
                result = json.loads(archive.read(f"out/results/{row['student']}.json"))
                row["score"] = f"{float(row['score']) - result['questions']['half']['score']:g}"
    return then


def by_student(rows):
    """Rows of grades.csv, less their notes, whose wording may change."""
    return {row["student"]: row | {"notes": None} for row in rows}


def grades_in(desk):
    text = (desk.path / "out/grades.csv").read_text(encoding="utf-8-sig")
    return by_student(csv.DictReader(io.StringIO(text)))


def files_in(folder):
    return {
        str(it.relative_to(folder)): it.read_bytes() for it in folder.rglob("*") if it.is_file()
    }
