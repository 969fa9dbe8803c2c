"""The front door: from a request to candidates, their features, and a page."""
