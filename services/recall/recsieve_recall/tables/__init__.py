"""Array structures that requests are computed on, so that no Python object stands for a candidate."""
