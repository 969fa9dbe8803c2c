"""Rankers: their definitions, their fitting, and the fast forms that score."""

import os

# ONNX Runtime otherwise reports on its use to its makers. It reads this as it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
