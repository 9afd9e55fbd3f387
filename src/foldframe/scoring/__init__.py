"""`evaluate` and its scores."""
