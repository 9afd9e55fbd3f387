"""Plans and tries the calls that mend a split."""
