"""What a student reads about a result: one tree, shown as HTML, as text and on Gradescope."""
