"""What routes learn from the past, and share: neighbours, terms, segments and vectors."""
