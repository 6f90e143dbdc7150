"""The types that every other part shares: assignments, students, results and decisions. No I/O."""
