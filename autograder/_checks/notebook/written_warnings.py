"""Finds what markers would miss in the answers that they mark, and the images to hand in."""

import os
from collections.abc import Iterator, Mapping

from ..written import Answer, linked_images
from ..written.links import pictures_in
from .history import History
from .saving import SavedNotebook


def images_of(saved: SavedNotebook) -> dict[str, bytes]:
    """The files that the notebook links to, where they lie in its own folder or below it."""
    names = [name for name in linked_images(saved.cells) if not name.startswith("../")]
    paths = {name: saved.path.parent / name for name in names}
    return {name: path.read_bytes() for name, path in paths.items() if os.path.isfile(path)}


def written_warnings(
    answers: Mapping[str, Answer], images: Mapping[str, bytes], history: History
) -> Iterator[str]:
    for name, answer in answers.items():
        outputs = (output for part in answer.parts for output in part.outputs)
        error = next((output.text for output in outputs if output.kind == "error"), None)
        if answer.is_blank:
            yield f"`{name}` is blank in the saved notebook."
        elif answer.is_plot and error:
            yield f"`{name}` ended in an error ({error[:200]}). Mend its cell, and run it."
        elif answer.is_plot and not answer.has_figure:
            yield f"`{name}` shows no figure in the saved notebook. Run a cell that draws one."
        elif answer.is_plot and not all(
            history.has_run(p.source) for p in answer.parts if p.is_code
        ):
            yield f"The code of `{name}` has not been run as it now stands. Run its cell."
        for part in answer.parts:
            for link in pictures_in(part):
                is_inside = link.attachment(part) or link.target.startswith("data:")
                if not is_inside and link.path not in images:
                    yield (
                        f"`{name}` links to `{link.target[:200]}`, which cannot go into the zip. "
                        "Put the image in the notebook's folder, and link to it by its name."
                    )
