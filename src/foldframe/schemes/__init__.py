"""A file for each family of schemes."""
