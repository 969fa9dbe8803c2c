"""The networks, in torch: `networks` adds up the blocks that the other modules define."""
