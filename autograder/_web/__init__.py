"""The HTML pages: feedback for each student, each written question's answers, the class report."""
