"""Rankers: their definitions, their fitting, and the fast forms that score."""
