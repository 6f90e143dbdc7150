"""A student's figures inside their page, so that it is whole wherever it is opened."""

import base64
from collections.abc import Callable

from markupsafe import Markup

from .._markup import not_shown, with_pictures
from .._model.results import WrittenAnswer
from .._store.folder import ResultsFolder

_ROOM_MB = 10
_TYPES = {"jpg": "jpeg", "svg": "svg+xml", "ico": "x-icon"}


def embedder(folder: ResultsFolder) -> Callable[[WrittenAnswer, str], Markup]:
    """For one page. It takes an answer, and the key of the text to put the figures into."""
    room = _ROOM_MB * 1_000_000

    def image(name: str, label: str) -> str:
        nonlocal room
        path = folder.path / "figures" / name
        if not path.is_file():
            return not_shown("a picture that is no longer stored")
        if (size := path.stat().st_size) > room:
            return not_shown(f"a picture past this page's {_ROOM_MB} MB, which staff do see")
        room -= size
        kind, data = path.suffix[1:], base64.b64encode(path.read_bytes()).decode()
        return f'<img src="data:image/{_TYPES.get(kind, kind)};base64,{data}" alt="{label}">'

    def illustrated(answer: WrittenAnswer, key: str) -> Markup:
        html = answer["html"] if key == "html" else answer["unclaimed"]
        # A result from version 1.0 gives its figures no place.
        loose = [name for name in answer["figures"] if key == "html" and name not in html]
        return Markup(with_pictures(html, image) + "".join(image(it, "Picture") for it in loose))

    return illustrated
