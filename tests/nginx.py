"""A real nginx with TLS, as an ordinary process that listens on this machine alone.

with nginx("location /marking/ { proxy_pass http://127.0.0.1:8642; }") as proxy:
    proxy.opener.open(f"{proxy.address}/marking/")
    assert "/marking/" in proxy.access_log.read_text()
"""

import socket
import ssl
import subprocess
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from programs import program, running

# With no master process, nginx changes to no other user and leaves no worker behind.
# Every path is named, since those that are built in belong to the system's own nginx.
_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log error.log info;
events {{}}
http {{
    access_log access.log;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    {http}
    server {{
        listen 127.0.0.1:{port} ssl;
        server_name localhost;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        {location}
    }}
}}
"""


class Proxy(NamedTuple):
    address: str
    """Such as "https://localhost:40443"."""
    certificate: Path
    access_log: Path
    error_log: Path

    @property
    def opener(self):
        """For urllib. It trusts this certificate alone."""
        context = ssl.create_default_context(cafile=self.certificate)
        return urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def nginx(location, port=None, http=""):
    """Serve `location`, which is the text of such a block. The logs last as long as nginx runs.

    Give a `free_port()` if the app must know its address first. `http` has directives that may not
    stand in a server, such as `log_format`.
    """
    command, port = program("nginx"), port or free_port()
    with tempfile.TemporaryDirectory() as name:
        prefix = Path(name)
        _make_certificate(prefix)
        configuration = _CONFIGURATION.format(port=port, location=location, http=http)
        (prefix / "nginx.conf").write_text(configuration)
        with running([command, "-p", prefix, "-c", "nginx.conf", "-e", "error.log"]) as process:
            _wait_until_listening(process, prefix)
            files = (prefix / it for it in ("certificate.pem", "access.log", "error.log"))
            yield Proxy(f"https://localhost:{port}", *files)


def _make_certificate(folder):
    request = (
        "req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 "
        "-keyout key.pem -out certificate.pem -subj /CN=localhost "
        "-addext subjectAltName=DNS:localhost,IP:127.0.0.1"
    )
    subprocess.run(
        [program("openssl"), *request.split()], cwd=folder, check=True, capture_output=True
    )


def _wait_until_listening(process, prefix):
    """nginx writes its pid once it has the port."""
    for _ in range(600):
        if (prefix / "nginx.pid").exists():
            return
        if process.poll() is not None:
            break
        time.sleep(0.05)
    raise AssertionError(f"nginx did not start.\n{(prefix / 'error.log').read_text()}")
