"""FUZZ_ROUNDS=20 makes every test of random input try twenty times as much."""

import os

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))
