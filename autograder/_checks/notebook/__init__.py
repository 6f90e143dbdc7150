"""What runs in the student's own kernel: the check cells and the hand-in cell."""
