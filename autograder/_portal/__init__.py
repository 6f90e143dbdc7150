"""`autograder serve`: the marking app, with pages for students and a queue that grades at once."""
