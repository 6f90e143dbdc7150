"""The table of systems. To add one, write a module with an `LMS`, and list it here."""

from . import blackboard, brightspace, canvas, gradescope, moodle

# Of two that fit a download equally well, the first gets it. Canvas's names are the vaguest.
SYSTEMS = [gradescope.LMS, moodle.LMS, blackboard.LMS, brightspace.LMS, canvas.LMS]

BY_NAME = {lms.name: lms for lms in SYSTEMS}
SHEETS = {lms.name: lms.sheet for lms in reversed(SYSTEMS) if lms.sheet}
SERVICES = {lms.name: lms.service for lms in reversed(SYSTEMS) if lms.service}
LASTING_IDS = sorted(service.id_kind for service in SERVICES.values())
"""The kinds of id that a student keeps from one assignment to the next."""
OWN_IDS = sorted({*LASTING_IDS, *(lms.name for lms in SYSTEMS if lms.has_own_ids)})


def is_named_by_an_lms(name: str) -> bool:
    """Whether a download calls one student's file or folder so. A folder's name ends in a slash."""
    return any(lms.prefix and lms.prefix.match(name) for lms in SYSTEMS)
