"""The errors that reach a person as a message, with no traceback."""


class UserError(Exception):
    """Something that the person at the command line can mend. The message says how."""


class Ungradable(Exception):
    """One submission that a person must look at. The message becomes its note."""
