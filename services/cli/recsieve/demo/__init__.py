"""What makes the demo lively: pictures for its items, and visitors."""
