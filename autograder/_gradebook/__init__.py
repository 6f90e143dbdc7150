"""Results joined with staff marks and late penalties."""
