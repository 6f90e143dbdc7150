"""`grader.submit()` in a real kernel, against a real server. All students are synthetic."""

import hashlib
import io
import json
import os
import re
import stat
import threading
import zipfile
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from jupyter_client.manager import start_new_kernel
from nginx import free_port, nginx
from serving_desk import STUB, Server, ServingDesk
from support import run
from ta_desk import RIGHT, WRONG

from autograder._services.links import replace_links
from autograder._services.term import open_term

SUBMIT = "grader.submit()"
NOT = "NOT handed in."
IDS = [str(id) for id in range(101, 112)]


class Notebook:
    """A student's unzipped handout, with a front end that saves when it is asked to."""

    def __init__(self, handout, folder, home):
        zipfile.ZipFile(io.BytesIO(handout)).extractall(folder)
        (self.path,) = folder.glob("*.ipynb")
        self.folder, self.document, self.saves = folder, json.loads(self.path.read_bytes()), True
        for cell in self.document["cells"]:
            cell["source"] = "".join(cell["source"])
        environment = {k: v for k, v in os.environ.items() if k != "XDG_CONFIG_HOME"}
        self.manager, self.client = start_new_kernel(
            startup_timeout=180, cwd=str(folder), env=environment | {"HOME": str(home)}
        )
        self.run(self.cell("import otter")["source"] + "\n%xmode Verbose")
        self.edit("**Your answer (why):**", "**Your answer (why):** It is <b>twice</b> as much.")

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def cell(self, containing):
        return next(cell for cell in self.document["cells"] if containing in cell["source"])

    def edit(self, old, new):
        cell = self.cell(old)
        cell["source"] = cell["source"].replace(old, new)

    def save(self):
        self.path.write_text(json.dumps(self.document))

    def submit(self, *typed, call=SUBMIT, **options):
        """`typed` answers the prompts. A function among them is called for its answer."""
        answers, self.prompts = list(typed), []

        def answer(request):
            self.prompts.append(request["content"])
            reply = answers.pop(0) if answers else "unexpected"
            self.client.input(reply() if callable(reply) else reply)

        shown = self.run(call, **{"allow_stdin": True, "stdin_hook": answer} | options)
        assert len(self.prompts) == len(typed), (self.prompts, shown)
        assert not re.search(r"/s/\w", self.everything)
        return shown

    def run(self, code, **options):
        """What the cell shows in the end. `everything` has all that it ever sent."""
        outputs, self.everything = [], ""

        def receive(message):
            kind, content = message["msg_type"], message["content"]
            self.everything += json.dumps(content, default=str)
            assert kind != "error", content
            if kind == "clear_output":
                outputs.clear()
            elif kind in ("display_data", "execute_result"):
                outputs.append(content | {"output_type": kind})
                if self.saves and "hand_in" in content["metadata"]:
                    self.document["cells"][-1]["outputs"] = list(outputs)
                    self.save()

        self.client.execute_interactive(code, output_hook=receive, timeout=300, **options)
        self.html = "".join(it["data"].get("text/html", "") for it in outputs)
        return "\n".join(it["data"]["text/plain"] for it in outputs)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """hw1 is open as "Übung-1", and hw2 is overdue. Each test takes a student of its own."""
    desk = ServingDesk(tmp_path_factory.mktemp("course"))
    desk.write_assignment("hw2", due="2020-02-03 23:59")
    roster = desk.roster(*(f"{id},Synthetic {id}," for id in IDS))
    desk.run(f"open hw1 --term fall --name Übung-1 {roster}")
    desk.open("hw2")
    with Server(desk.path / "fall", "--jobs", "1", "--upload-mb", "1") as server:
        yield desk, server, (server.as_student(id) for id in IDS)


@pytest.fixture
def student(course):
    return next(course[2])


@pytest.fixture
def fetch(tmp_path):
    with ExitStack() as stack:

        def fetch(student, name="Übung-1", folder=None):
            folder = folder or tmp_path / f"work{len(list(tmp_path.glob('work*')))}"
            notebook = Notebook(student.get(f"handout/{name}").content, folder, tmp_path / "home")
            stack.callback(notebook.close)
            notebook.edit(STUB, RIGHT)
            return notebook

        yield fetch


def attempts(student, name="Übung-1"):
    return student.json(f"work/{name}")["attempts"]


