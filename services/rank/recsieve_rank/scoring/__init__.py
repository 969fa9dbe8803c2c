"""The forms in which rankers are stored and served. Nothing here imports torch or LightGBM."""
