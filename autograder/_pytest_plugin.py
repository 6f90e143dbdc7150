"""Makes `pytest`, in a course folder, run each assignment's audit with a test for each question."""
