"""Moodle's REST protocol. It reports an error in the body, with HTTP 200."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..._errors import UserError
from ..replies import expected_of, whole
from ..service import Refused, RemoteFile, WebService

NO_GRADER = "The token's owner may not grade this assignment."
_ADVICE = {
    "enablewsdescription": "This Moodle has its web services turned off. Ask its administrator "
    "for the mobile service, or use the download and `autograder export`.",
    "invalidrecord": "Moodle does not find this assignment or student. Check the address.",
    "requireloginerror": "The token's owner is not enrolled in this course.",
    "nopermission": NO_GRADER,
    "nopermissions": NO_GRADER,
}


class Fault(Refused):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(_ADVICE.get(code, f"Moodle refused: {message} ({code})."))
        self.code = code


class Calls:
    """The token travels in a request's body, so that no server's log holds it."""

    def __init__(self, service: WebService, site: str) -> None:
        self._service, self._root = service, f"{site}/webservice"
        self._connection, self._token = service.connection, service.connection.token

    def __call__(self, function: str, **arguments: Any) -> Any:
        fields = {"wstoken": self._token, "wsfunction": function, "moodlewsrestformat": "json"}
        # A comment must come as it is stored, to be sent back unchanged.
        if function == "mod_assign_get_submission_status":
            fields |= {"moodlewssettingraw": "1", "moodlewssettingfileurl": "0"}
        return self._post("rest/server.php", fields | dict(_flat("", arguments)))

    def draft_of(self, files: Mapping[str, bytes]) -> int:
        """Upload files, by path, to a new draft area, and return its id."""
        item = 0
        for path, content in files.items():
            folder, _, name = path.rpartition("/")
            fields = {"token": self._token, "itemid": str(item), "filepath": f"{folder}/"}
            with self._connection.once():
                (stored,) = self._post("upload.php", fields, {"file": (name, content)})
            if "itemid" not in stored:
                raise Refused(
                    f"Moodle did not take {name} ({stored.get('error')}). Its {len(content):,} "
                    "bytes may be past the site's limit for uploads."
                )
            item = stored["itemid"]
        return item

    def download(self, file: RemoteFile) -> bytes:
        # With raw settings, an address may be the browser's, which takes no token.
        place = file.url.partition("/pluginfile.php/")[2]
        with expected_of("Moodle"):
            url = f"{self._root}/pluginfile.php/{place}"
            response = self._connection.post(url, {"token": self._token})
        if len(response.content) != file.size or not response.ok:
            with suppress(ValueError):
                self._raise_any(json.loads(response.content))
        if not response.ok:
            raise Refused(f"Moodle does not hand it out (HTTP {response.status_code}).")
        return whole(file, response.content)

    def _post(self, path: str, fields: dict[str, str], files: Any = None) -> Any:
        with expected_of("Moodle"):
            response = self._connection.post(f"{self._root}/{path}", fields, files=files)
            if response.status_code == 403 and not response.content:
                raise UserError(_ADVICE["enablewsdescription"])
            reply = response.json()
        self._raise_any(reply)
        return reply

    def _raise_any(self, reply: Any) -> None:
        if not isinstance(reply, dict) or not (code := reply.get("errorcode")):
            return
        if code in ("invalidtoken", "accessexception"):
            raise self._service.refused_token()
        raise Fault(code, str(reply.get("message") or reply.get("error"))[:200].rstrip("."))


def _flat(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """Nested arguments as PHP reads them, such as `plugindata[files_filemanager]`."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(f"{name}[{key}]" if name else str(key), inner)
    else:
        yield name, str(value)
