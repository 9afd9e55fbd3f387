"""What the data show, whatever the split."""
