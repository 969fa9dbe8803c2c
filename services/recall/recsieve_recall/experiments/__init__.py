"""A/B tests: splitting users, counting what they take, and judging the arms."""
