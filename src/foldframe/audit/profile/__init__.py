"""The rows that are looked at, and one reading of each column for every check."""
