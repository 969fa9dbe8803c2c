"""A running worker: its models, the log that it follows, and its way to the rankers."""
