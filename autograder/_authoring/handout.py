"""Reads a handout: the files that ship with it, the cell of each question, and its pictures."""

import ast
import copy
import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

from .._checks.cells import Cell, joined
from .._checks.links import IMAGE_ENDING, MarkdownLink, links_in
from .._checks.source.names import Definition, Import, is_stub
from .._checks.source.statements import Statement, module_name, split, without_magics
from .._errors import UserError
from .folders import files_in
from .model import CodeQuestion, StaffQuestion

_TAKEN = ("hwcheck", "tests", "README.md", "requirements.txt")
_SHORTEST_LEAK = 20


@dataclass(frozen=True)
class Module(Cell):
    """A shipped .py file, which is read as one more cell of the handout."""

    path: str = ""

    @property
    def name(self) -> str:
        return self.path


def shipped_files(names: Sequence[str], handout: Path) -> dict[str, Path]:
    """The files that `files` names, by their path beside the notebook.

    A folder gives all it holds.
    """
    folder, found = handout.parent, {}
    for name in names:
        path, parts = folder / name, PurePosixPath(name).parts
        if not parts or ".." in parts or PurePosixPath(name).is_absolute():
            raise UserError(f"`files` holds {name!r}. Name a file or a folder inside {folder}.")
        if parts[0] in (*_TAKEN, handout.name):
            raise UserError(
                f"`files` holds {name!r}, a name that the release uses. Choose another."
            )
        if not (files := [path] if path.is_file() else files_in(path)):
            raise UserError(f"`files` holds {name!r}, but there is no file at {path}.")
        for file in files:
            if not file.resolve().is_relative_to(folder.resolve()):
                raise UserError(f"{file} is a link that leads out of {folder}. Put a copy there.")
            found[file.relative_to(folder).as_posix()] = file
    return found


def modules_among(files: dict[str, Path]) -> list[Module]:
    return [
        Module(0, True, joined(path.read_text("utf-8-sig", errors="replace")), path=name)
        for name, path in files.items()
        if name.endswith(".py")
    ]


def is_experiment(source: str) -> bool:
    return re.match(r"\s*#\s*experiment", source, re.IGNORECASE) is not None


def marker(name: str) -> str:
    return f"Your answer ({name})"


def statements(cell: Cell) -> list[Statement]:
    """The statements of an instructor's cell, with magics left out. Refuses a syntax error."""
    found = split(cell.name, cell.source, without_magics) if cell.is_code else []
    if error := next((each.error for each in found if each.error), None):
        raise UserError(f"{cell.name}, line {error.lineno}: SyntaxError: {error.msg}.")
    return found


def always_run(cells: Sequence[Cell]) -> list[Statement]:
    return [each for cell in cells if not is_experiment(cell.source) for each in statements(cell)]


def nodes(cell: Cell) -> list[ast.stmt]:
    return [each.node for each in statements(cell) if each.node]


def find_stub(cells: Sequence[Cell], name: str) -> tuple[Cell, ast.stmt] | None:
    for cell in cells:
        if name in cell.source:
            for statement in statements(cell):
                if name in statement.binds and statement.node:
                    return cell, statement.node
    return None


def find_home(
    cells: Sequence[Cell], modules: Sequence[Module], question: CodeQuestion | StaffQuestion
) -> Module | None:
    """The shipped file that defines a function or a class of which the notebook has no stub."""

    def defines(cell: Cell) -> bool:
        found = nodes(cell) if question.name in cell.source else []
        return any(isinstance(node, Definition) and node.name == question.name for node in found)

    if isinstance(question, StaffQuestion) or question.is_variable or any(map(defines, cells)):
        return None
    homes = list(filter(defines, modules))
    if len(homes) > 1:
        raise UserError(f"{homes[0].name} and {homes[1].name} both define it. Keep one stub.")
    if homes and not all(map(str.isidentifier, module_name(homes[0].path).split("."))):
        raise UserError(
            f"{homes[0].name} cannot be imported. Name it with letters, digits and `_`."
        )
    return homes[0] if homes else None


def imports(cells: Sequence[Cell]) -> list[str]:
    """The import lines of the cells that always run."""
    found = (statement.node for statement in always_run(cells))
    return list(dict.fromkeys(ast.unparse(node) for node in found if isinstance(node, Import)))


def find_marker(cells: Sequence[Cell], name: str) -> Cell | None:
    return next((cell for cell in cells if marker(name) in cell.source), None)


def prompt(cells: Sequence[Cell], name: str) -> str:
    """The Markdown just before a question's stub or place for the answer, from its heading on."""
    place = find_marker(cells, name) or (find_stub(cells, name) or [None])[0]
    if place is None:
        return ""
    own = "" if place.is_code else place.source.partition(marker(name))[0].rpartition("\n")[0]
    parts = [own]
    for cell in reversed(cells[: cells.index(place)]):
        if cell.is_code or "Your answer (" in cell.source or parts[0].startswith("#"):
            break
        parts.insert(0, cell.source)
    return "\n\n".join(parts).strip()


