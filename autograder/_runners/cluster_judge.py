"""A judge process on a worker: a line of JSON in for each set of files, and one out in reply.

The first files are a source's bundle, and the others are submissions. All go under one folder.
"""

import base64
import json
import os
import queue
import signal
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from typing import NoReturn

from .._errors import UserError

Contents = list[tuple[str, bytes]]


def main(folder: str, kind: str, assignment: str, sandbox: bool) -> None:
    # Whatever a course prints must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    requests: queue.Queue[Contents] = queue.Queue()
    threading.Thread(target=_listen, args=(requests, folder), daemon=True).start()
    has_started = False
    try:
        from .._model.result_json import to_json
        from .._sources import load_bundle
        from .._submissions.files import files_under
        from .graders import open_engine

        source = load_bundle(
            kind, write_contents(requests.get(), Path(folder, "course")), assignment
        )
        with open_engine(source, sandbox, "add --no-sandbox", [Path(folder)]) as engine:
            print(json.dumps([str(engine.protections), engine.protections.held]), file=answers)
            has_started = True
            while True:
                with tempfile.TemporaryDirectory(dir=folder) as work:
                    graded = engine.grade(files_under(write_contents(requests.get(), Path(work))))
                figures = {k: base64.b64encode(v).decode() for k, v in graded.figures.items()}
                print(json.dumps([to_json(graded.result, "", None), figures]), file=answers)
    except UserError as error:
        print(json.dumps(str(error)), file=answers)
    except Exception as error:
        traceback.print_exc()
        if not has_started:
            cause = f"Its judge could not start ({error!r}). Mend that, and run again."
            print(json.dumps(cause), file=answers)
    finally:
        end_and_remove(folder)


def _listen(requests: "queue.Queue[Contents]", folder: str) -> None:
    """The input ends when the worker does, which may be in the middle of a submission."""
    try:
        for line in sys.stdin:
            requests.put([(name, base64.b64decode(content)) for name, content in json.loads(line)])
    finally:
        end_and_remove(folder)


def end_and_remove(folder: str) -> NoReturn:
    """Becoming `rm` stops the other thread from writing more. The warm server then ends itself."""
    # The timer of a time limit carries over, and would kill `rm`.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    os.execvp("rm", ["rm", "-rf", folder])


def write_contents(files: Contents, folder: Path) -> Path:
    for name, content in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], json.loads(sys.argv[4]))
