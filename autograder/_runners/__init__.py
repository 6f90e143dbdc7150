"""The ways of running the engine: on a class, on this machine or a cluster, or on Gradescope."""
