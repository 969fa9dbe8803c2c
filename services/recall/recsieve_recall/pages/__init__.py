"""What a request may ask of its page: filters, cursors, boosts, pins and diversity."""
