"""The rows of a split, as frames or as positions."""
