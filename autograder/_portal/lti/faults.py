"""What can go wrong between the server and the LMS."""

from ..._errors import UserError


class LaunchRefused(Exception):
    """A launch that opens nothing. Its message is for whoever sent it."""

    def __init__(self, message: str, status: int = 403) -> None:
        super().__init__(message)
        self.status = status


class Outage(UserError):
    """A call failed for a reason that would stop the next one too."""