def validate(cells: Sequence[Cell], question: CodeQuestion | StaffQuestion) -> None:
    if isinstance(question, StaffQuestion):
        is_plot = question.plot_code is not None
        cell = find_marker(cells, question.name)
        if cell is None or cell.is_code != is_plot:
            kind, line = ("code", "# {}") if is_plot else ("Markdown", "**{}:**")
            first_line = line.format(marker(question.name))
            raise UserError(f"it has no cell. Add a {kind} cell that starts `{first_line}`.")
        return
    found = find_stub(cells, question.name)
    if found is None:
        stub_text = (
            f"`{question.name} = ...`"
            if question.is_variable
            else "a stub that ends in `raise NotImplementedError`"
        )
        raise UserError(f"no cell defines it. Add {stub_text}.")
    cell, stub = found
    if question.is_variable:
        if not is_stub(stub):
            raise UserError(f"cell {cell.number} gives it a value. Write `{question.name} = ...`.")
        return
    if not isinstance(stub, Definition):
        raise UserError(f"{cell.name} uses its name for something else. Rename that.")
    methods = stub.body if isinstance(stub, ast.ClassDef) else [stub]
    given = {node.name: node.args for node in methods if isinstance(node, ast.FunctionDef)}
    for part, function in _public_functions(question.reference).items():
        signature = inspect.signature(function)
        bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
        expected = str(inspect.Signature(bare))
        written = _signature(copy.deepcopy(given[part]), signature) if part in given else None
        if written != expected:
            has = f"takes {written}" if written else "is missing"
            raise UserError(
                f"in {cell.name} the stub of {part} {has}, but the reference takes "
                f"{expected}. Make them the same."
            )


def _public_functions(reference: Any) -> dict[str, Any]:
    if not inspect.isclass(reference):
        return {reference.__name__: reference}
    return {
        name: member
        for name, member in vars(reference).items()
        if inspect.isfunction(member) and (name == "__init__" or not name.startswith("_"))
    }


def _signature(stub: ast.arguments, reference: inspect.Signature) -> str:
    def default(parameter: ast.arg, node: ast.expr) -> ast.expr:
        try:
            return ast.Name(repr(ast.literal_eval(node)))
        except ValueError:  # such as np.pi, whose value is not known without running the handout
            known = reference.parameters.get(parameter.arg)
            return ast.Name(repr(known.default)) if known else node

    for parameter in ast.walk(stub):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    with_defaults = [*stub.posonlyargs, *stub.args][::-1][: len(stub.defaults)][::-1]
    stub.defaults = list(map(default, with_defaults, stub.defaults))
    keywords = zip(stub.kwonlyargs, stub.kw_defaults, strict=True)
    stub.kw_defaults = [node and default(parameter, node) for parameter, node in keywords]
    return f"({ast.unparse(stub)})"


def squeezed(text: str) -> str:
    return re.sub(r"""[\s'"]|\\n""", "", text)


def is_long(code: str) -> bool:
    """Whether it can be a leak. Shorter code, such as `X @ beta`, is the formula's own notation."""
    return len(squeezed(code)) >= _SHORTEST_LEAK


def expressions(code: ast.AST, given: Sequence[ast.stmt]) -> Iterator[str]:
    """What it assigns or returns. These are what a handout could give away.

    Students know the signatures in the `given` code. So where an expression only repeats one, it
    takes the whole statement to give something away.
    """
    signatures = " ".join(map(squeezed, _signatures(given)))
    for node in ast.walk(code):
        if isinstance(node, ast.Assign | ast.AugAssign | ast.Return) and node.value:
            text = ast.unparse(node.value)
            is_known = is_long(text) and squeezed(text).removesuffix(")") in signatures
            yield ast.unparse(node) if is_known else text


def _signatures(code: Sequence[ast.stmt]) -> Iterator[str]:
    for node in (each for each in code if isinstance(each, Definition)):
        for part in node.body if isinstance(node, ast.ClassDef) else [node]:
            if isinstance(part, ast.FunctionDef):
                name = node.name if part.name == "__init__" else part.name
                names = [each.arg for each in part.args.args if each.arg != "self"]
                yield f"{name}({', '.join(names)}) {name}({ast.unparse(part.args)})"


class HandoutImage(NamedTuple):
    """A picture that the handout refers to, with its file or with what is wrong."""

    cell: Cell
    link: MarkdownLink
    file: Path | None
    """None for an attachment, and where there is a problem."""
    problem: str = ""


def handout_images(cells: Sequence[Cell], folder: Path) -> Iterator[HandoutImage]:
    """The pictures in the handout's text, but for URLs. Saved outputs are never released."""
    for cell in cells:
        if not cell.is_code:
            for link in links_in(cell.source):
                if link.target.startswith("attachment:"):
                    problem = "" if link.attachment(cell) else "is not attached. Paste it in again."
                    yield HandoutImage(cell, link, None, problem)
                elif link.is_picture and (path := link.path or _file_url(link)):
                    problem = _problem(path, folder)
                    yield HandoutImage(cell, link, None if problem else folder / path, problem)


def used_attachments(cell: Cell) -> dict[str, dict[str, str]]:
    """Jupyter keeps a pasted picture after its link is deleted, and it may show a solution."""
    used = (link.attachment(cell) for link in links_in(cell.source))
    return {each.name: {each.kind: each.saved} for each in used if each}


def _file_url(link: MarkdownLink) -> str:
    return link.target[5:] if link.target.startswith("file:") else ""


def _problem(path: str, folder: Path) -> str:
    try:
        file = (folder / path).resolve()
        is_there = file.is_file()
    except (OSError, RuntimeError, ValueError):
        return "is not a file's name. Mend the link."
    leaves = PureWindowsPath(path).anchor or path.startswith(("../", "~"))
    if leaves or not file.is_relative_to(folder.resolve()):
        return f"lies outside {folder}. If students may see it, copy it there and link to the copy."
    if not (IMAGE_ENDING.search(path) and IMAGE_ENDING.search(file.name)):
        return "is not named as a picture is, so it is not released. Link to an image file."
    return "" if is_there else f"is not in {folder}. Put it there, or take the link out."
