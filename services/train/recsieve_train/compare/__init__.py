"""Baselines, routes and rankers side by side on a user's own data: the figures, their plots, and one HTML page."""
