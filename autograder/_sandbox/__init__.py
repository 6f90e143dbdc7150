"""The untrusted side: the warm server, and the process in which one submission runs."""
