"""The messages between the judge and a student's process, and their bytes."""
