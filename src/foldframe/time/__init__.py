"""Times, lengths of time and the calendar."""
