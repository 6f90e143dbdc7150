"""The ways into the engine: a local batch, a cluster, Gradescope and stock otter."""
