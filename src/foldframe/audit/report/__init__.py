"""A report: what it holds, and how it is stored, redacted and laid out."""
