"""What `import recsieve` offers, on the same code as the commands and the endpoints."""
