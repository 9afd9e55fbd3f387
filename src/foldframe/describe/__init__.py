"""`summary` and `plot`: what a split looks like."""
