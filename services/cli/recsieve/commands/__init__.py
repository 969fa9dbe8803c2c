"""One module per command. Each imports its work when it runs, so that `--help` and serving start quickly."""
