"""A student's figures inside their page, so that it is whole wherever it is opened."""

import base64
from collections.abc import Callable
from pathlib import Path

from markupsafe import Markup

from .._markup import not_shown, with_pictures
from .._model.results import WrittenAnswer

_ROOM_MB = 10
_TYPES = {"jpg": "jpeg", "svg": "svg+xml", "ico": "x-icon"}


def embedder(folder: Path) -> Callable[[WrittenAnswer, str], Markup]:
    """For one page. It takes an answer, and the key of the text to put the figures into."""
    room = _ROOM_MB * 1_000_000

    def image(name: str, label: str) -> str:
        nonlocal room
        path = folder / "figures" / name
        if not path.is_file():
            return not_shown("a picture that is no longer stored")
        if (size := path.stat().st_size) > room:
            return not_shown(f"a picture past this page's {_ROOM_MB} MB, which staff do see")
        room -= size
        kind, data = path.suffix[1:], base64.b64encode(path.read_bytes()).decode()
        return f'<img src="data:image/{_TYPES.get(kind, kind)};base64,{data}" alt="{label}">'

    def illustrated(answer: WrittenAnswer, key: str) -> Markup:
        return Markup(
            with_pictures(answer["html"] if key == "html" else answer["unclaimed"], image)
        )

    return illustrated
