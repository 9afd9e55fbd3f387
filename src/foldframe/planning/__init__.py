"""Decides which unit goes where. NumPy only: nothing here knows of frames."""
