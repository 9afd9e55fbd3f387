"""What several checks measure, or say, in the same way."""
