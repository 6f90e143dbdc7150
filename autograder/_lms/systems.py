"""The table of systems. To add one, write a module with an `LMS`, and list it here."""

from . import blackboard, brightspace, canvas, gradescope, moodle

# A download goes to the first that knows its names. Canvas's are the least distinctive.
SYSTEMS = [gradescope.LMS, moodle.LMS, blackboard.LMS, brightspace.LMS, canvas.LMS]

BY_NAME = {lms.name: lms for lms in SYSTEMS}
SHEETS = {lms.name: lms.sheet for lms in reversed(SYSTEMS) if lms.sheet}
SERVICES = {lms.name: lms.service for lms in reversed(SYSTEMS) if lms.service}
LASTING_IDS = sorted(service.id_kind for service in SERVICES.values())
"""The kinds of id that a student keeps from one assignment to the next."""
OWN_IDS = sorted({*LASTING_IDS, *(lms.name for lms in SYSTEMS if lms.has_own_ids)})
