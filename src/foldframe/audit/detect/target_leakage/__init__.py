"""The ways in which a finished table gives its target away: a file for each."""