def stored_links(tmp_path):
    return sorted((tmp_path / "home/.config/hwcheck").glob("*"))


def test_the_link_is_asked_for_once_and_no_attempt_is_replaced_unasked(student, fetch, tmp_path):
    notebook = fetch(student)
    assert notebook.document["cells"][-1]["source"] == SUBMIT
    notebook.edit(RIGHT, WRONG)
    shown = notebook.submit(f" <{student.link}/work/hw2> ")
    assert notebook.prompts[0]["password"]
    assert shown.startswith("Handed in: Übung-1, attempt 1. But look")
    first = student.json("attempt/Übung-1/1")
    sent = (notebook.folder / "hw1-submission.zip").read_bytes()
    assert hashlib.sha256(sent).hexdigest() == first["receipt"]["sha256"]
    assert first["receipt"]["sha256"] in shown
    assert first["receipt"]["time"][:19].replace("T", " ") in shown
    cause = first["result"]["questions"]["double"]["cause"]
    assert cause and f"`double` fails its public checks. {cause}" in shown
    # The marker sees the answer, and nothing of the cells that hand in.
    assert first["result"]["written"]["why"]["text"] == "It is <b>twice</b> as much."
    assert first["result"]["notes"] == []
    assert "It is &lt;b&gt;twice" in notebook.html
    (stored,) = stored_links(tmp_path)
    assert stored.read_text() == student.link
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600

    notebook.edit(WRONG, RIGHT)
    assert notebook.submit(allow_stdin=False).startswith(NOT)  # As under nbconvert.
    assert "You have handed in 1 attempt." in notebook.submit("")
    assert attempts(student) == 1
    shown = notebook.submit("Yes")
    assert shown.startswith("Handed in: Übung-1, attempt 2.\n") and "✓ double" in shown

    notebook.edit(RIGHT, f"{RIGHT}\n# {student.link}")
    assert "`hw1.ipynb` holds your personal link" in notebook.submit("yes")
    assert attempts(student) == 2 and not (notebook.folder / "hw1-submission.zip").exists()


def test_late_work_is_sent_only_once_its_cost_is_agreed(course, student, fetch):
    notebook = fetch(student, "hw2")
    cost = student.json("work/hw2")["late_now"]
    shown = notebook.submit(student.link, "no")
    assert cost and shown.startswith(NOT) and cost in shown
    assert attempts(student, "hw2") == 0
    shown = notebook.submit("yes")
    assert shown.startswith("Handed in") and f"It is {cost}" in shown


def test_a_due_time_that_passes_during_a_prompt_and_a_correction(desk, server, fetch):
    student = server.as_student("101")
    notebook = fetch(student, "hw1")
    student.hand_in()

    def much_later():
        desk.write_assignment("hw1", due="2020-02-03 23:59", text="Double it, if negative too.")
        run("open", "hw1", "--term", "fall", "--correction", "Negatives.", cwd=desk.path)
        return "yes"

    shown = notebook.submit(student.link, much_later, "")
    assert shown.startswith(NOT) and "days late" in shown and "Staff say: Negatives." in shown
    server.wait_for_the_queue()
    assert attempts(student, "hw1") == 1


def test_two_courses_and_a_replaced_link(course, student, server, fetch, tmp_path):
    elsewhere = server.as_student("101")
    course[0].open("hw1", "--name hw1")
    here, there = fetch(student, "hw1"), fetch(elsewhere, "hw1")
    assert here.submit(student.link).startswith("Handed in")
    assert "another course or term" in there.submit(student.link)
    assert there.submit(elsewhere.link).startswith("Handed in")
    assert attempts(student, "hw1") == attempts(elsewhere, "hw1") == 1

    replace_links(open_term(server.folder), ["101"])
    assert "not valid, or has been replaced" in there.submit(elsewhere.link)
    assert "no longer works" in there.prompts[0]["prompt"]
    renewed = server.as_student("101")
    assert "attempt 2" in there.submit(renewed.link, "yes")
    assert {it.read_text() for it in stored_links(tmp_path)} == {student.link, renewed.link}
    shown = there.submit(server.student_link("102"), call="grader.submit(new_link=True)")
    assert "for Synthetic B" in shown


