"""The errors that reach a person as a message, with no traceback."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Something that the person at the command line can mend. The message says how."""


class Ungradable(Exception):
    """One submission that a person must look at. The message becomes its note."""


class Faults(list[str]):
    """Gathers errors, so that a person hears of them all in one run."""

    @contextmanager
    def gathered(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.append(str(error))

    def raise_any(self) -> None:
        if self:
            raise UserError("\n".join(dict.fromkeys(self)))


class DiskFull(UserError):
    """There is no room to write. That is never a student's result."""


def is_out_of_space(error: BaseException) -> bool:
    """Whether the system raised this error for a full disk or a spent quota."""
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
