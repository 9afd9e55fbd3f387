"""Text, HTML and plots, drawn from finished values."""
