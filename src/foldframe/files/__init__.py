"""Reading a split from its files."""
