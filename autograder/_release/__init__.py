"""What an instructor hands out: the student folder, the solution and the autograder zip."""
