"""The commands, which wire the services together."""
