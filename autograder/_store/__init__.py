"""What grading stores, and the folder that holds it."""
