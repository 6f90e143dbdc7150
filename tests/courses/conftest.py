# Our pytest plugin would load each course in every worker, PyTorch's too.
collect_ignore = ["tables", "network", "pytorch"]
