"""What a course is made of. It loads no library, since commands ask before they need one."""

COURSE_FOLDERS = ("reference", "assignments", "student_template")
