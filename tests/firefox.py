"""The system's own Firefox, headless, driven as a person would: by keys and visible labels.

    with firefox() as tab:
        tab.open(app.link)
        tab.click("Students")
        tab.wait_for("3 students")

It speaks WebDriver BiDi, which Firefox serves itself, so no driver has to match its version.
Playwright's BiDi sends commands that the ESR release lacks.
"""

import json
import os
import re
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import websocket
from programs import program, running

ENTER, ESCAPE = "\ue007", "\ue00c"
"""WebDriver's codes for these keys, to put into the text that is typed."""

_SECONDS = 60
_PREFERENCES = {
    # Under remote control Firefox turns off updates, telemetry and safe browsing. These remain.
    "app.normandy.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.topsites.contile.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    # Whatever is left can look up no name. Firefox knows localhost without asking.
    "network.dns.disabled": True,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}
# The standard does not require BiDi's log to have what the content policy blocked.
_REPORT_VIOLATIONS = """() => addEventListener("securitypolicyviolation", (event) =>
    console.error(`The content policy blocked ${event.blockedURI}: ${event.violatedDirective}`), true)"""
_FIND = """(label) => {
    const names = (it) => [it.innerText, it.ariaLabel, it.placeholder, it.labels?.[0]?.innerText];
    const shown = [...document.querySelectorAll("a, button, summary, input, textarea, select")]
        .filter((it) => it.checkVisibility());
    const found = shown.find((it) => names(it).some((name) => name?.trim() === label))
        ?? shown.find((it) => names(it).some((name) => name?.includes(label)));
    found?.scrollIntoView({ block: "center" });
    return found;
}"""


class Tab:
    def __init__(self, connection, downloads):
        self.errors = []
        """Console errors, uncaught exceptions and violations of the content policy, so far."""
        self._connection, self._downloads, self._last_id = connection, downloads, 0
        self._send("session.new", capabilities={"alwaysMatch": {"acceptInsecureCerts": True}})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._send("script.addPreloadScript", functionDeclaration=_REPORT_VIOLATIONS)
        self._context = self._send("browsingContext.create", type="tab")["context"]
        size = {"width": 1366, "height": 680}
        self._send("browsingContext.setViewport", context=self._context, viewport=size)

    def open(self, address):
        self._send("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def type(self, text):
        """Press each of these keys, wherever the focus is."""
        presses = [{"type": move, "value": key} for key in text for move in ("keyDown", "keyUp")]
        self._perform("key", presses)

    def click(self, label):
        """Click the link, button or field that has this label, or else one that holds it."""
        origin = {"type": "element", "element": self._find(label)}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [move, *press])

    def choose_file(self, label, path):
        element = self._find(label)
        self._send("input.setFiles", context=self._context, element=element, files=[str(path)])

    def text(self):
        """All that the page shows, with single spaces."""
        return " ".join(self.call("() => document.body?.innerText").get("value", "").split())

    def wait_for(self, text):
        self.wait_until(lambda: text in self.text(), f"the text {text!r}")

    def downloaded(self, pattern):
        """The file with such a name, once Firefox has saved all of it."""

        def whole():
            files = [it for it in self._downloads.glob(pattern) if it.stat().st_size]
            return not any(self._downloads.glob("*.part")) and files

        return self.wait_until(whole, f"the download {pattern}")[0]

    def wait_until(self, condition, what):
        deadline = time.monotonic() + _SECONDS
        while not (found := condition()):
            assert time.monotonic() < deadline, f"Waited for {what}. {self.errors} {self.text()}"
            time.sleep(0.05)
        return found

    def call(self, function, *texts):
        """Call a JavaScript function in the page. The result is empty while the page is replaced."""
        try:
            reply = self._send(
                "script.callFunction",
                functionDeclaration=function,
                arguments=[{"type": "string", "value": text} for text in texts],
                target={"context": self._context},
                awaitPromise=True,
            )
        except _Refused as error:
            if re.search("destroyed|no such frame|discarded", str(error)):
                return {}
            raise
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"]

    def _find(self, label):
        found = self.wait_until(lambda: self.call(_FIND, label).get("sharedId"), repr(label))
        return {"sharedId": found}

    def _perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    def _send(self, method, **parameters):
        """Returns the command's result, and takes in the events that come before it."""
        self._last_id += 1
        command = {"id": self._last_id, "method": method, "params": parameters}
        self._connection.send(json.dumps(command))
        while (message := json.loads(self._connection.recv()))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        if message["type"] == "error":
            raise _Refused(f"{method}: {message['error']}: {message['message']}")
        return message["result"]


class _Refused(Exception):
    """Firefox answered a command with an error."""


@contextmanager
def firefox():
    """A tab in a new profile. The block fails if the tab has `errors` at its end."""
    command = [program("firefox-esr", "firefox"), "--headless", "--no-remote"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        home = Path(name)
        profile, downloads, log = home / "profile", home / "downloads", home / "firefox.log"
        _make_profile(profile, downloads)
        command += ["--profile", profile, "--remote-debugging-port", "0"]
        # Without the last, a release build ignores the preference for its settings server.
        environment = os.environ | {"HOME": name, "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
        with (
            log.open("w") as output,
            running(command, env=environment, stdout=output, stderr=subprocess.STDOUT) as process,
            closing(_connect(process, log)) as connection,
        ):
            tab = Tab(connection, downloads)
            yield tab
            tab.text()  # Its answer comes after the last events.
            assert not tab.errors, f"The console has errors: {tab.errors}"


def _make_profile(profile, downloads):
    profile.mkdir()
    downloads.mkdir()
    preferences = _PREFERENCES | {"browser.download.dir": str(downloads)}
    lines = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items()]
    (profile / "user.js").write_text("".join(lines))


def _connect(process, log):
    deadline = time.monotonic() + _SECONDS
    while not (found := re.search(r"BiDi listening on (ws://\S+)\n", log.read_text())):
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.05)
    return websocket.create_connection(
        f"{found[1]}/session", _SECONDS, suppress_origin=True, http_no_proxy=["*"]
    )
