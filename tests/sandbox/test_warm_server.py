"""How the judge gets a process from the warm server."""

import signal
from concurrent.futures import ThreadPoolExecutor, wait

import psutil
import pytest

from autograder._errors import UserError
from autograder._judge.warm import WarmServer


@pytest.mark.parametrize("then", [signal.SIGCONT, signal.SIGKILL])
def test_a_descriptor_is_held_until_it_has_arrived_or_the_server_is_gone(then):
    with WarmServer([], sandbox=False, modules=[]) as server, ThreadPoolExecutor(1) as pool:
        process = psutil.Process(server._process.pid)
        process.suspend()
        try:
            connecting = pool.submit(server.connect)
            assert not wait([connecting], timeout=0.3).done
        finally:
            process.send_signal(then)
        if then == signal.SIGKILL:
            with pytest.raises(UserError, match="has stopped: it was killed"):
                connecting.result()
        else:
            with connecting.result() as connection:
                assert b"Started" in connection.recv(100)
