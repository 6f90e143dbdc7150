"""The names of a course's folders. It loads no library, since commands ask for them early."""

COURSE_FOLDERS = ("reference", "assignments", "student_template")