@contextmanager
def listening(answer):
    """A server on loopback. Yields its address, and the paths that it is asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if reply := answer(self, body):
                status, headers, content = reply
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def test_the_link_goes_nowhere_else(student, fetch, tmp_path):
    notebook, path = fetch(student), f"/s/{student.link[-32:]}"
    assert "not a personal link" in notebook.submit("my password")
    assert "my password" not in notebook.everything
    with listening(lambda *_: (200, {}, b"<p>Sign in.</p>")) as (other, asked):
        # This spelling of the listener's address is not known to be loopback.
        assert "starts with http://" in notebook.submit(other.replace(".0.0.", ".") + path)
        with listening(lambda it, _: (307, {"Location": other + it.path}, b"")) as (moved, _):
            assert "points to another address" in notebook.submit(moved + path)
        assert asked == []
        assert "something else did (HTTP 200)" in notebook.submit(other + path)
    with listening(lambda it, _: (400, {}, json.dumps({"error": it.path}).encode())) as (echo, _):
        assert "/s/.../work" in notebook.submit(echo + path)
    with nginx("location / { return 200; }", free_port()) as proxy:
        assert "does not trust the certificate" in notebook.submit(proxy.address + path)
        assert proxy.access_log.read_text() == ""
    assert stored_links(tmp_path) == []


def test_a_lost_reply_a_damaged_zip_and_a_server_that_is_down(student, fetch):
    notebook, (origin, _, secret) = fetch(student), student.link.rpartition("/s/")
    fault = ""

    def relay(request, body):
        if body and fault == "request":
            return None
        body = body.replace(b"PK", b"PJ", 1) if fault == "bytes" else body
        headers = {k: v for k, v in request.headers.items() if k != "Host"}
        it = student.session.request(request.command, origin + request.path, None, body, headers)
        return None if body and fault == "reply" else (it.status_code, {}, it.content)

    with listening(relay) as (address, _):
        fault = "request"
        assert "take it as NOT handed in" in notebook.submit(f"{address}/s/{secret}")
        assert attempts(student) == 0
        fault = "reply"
        assert notebook.submit().startswith("Handed in: Übung-1, attempt 1.")
        fault = "bytes"
        shown = notebook.submit("yes")
        assert shown.startswith(NOT) and "damaged on its way" in shown
    shown = notebook.submit()
    assert shown.startswith(NOT) and "127.0.0.1 could not be reached" in shown


def test_a_zip_that_is_too_large_and_a_save_that_is_not_seen(student, fetch):
    notebook = fetch(student)
    notebook.edit("as much.", "as much. ![](noise.png)")
    (notebook.folder / "noise.png").write_bytes(os.urandom(20 * 2**20))
    shown = notebook.submit(student.link)
    assert shown.startswith(NOT) and "The zip has 20.0 MB, and the server takes up to 1 MB" in shown

    (notebook.folder / "noise.png").unlink()
    notebook.saves = False
    shown = notebook.submit("")
    assert shown.startswith(NOT) and "No save of this notebook was seen" in shown
    assert attempts(student) == 0


def test_run_all_does_not_hand_in_the_blank_handout_unasked(student, fetch):
    notebook = fetch(student)
    notebook.edit(RIGHT, STUB)
    notebook.edit(" It is <b>twice</b> as much.", "")
    assert "You have not answered anything yet." in notebook.submit(student.link, "")
    assert attempts(student) == 0
    assert "`why` is blank" in notebook.submit("yes")


def test_no_link_is_stored_within_the_homeworks_folder(student, fetch, tmp_path):
    shown = fetch(student, folder=tmp_path / "home").submit(student.link)
    assert shown.startswith("Handed in") and "Your link was not stored" in shown
    assert stored_links(tmp_path) == []


def test_on_a_mock_of_colab_and_without_a_server_it_says_what_to_do(student, fetch):
    notebook = fetch(student)
    notebook.run(f"{WRONG}\nsys.modules['google.colab'] = sys")
    shown = notebook.submit()
    assert shown.startswith(NOT) and "Download .ipynb" in shown
    assert "`double` fails its public checks" in shown

    notebook.run("del sys.modules['google.colab']\nos.remove('hwcheck/server.json')")
    assert "Run `hand_in(grader)`" in notebook.submit()
    assert "hw1-submission.zip" in notebook.submit(call="hand_in(grader)")
    assert attempts(student) == 0
