"""The trusted side: it holds the checks, and calls a submission across the boundary."""
