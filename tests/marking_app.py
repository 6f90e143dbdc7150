"""`autograder mark`, running as a marker starts it."""

import json
import re
import signal
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from bs4 import BeautifulSoup
from fork_server import start_command
from support import COMMAND

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class App:
    command = ("mark", "--no-browser")

    def __init__(self, folder, *options):
        self.folder, self.options, self.port = folder, options, 0
        self.start()

    def start(self):
        """After a stop it takes the same port again."""
        command = [*COMMAND, *self.command, self.folder, "--port", str(self.port)]
        self.process = start_command([*command, *self.options])
        self.said = ""
        for line in self.process.stdout:
            self.said += line
            if "Ctrl-C" in line:
                break
        found = re.search(r"^  (http\S+)", self.said, re.MULTILINE)
        assert found, self.said
        self.link, self.port = found[1], int(re.search(r"http://\S+:(\d+)", self.said)[1])

    def stop(self, how=signal.SIGTERM):
        if self.process.poll() is None:
            self.process.send_signal(how)
            with self.process.stdout as rest:
                self.said += rest.read()
            self.process.wait()
        assert "Traceback" not in self.said, self.said

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def grades_csv(self):
        """The file, once the app has brought it up to date. A download would count as sending."""
        status, body, _ = self.request("export/feedback.zip")
        assert status == 200, body
        return (Path(self.folder) / "grades.csv").read_bytes()

    def request(self, path="", fields=None, headers=()):
        """The status, the body and the headers. `path` may be a whole address."""
        data = None if fields is None else urllib.parse.urlencode(fields, doseq=True).encode()
        request = urllib.request.Request(urllib.parse.urljoin(self.link, path), data, dict(headers))
        try:
            response = _DIRECT.open(request)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return response.status, response.read(), response.headers

    def page(self, path=""):
        status, body, _ = self.request(path)
        assert status == 200, body
        return BeautifulSoup(body, "html.parser")

    def follow(self, page, text):
        """The page behind the first link that holds this text."""
        return self.page(next(a["href"] for a in page.select("a") if text in a.text))

    def student(self, id):
        return self.follow(self.page(f"students?search={id}").select_one("table"), id)

    def submit(self, form, ok=True, **typed):
        """Send a form as a browser would, and return the message."""
        fields = {"seen": [form["data-seen"]]}
        for field in form.select("input[name], textarea, select"):
            if field.name == "select":
                option = field.select_one("option[selected]") or field.option
                value = option.get("value", option.text)
            else:
                value = field.text if field.name == "textarea" else field.get("value", "")
            if field.get("type") != "checkbox" or field.has_attr("checked"):
                fields.setdefault(field["name"], []).append(value)
        status, body, _ = self.request(form["action"], fields | typed)
        assert (status == 200) == ok and status < 500, body
        return json.loads(body)["message"] if ok else body.decode()

    def import_sheets(self, ok=True):
        return self.submit(self.page().select_one("#import"), ok)

    def add_marker(self, name, role="marker"):
        self.submit(self.page("team").select_one("#add-marker"), name=name, role=role)
        return self.link_of(name)

    def link_of(self, name):
        return self._row_of(name).code.text

    def member_page(self, name):
        return self.follow(self._row_of(name), "Edit")

    def _row_of(self, name):
        return next(row for row in self.page("team").select("tbody tr") if words(row.th) == name)


def words(element):
    return " ".join(element.get_text().split())
