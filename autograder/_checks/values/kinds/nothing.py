"""None."""

from ..table import Kind


class Nothing(Kind):
    noun = "None"

    def claims(self, cls: type) -> bool:
        return cls is type(None)
