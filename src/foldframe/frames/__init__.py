"""The only code that knows a frame library: keys, summaries, labels and assignments."""
