"""Using a split: sides, positions for scikit-learn, and scores."""
