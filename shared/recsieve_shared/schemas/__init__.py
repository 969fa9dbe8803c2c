"""The bodies of requests and answers, and their limits."""
