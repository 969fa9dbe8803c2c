"""What the services agree on: arrays, the artifact, the rows that a ranker reads, and settings."""
