"""Load at a fixed rate, and whether the service keeps its latency budgets under it."""
