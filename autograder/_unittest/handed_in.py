"""Works out which files students hand in, from the course's script and from its solution."""

from pathlib import Path, PurePosixPath

from .._errors import Ungradable, UserError
from .._submissions.files import some
from .code import is_test_file
from .course import Course
from .finding import Upload

# With one of these, a student could change how the tests are run.
SETTINGS_FILES = {
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini"),
    *("setup.cfg", "pyproject.toml", "sitecustomize.py", "usercustomize.py"),
}
CODE = (".py", ".ipynb")


def from_solution(course: Course, folder: Path) -> tuple[dict[str, Path], list[str]]:
    """The solution's files that students hand in, by their name in a submission, and cautions."""
    named = course.recipe.named_files
    try:
        upload = Upload(folder, named, [it.name for it in folder.iterdir()])
    except Ungradable as why:
        raise UserError(f"The solution is unclear. {why}") from None
    files = {name: folder / found for name, found in upload.found.items()}
    rest = {name: folder / found for name, found in upload.others.items()}
    tests = {PurePosixPath(place).name for place in course.files if is_test_file(place)}
    is_whole_project = any(PurePosixPath(name).name in tests for name in rest)
    shared = []
    for name, path in rest.items():
        places = course.recipe.places_of(name)
        is_copied = len(places) > 1 or course.recipe.folder == "submission"
        if not is_copied or path.name in SETTINGS_FILES or name.startswith("."):
            continue
        own = [course.files[place] for place in places if place in course.files]
        is_same = any(it.read_bytes() == path.read_bytes() for it in own)
        if is_whole_project and (is_same or is_test_file(name) or is_among_tests(course, places)):
            is_module = is_same and places[-1] in course.code.used and path.stat().st_size
            if is_module and not (is_test_file(name) or is_among_tests(course, places)):
                shared.append(name)
        else:
            files[name] = path
    if not any(name.endswith(CODE) for name in files):
        raise UserError(_nothing_handed_in(named, shared))
    cautions = [
        f"Students hand in {some(list(files))}. These are the same in the solution and beside the "
        f"tests, so yours replace the students': {some(shared)}. If students write those too, give "
        "--solution a folder of only the files that they hand in."
    ]
    return files, cautions * bool(shared)


def _nothing_handed_in(named: list[str], shared: list[str]) -> str:
    if named:
        return f"The solution lacks what run_autograder copies from a submission: {some(named)}."
    return (
        "The solution does not show which files students hand in"
        + f", since the tests come with the same {some(shared)}" * bool(shared)
        + ". Give --solution those files alone, laid out as in a submission."
    )


def refuse_to_guess(course: Course) -> None:
    """Stop if, with no solution, a module beside the tests may be a helper or the student's own."""
    recipe = course.recipe
    named = {place for name in recipe.named_files for place in recipe.places_of(name)}
    for place in course.code.used:
        parts = place.split("/")
        if place in named or is_test_file(place) or is_among_tests(course, [place]):
            continue
        names = ("/".join(parts[start:]) for start in range(1, len(parts)))
        if course.code.texts[place].strip() and any(place in recipe.places_of(it) for it in names):
            raise UserError(
                f"It is not clear whether students hand in their own {'/'.join(parts[1:])}. Give "
                "--solution, with the solved files that they hand in."
            )


def is_among_tests(course: Course, places: list[str]) -> bool:
    """Whether one of these places lies in a folder that is there for the tests."""
    folders = {it for place in places for it in PurePosixPath(place).parents}
    return any(
        it.name in ("test", "tests") and any(place.startswith(f"{it}/") for place in course.files)
        for it in folders
    )


def instructors_files(course: Course, handed_in: list[str]) -> dict[str, Path]:
    """The instructor's files that a student's folder gets.

    A copy of a handed-in file is withheld, since it may be the solution.
    """
    taken = {place for name in handed_in for place in course.recipe.places_of(name)}
    names = {PurePosixPath(it).name for it in taken if it.endswith(CODE)} - {"__init__.py"}

    def is_withheld(place: PurePosixPath) -> bool:
        # The tests may compare with a copy in a folder that they name.
        is_reference = len(place.parts) > 2 and place.parent.name in course.code.mentioned
        return str(place) in taken or (place.name in names and not is_reference)

    return {at: it for at, it in course.files.items() if not is_withheld(PurePosixPath(at))}
