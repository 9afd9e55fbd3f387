"""Group and class keys: what users may name, and when two values are the same."""
