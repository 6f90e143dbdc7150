"""The table of systems. To add one, write a module with an `LMS`, and list it here."""

from . import blackboard, brightspace, canvas, gradescope, moodle

# A download goes to the first that knows its names. Canvas's are the least distinctive.
SYSTEMS = [gradescope.LMS, moodle.LMS, blackboard.LMS, brightspace.LMS, canvas.LMS]

SHEETS = {lms.name: lms.sheet for lms in reversed(SYSTEMS) if lms.sheet}
OWN_IDS = sorted(lms.name for lms in SYSTEMS if lms.has_own_ids)
