"""What a split column is: finding, reading, nesting and replacing such columns."""
