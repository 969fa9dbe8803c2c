"""Offline work: reading files, training, evaluation and reports."""
