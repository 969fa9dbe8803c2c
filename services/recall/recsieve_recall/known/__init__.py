"""What is known of the world: items, users, their events, and the clock that dates them."""
