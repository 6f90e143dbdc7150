"""Drives a real JupyterLab, on loopback, in Chromium."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import time
import zipfile

from support import write_files

SETTINGS = {
    "docmanager-extension/plugin": {"autosave": False},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
PATIENCE_SECONDS = 180


@contextlib.contextmanager
def lab_server(root, private):
    """Yields the address of a page, with `{}` for its workspace."""
    settings = {f"@jupyterlab/{k}.jupyterlab-settings": json.dumps(v) for k, v in SETTINGS.items()}
    write_files(private / "JUPYTERLAB_SETTINGS_DIR", settings)
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    folders += ["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
    token = secrets.token_hex()
    environment = os.environ | {name: str(private / name) for name in folders}
    options = [
        *("--no-browser", "--allow-root", "--expose-app-in-browser", "--ip=127.0.0.1", "--port=0"),
        f"--ServerApp.root_dir={root}",
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with (private / "log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            env=environment | {"JUPYTER_TOKEN": token},
            stdout=log,
            stderr=log,
        )
    try:
        yield f"http://127.0.0.1:{_port(server, private)}/lab/workspaces/{{}}?token={token}"
    finally:
        server.terminate()
        server.wait()


def _port(server, private):
    for _ in range(10 * PATIENCE_SECONDS):
        assert server.poll() is None, (private / "log").read_text()
        for path in (private / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json"):
            with contextlib.suppress(ValueError):
                return json.loads(path.read_bytes())["port"]
        time.sleep(0.1)
    raise AssertionError((private / "log").read_text())


class Lab:
    """One student's tab. `mine` is their notebook, whichever document is in front."""

    def __init__(self, page, address, folder):
        self.page, self.folder = page, folder
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.goto(address.format(folder.name))
        page.wait_for_function("window.jupyterapp")
        self.script("await jupyterapp.restored")

    def script(self, body, *arguments):
        return self.page.evaluate(f"async ([a, b]) => {{ {body} }}", list(arguments))

    def open(self, name, variable="mine"):
        self.script(
            """const it = await jupyterapp.commands.execute("docmanager:open", {path: a});
            await it.context.ready;
            window[b] = it;""",
            f"{self.folder.name}/{name}",
            variable,
        )
        if name.endswith(".ipynb"):
            kernel = f"{variable}.sessionContext.session?.kernel"
            self.page.wait_for_function(f"{kernel}?.connectionStatus == 'connected'")
            self.script(f"await {kernel}.info")

    def select(self, containing):
        self.script(
            """jupyterapp.shell.activateById(mine.id);
            const cells = mine.content.widgets.map(cell => cell.model.sharedModel.getSource());
            const index = cells.findIndex(source => source.includes(a));
            if (index < 0) throw new Error(`No cell holds ${a}`);
            mine.content.activeCellIndex = index;""",
            containing,
        )
        self.page.wait_for_function("jupyterapp.shell.currentWidget === mine")

    def edit(self, old, new, run=True):
        self.select(old)
        self.script(
            """const cell = mine.content.activeCell.model.sharedModel;
            cell.setSource(cell.getSource().replace(a, () => b));""",
            old,
            new,
        )
        if run:
            self.command("notebook:run-cell")

    def run(self, containing):
        self.select(containing)
        self.command("notebook:run-cell")

    def command(self, name):
        self.script("await jupyterapp.commands.execute(a)", name)

    def rename(self, name):
        self.script(
            "await jupyterapp.serviceManager.contents.rename(mine.context.path, a)",
            f"{self.folder.name}/{name}",
        )

    def hand_in(self):
        self.run("hand_in(grader)")
        return self.shown("hand_in(grader)")

    def shown(self, containing):
        """The text of all that stands below a cell."""
        outputs = self.script(
            "return mine.content.model.toJSON().cells.find(cell => cell.source.includes(a)).outputs",
            containing,
        )
        return "\n".join(each.get("data", {}).get("text/plain") or str(each) for each in outputs)

    def zipped(self):
        (path,) = self.folder.glob("*-submission.zip")
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def close(self):
        self.script("await jupyterapp.serviceManager.sessions.shutdownAll()")
        self.page.close()
